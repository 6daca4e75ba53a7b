//! How a replica or a pairing fails.

use std::io;

use terebyte_rooms::pairing::PairingError;
use terebyte_rooms::{Fault, Refusal};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error whose message gives the cause and the next step. If a change fails with any variant
/// except [`Unknown`](Self::Unknown) and [`SavedUnrecorded`](Self::SavedUnrecorded), it was not
/// made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Relay(#[from] terebyte_relay::Error),
    /// The room's rules do not allow the change.
    #[error("Nothing was changed, because {0}.")]
    Refused(Refusal),
    #[error(
        "The relay sent something that fails its check: {0}. It was not used. Try again; if this \
         repeats, the relay is damaged or dishonest, and its operator should know."
    )]
    Untrusted(Fault),
    #[error("This room needs version {0} of the protocol. Upgrade terebyte.")]
    UpgradeNeeded(u16),
    #[error(
        "The relay is behind: it has {offered} of this room's entries, and this computer has seen \
         {seen}. It lost data, was restored from an older backup, or is hiding changes. Bring its \
         latest data back, or have the member copy the files into a new room."
    )]
    RelayBehind { seen: u64, offered: u64 },
    #[error(
        "The relay's history of this room differs from the one this computer has seen, so it was \
         not used. The relay lost changes or is showing two histories. Bring its latest data \
         back, or have the member copy the files into a new room."
    )]
    Forked,
    #[error(
        "The relay's entries do not match where it says this room ends, so they were not used. \
         Try again; if this repeats, the relay is damaged or dishonest."
    )]
    Inconsistent,
    #[error(
        "The relay lists over {0} rooms for these keys, and the rest were not tried. If you have \
         so many, recover from a backup; if not, tell its operator."
    )]
    TooManyRooms(usize),
    #[error("The member has destroyed this room. Its files cannot be read any more.")]
    Destroyed,
    #[error(
        "The relay is still deleting, or was stopped while it deleted. It finishes by itself within \
         twenty minutes."
    )]
    StillSweeping,
    #[error("This computer has not fetched the room yet. Try again when its relay answers.")]
    NotFetched,
    #[error(
        "It is not known whether the change was saved. Look at the room before you repeat it. {0}"
    )]
    Unknown(Box<Error>),
    #[error("The change was saved, so do not repeat it, but this computer has no record. {0}")]
    SavedUnrecorded(Box<Error>),
    #[error("Others kept changing the room first, so nothing was saved. Try again.")]
    Busy,
    #[error("The file has {size} bytes, and this works on at most {limit}.")]
    TooLarge { size: u64, limit: u64 },
    #[error("Cannot read the file to send: {0}. Nothing was saved.")]
    Source(io::Error),
    #[error("Cannot write the file: {0}.")]
    Destination(io::Error),
    /// The cache failed.
    #[error("{0}")]
    Storage(String),
    #[error(transparent)]
    Pairing(#[from] PairingError),
    #[error("Nobody typed the code within ten minutes. Pair again for a new one.")]
    CodeExpired,
    #[error("The other side left before the pairing was complete. Pair again for a new code.")]
    PairingAbandoned,
    #[error("The pairing was cancelled, so the agent has no door. Pair again for a new code.")]
    PairingCancelled,
    #[error("The door was granted, but the agent may not have heard. If not, pair again. {0}")]
    InvitationLost(Box<Error>),
}

impl Error {
    /// Whether the relay's history no longer holds what this computer has seen. The replica can
    /// still be read, but not synced or changed.
    pub(crate) fn is_lost_history(&self) -> bool {
        matches!(self, Self::RelayBehind { .. } | Self::Forked)
    }

    pub(crate) fn is_unreachable(&self) -> bool {
        matches!(self, Self::Relay(terebyte_relay::Error::Unreachable { .. }))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::UpgradeNeeded(version) => Self::UpgradeNeeded(version),
            Fault::BrokenChain => Self::Forked,
            fault => Self::Untrusted(fault),
        }
    }
}

impl From<specsmith_sqlite::Error> for Error {
    fn from(error: specsmith_sqlite::Error) -> Self {
        Self::Storage(error.to_string())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<terebyte_rooms::Error> for Error {
    fn from(error: terebyte_rooms::Error) -> Self {
        match error {
            terebyte_rooms::Error::Fault(fault) => fault.into(),
            terebyte_rooms::Error::Refused(refusal) => refusal.into(),
            terebyte_rooms::Error::Storage(words) => Self::Storage(words),
        }
    }
}
