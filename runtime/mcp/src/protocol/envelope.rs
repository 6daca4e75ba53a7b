//! The top-level members of a JSON-RPC message, before they are checked.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

/// Unlike a derived struct, this tells `null` from an absent member, refuses an array, and takes
/// the last of a repeated member, as a `Value` does.
#[derive(Default)]
pub struct Envelope {
    pub id: Option<Value>,
    pub version: Option<Value>,
    pub method: Option<Value>,
    pub params: Option<Value>,
    /// The `result` or `error` of a client's response.
    pub outcome: Option<(&'static str, Value)>,
}

#[derive(serde::Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Member {
    Id,
    Jsonrpc,
    Method,
    Params,
    Result,
    Error,
    #[serde(other)]
    Other,
}

impl<'de> Deserialize<'de> for Envelope {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EnvelopeVisitor)
    }
}

struct EnvelopeVisitor;

impl<'de> Visitor<'de> for EnvelopeVisitor {
    type Value = Envelope;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Envelope, A::Error> {
        let mut envelope = Envelope::default();
        while let Some((member, value)) = members.next_entry()? {
            match member {
                Member::Id => envelope.id = Some(value),
                Member::Jsonrpc => envelope.version = Some(value),
                Member::Method => envelope.method = Some(value),
                Member::Params => envelope.params = Some(value),
                Member::Result => envelope.outcome = Some(("result", value)),
                Member::Error => envelope.outcome = Some(("error", value)),
                Member::Other => {}
            }
        }
        Ok(envelope)
    }
}
