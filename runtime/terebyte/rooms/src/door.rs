//! Doors: what the member lets one agent do, and until when.

use serde::{Deserialize, Serialize};

use crate::{Need, PublicKeys, Time, Wrap};

/// What a door allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permissions {
    /// See the whole room and its history, and post notes.
    pub read: bool,
    /// Save new files.
    pub add: bool,
    /// Save over files, and claim them. Valid only with `read`.
    pub change: bool,
    /// A grant that sets this is always rejected.
    pub manage: bool,
}

/// The terms of a door. They are not encrypted, so the relay can enforce them too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// What it allows.
    pub permissions: Permissions,
    /// The last moment at which the door is open, or `None` if it never expires.
    pub until: Option<Time>,
    /// Whether its saves wait for the member's review.
    pub review: bool,
}

/// A door that has not been revoked. It may have expired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Door {
    /// The agent's keys.
    pub keys: PublicKeys,
    /// Its terms.
    pub terms: Terms,
    /// The current epoch's secret, encrypted to this agent. It is `None` for an add-only door, and
    /// for a door that expired before the epoch began.
    pub wrap: Option<Wrap>,
}

impl Permissions {
    /// Whether these permissions satisfy `need`.
    pub fn meet(self, need: Need) -> bool {
        match need {
            Need::Read => self.read,
            Need::Add => self.add,
            Need::Change => self.change,
            Need::Member => false,
        }
    }
}

impl Terms {
    /// Whether the door is still unexpired at `time`.
    pub fn is_live(&self, time: Time) -> bool {
        self.until.is_none_or(|until| time <= until)
    }
}
