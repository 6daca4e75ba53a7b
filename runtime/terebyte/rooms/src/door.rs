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
    /// Never valid.
    pub manage: bool,
}

/// The terms of a door. They are in clear, so the relay enforces them too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// What it allows.
    pub permissions: Permissions,
    /// Its last moment, if it has one.
    pub until: Option<Time>,
    /// Whether its saves wait for the member.
    pub review: bool,
}

/// A door that has not been revoked. It may have expired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Door {
    /// The agent's keys.
    pub keys: PublicKeys,
    /// Its terms.
    pub terms: Terms,
    /// The current epoch's secret. An add-only door has none, nor one that expired before it began.
    pub wrap: Option<Wrap>,
}

impl Permissions {
    /// Whether a door with these may do what has this need.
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
    /// Whether the door has yet to expire at `time`.
    pub fn is_live(&self, time: Time) -> bool {
        self.until.is_none_or(|until| time <= until)
    }
}
