//! The top-level members of a JSON-RPC message, before they are checked.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

/// Unlike a derived struct, this tells `null` from an absent member, refuses an array, and takes
/// the last of a repeated member, as a `Value` does.
#[derive(Default)]
pub struct Envelope {
    pub id: Option<Value>,
    pub is_version_2: bool,
    /// Absent, or else its text if it is one.
    pub method: Option<Option<String>>,
    pub params: Option<Params>,
    /// Whether `params` was taken out because it is not an object.
    pub has_bad_params: bool,
    /// The `result` or `error` of a client's response.
    pub outcome: Option<Box<(&'static str, Value)>>,
}

/// The two members of every tool call are kept apart, which saves building a map for them.
#[derive(Default)]
pub struct Params {
    pub name: Value,
    pub arguments: Value,
    pub others: Map<String, Value>,
}

#[derive(serde::Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Param {
    Name,
    Arguments,
    Other(String),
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

impl Envelope {
    /// `None` if the value is not an object.
    pub fn from_value(mut value: Value) -> Option<Self> {
        let bad_params = value.get_mut("params").filter(|it| !it.is_object() && !it.is_null());
        let has_bad_params = bad_params.map(Value::take).is_some();
        Some(Self { has_bad_params, ..Self::deserialize(value).ok()? })
    }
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
        while let Some(member) = members.next_key()? {
            match member {
                Member::Id => envelope.id = Some(members.next_value()?),
                Member::Jsonrpc => envelope.is_version_2 = members.next_value::<Value>()? == "2.0",
                Member::Method => {
                    envelope.method = Some(String::deserialize(members.next_value::<Value>()?).ok())
                }
                Member::Params => envelope.params = members.next_value()?,
                Member::Result => envelope.outcome = Some(("result", members.next_value()?).into()),
                Member::Error => envelope.outcome = Some(("error", members.next_value()?).into()),
                Member::Other => drop(members.next_value::<Value>()?),
            }
        }
        Ok(envelope)
    }
}

impl<'de> Deserialize<'de> for Params {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ParamsVisitor)
    }
}

struct ParamsVisitor;

impl<'de> Visitor<'de> for ParamsVisitor {
    type Value = Params;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Params, A::Error> {
        let mut params = Params::default();
        while let Some((member, value)) = members.next_entry()? {
            match member {
                Param::Name => params.name = value,
                Param::Arguments => params.arguments = value,
                Param::Other(key) => drop(params.others.insert(key, value)),
            }
        }
        Ok(params)
    }
}
