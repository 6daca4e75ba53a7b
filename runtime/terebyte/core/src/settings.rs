//! Where this computer keeps its state, and which relay it talks to.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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

/// The address of the relay that is stored with a room or a door.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RelayAddress {
    Local,
    Urls(Vec<String>),
}

/// A handle to a relay, which connects only when it is called. Clones share their sockets.
#[derive(Clone)]
pub struct Relay {
    stored: Endpoint,
    /// The relay in the settings, if it differs from the stored one. A room may have moved there.
    named: Option<Endpoint>,
    has_moved: Arc<AtomicBool>,
}

#[derive(Clone)]
struct Endpoint {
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
        let named = Some(self.address());
        let named = named.filter(|named| named != address && *named != RelayAddress::Local);
        Relay {
            named: named.map(|named| self.endpoint(&named)),
            ..Relay::only(self.endpoint(address))
        }
    }

    fn endpoint(&self, address: &RelayAddress) -> Endpoint {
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
        Endpoint { address: address.clone(), connection }
    }
}

impl Relay {
    pub fn address(&self) -> &RelayAddress {
        &self.current().address
    }

    pub fn call<T>(
        &self,
        call: impl FnOnce(&Connection) -> terebyte_relay::Result<T>,
    ) -> Result<T> {
        Ok(call(self.current().connection.as_ref().map_err(Clone::clone)?)?)
    }

    /// The relay that the settings name, unless that is the one in use.
    pub(crate) fn named(&self) -> Option<Self> {
        self.named.clone().filter(|_| !self.has_moved.load(Ordering::Relaxed)).map(Self::only)
    }

    /// Makes this value and its clones use the [`named`](Self::named) relay from now on.
    pub(crate) fn move_to_named(&self) {
        self.has_moved.store(true, Ordering::Relaxed);
    }

    /// A handle to the relay now in use, which stays there even if a room moves to another.
    pub(crate) fn fixed(&self) -> Self {
        Self::only(self.current().clone())
    }

    fn only(stored: Endpoint) -> Self {
        Self { stored, named: None, has_moved: Arc::default() }
    }

    fn current(&self) -> &Endpoint {
        let named = self.named.as_ref().filter(|_| self.has_moved.load(Ordering::Relaxed));
        named.unwrap_or(&self.stored)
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
