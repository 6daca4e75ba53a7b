//! The protocol's revisions, in two eras: with a handshake, and stateless.

use serde_json::{Value, json};

use super::{Fault, Request};

pub const STATELESS: &str = "2026-07-28";
/// Newest first.
pub const ALL: [&str; 5] = [STATELESS, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Era {
    Handshake,
    Stateless,
}

impl Era {
    /// A stateless request says so itself, so no connection has to remember its era.
    pub fn of(request: &Request) -> Result<Self, Fault> {
        let version = request.meta(VERSION_KEY);
        if version.is_none() && request.method != "server/discover" {
            return Ok(Self::Handshake);
        }
        let version = version.and_then(Value::as_str).ok_or_else(|| missing(VERSION_KEY))?;
        check_supported(version)?;
        // A client may choose an older revision from `server/discover`, and go on naming it here.
        if version != STATELESS {
            return Ok(Self::Handshake);
        }
        match request.meta(CAPABILITIES_KEY) {
            Some(Value::Object(_)) => Ok(Self::Stateless),
            _ => Err(missing(CAPABILITIES_KEY)),
        }
    }
}

pub fn missing(key: &str) -> Fault {
    Fault::new(Fault::INVALID_PARAMS, format!("`params._meta` must hold {key}."))
}

pub fn check_supported(version: &str) -> Result<(), Fault> {
    if ALL.contains(&version) {
        return Ok(());
    }
    let fault = Fault::new(Fault::UNSUPPORTED_VERSION, "Unsupported protocol version");
    Err(fault.with_data(json!({"requested": version, "supported": ALL})))
}

/// The revision that `initialize` answers: the one asked for, or else the newest with a handshake.
pub fn agreed(requested: &Value) -> &'static str {
    ALL[1..].iter().find(|version| requested == *version).unwrap_or(&ALL[1])
}
