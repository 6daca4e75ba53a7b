//! What a daemon and its clients say to each other. Everything but the body of a call must stay
//! as it is, so that any version can recognise and stop any other.

use serde::{Deserialize, Serialize};
#[cfg(feature = "calls")]
use specsmith_mcp::{Spec, Via};

/// Clients and daemons of any releases work together if this is the same. Raise it when a call, a
/// reply or a product's own route changes so that an earlier release would misread it.
pub(crate) const PROTOCOL: u32 = 1;

/// `GET` gives a [`Greeting`].
pub(crate) const GREET: &str = "/daemon";
/// `POST`, on the local socket only.
pub(crate) const STOP: &str = "/stop";
/// `POST` a [`RestartBody`], on the local socket only. The answer is 202 if the daemon restarts.
pub(crate) const RESTART: &str = "/restart";
/// `POST` a [`CallBody`] to this prefix followed by a tool's name. The response is a `Reply`.
pub(crate) const CALL: &str = "/call/";
/// Optional on a call: the `NAME/PROTOCOL` that the daemon must be, or it answers 409.
pub(crate) const EXPECTED_SERVER: &str = "specsmith-server";
/// Enough for the largest MCP message plus the caller's environment.
pub(crate) const MAX_BODY_BYTES: usize = 20 << 20;

/// A daemon's description of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub name: String,
    pub version: String,
    /// Where it listens for TCP, if it does.
    pub address: Option<String>,
    /// Release 0.1.0 gives none, which reads as 0.
    #[serde(default)]
    pub protocol: u32,
    /// Differs from one start to the next.
    #[serde(default)]
    pub instance: u64,
    /// It was started on demand and has no call under way, so a newer client may restart it.
    #[serde(default)]
    pub is_replaceable: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RestartBody {
    pub program: std::ffi::OsString,
    /// If given, the daemon restarts only if it is replaceable and of this version.
    pub version: Option<String>,
}

#[cfg(feature = "calls")]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CallBody<A, C> {
    #[serde(default)]
    pub arguments: A,
    pub via: Option<Via>,
    pub caller: Option<C>,
}

#[cfg(feature = "calls")]
pub(crate) fn identity(spec: &Spec) -> String {
    format!("{}/{PROTOCOL}", spec.name)
}
