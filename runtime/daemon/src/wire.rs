//! What a daemon and its clients say to each other. Everything but the body of a call must stay
//! as it is, so that any version can recognise and stop any other.

use serde::{Deserialize, Serialize};
#[cfg(feature = "calls")]
use specsmith_mcp::{Spec, Value, Via};

/// `GET` gives a [`Greeting`].
pub(crate) const GREET: &str = "/daemon";
/// `POST`, on the local socket only.
pub(crate) const STOP: &str = "/stop";
/// `POST` a [`CallBody`] to this and a tool's name; the answer is a `Reply`.
pub(crate) const CALL: &str = "/call/";
/// Optional on a call: the `NAME/VERSION` that the daemon must be, or it answers 409.
pub(crate) const EXPECTED_SERVER: &str = "specsmith-server";
/// An MCP message of the largest size, and an environment beside it.
pub(crate) const MAX_BODY_BYTES: usize = 20 << 20;

/// Who a daemon is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub name: String,
    pub version: String,
    /// Where it listens for TCP, if it does.
    pub address: Option<String>,
}

#[cfg(feature = "calls")]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CallBody<C> {
    #[serde(default)]
    pub arguments: Value,
    pub via: Option<Via>,
    pub caller: Option<C>,
}

#[cfg(feature = "calls")]
pub(crate) fn identity(spec: &Spec) -> String {
    format!("{}/{}", spec.name, spec.version)
}
