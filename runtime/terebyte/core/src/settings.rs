//! Where this computer keeps its state, and which relay it talks to.

use std::fmt;

use serde::{Deserialize, Serialize};
use specsmith_daemon::Home;
use terebyte_relay::{Connection, local_relay};

use crate::Result;

#[derive(Clone)]
pub struct Settings {
    pub home: Home,
    /// The URLs of one store, or `None` for this home's local relay.
    pub relay: Option<Vec<String>>,
    pub relay_token: Option<String>,
}

/// The relay that a room or a door remembers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RelayAddress {
    Local,
    Urls(Vec<String>),
}

/// A relay that is not reached until it is called. Clones share their sockets.
#[derive(Clone)]
pub struct Relay {
    address: RelayAddress,
    connection: terebyte_relay::Result<Connection>,
}

impl Settings {
    /// The relay for a new room or pairing.
    pub fn address(&self) -> RelayAddress {
        let urls = self.relay.clone().filter(|urls| !urls.is_empty());
        urls.map_or(RelayAddress::Local, RelayAddress::Urls)
    }

    pub fn relay_at(&self, address: &RelayAddress) -> Relay {
        let connection = match address {
            RelayAddress::Local => local_relay(&self.home).map_err(|error| {
                let (relay, cause) = (self.home.path().display().to_string(), error.to_string());
                terebyte_relay::Error::Unreachable { relay, cause }
            }),
            // The token is for the relay that it was given with, and no other.
            RelayAddress::Urls(urls) => Connection::new(
                urls,
                self.relay_token.clone().filter(|_| *address == self.address()),
            ),
        };
        Relay { address: address.clone(), connection }
    }
}

impl Relay {
    pub fn address(&self) -> &RelayAddress {
        &self.address
    }

    pub fn call<T>(
        &self,
        call: impl FnOnce(&Connection) -> terebyte_relay::Result<T>,
    ) -> Result<T> {
        Ok(call(self.connection.as_ref().map_err(Clone::clone)?)?)
    }
}

impl fmt::Display for RelayAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => out.write_str("this home's local relay"),
            Self::Urls(urls) => out.write_str(&urls.join(", ")),
        }
    }
}
