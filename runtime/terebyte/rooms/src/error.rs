//! The three ways to fail: a log that cannot be trusted, an act that the rules refuse, and storage.

use crate::{Claim, DoorId, Request, RoomPath};

/// What most functions here return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The log cannot be trusted, so the reader must stop.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The rules refuse the action. If its entry is in the log, it is void and has no effect.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The [`Tables`](crate::Tables) failed.
    #[error("{0}")]
    Storage(String),
}

/// Bytes that an honest relay would not have sent. Each message completes a sentence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum Fault {
    #[error("the bytes are malformed")]
    Malformed,
    #[error("an entry is over the size limit")]
    TooLarge,
    #[error("the room uses version {0} of the protocol; upgrade terebyte")]
    UpgradeNeeded(u16),
    #[error("an entry belongs to another room")]
    WrongRoom,
    #[error("the room is not this member's")]
    WrongMember,
    #[error("entry {found} came where entry {expected} was due")]
    WrongPosition { expected: u64, found: u64 },
    #[error("an entry does not continue the history seen so far")]
    BrokenChain,
    #[error("a signature does not match")]
    BadSignature,
    #[error("an entry comes from a door that is closed or was never granted")]
    NoSuchDoor,
    #[error("an entry comes from a door that had expired")]
    DoorExpired,
    #[error("an entry does what its door may not")]
    NotAllowed,
    #[error("an entry uses the wrong key epoch")]
    WrongEpoch,
    #[error("an entry does not have the room's version of the protocol")]
    WrongVersion,
    #[error("a grant or a rotation is not valid: {0}")]
    BadGrant(&'static str),
    #[error("an entry's body is not the one that was signed")]
    BadBody,
    #[error("the key for part of the room's history is missing")]
    MissingKey,
    #[error("a part of a file is not the one that was saved")]
    BadPart,
    #[error("the two clocks differ by more than two minutes")]
    ClockSkew,
}

/// Why the rules do not allow an act. Callers add the names of doors, and the next step.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum Refusal {
    #[error("the door is closed")]
    DoorClosed,
    #[error("the door has expired")]
    DoorExpired,
    #[error("this needs {0}")]
    NotAllowed(Need),
    #[error("“{}” is held by another agent", .0.path)]
    Held(Box<Claim>),
    #[error("an urgent request on “{path}” awaits an answer")]
    UrgentRequest { path: RoomPath, request: Request },
    #[error("“{path}” has changed, and is now at version {latest}")]
    Stale { path: RoomPath, latest: u64 },
    #[error("there is no file “{0}”")]
    NoSuchFile(RoomPath),
    #[error("“{0}” already exists, and a move replaces nothing")]
    Taken(RoomPath),
    #[error("a deleted file called “{0}” still has its versions there")]
    TakenByDeleted(RoomPath),
    #[error("this door's saves wait for review, so it cannot move files")]
    UnderReview,
    #[error("the room is still at an older version of the protocol")]
    OldRoom,
    #[error("the room has the newest version of the protocol")]
    AlreadyUpgraded,
    #[error("“{0}” is a folder")]
    IsFolder(RoomPath),
    #[error("“{0}” is a file, so nothing can be inside it")]
    InsideFile(RoomPath),
    #[error("no other agent holds “{0}”")]
    NotHeld(RoomPath),
    #[error("there is no claim or reservation on “{0}” to release")]
    NothingToRelease(RoomPath),
    #[error("request {0} is not waiting for this agent's answer")]
    NoSuchRequest(u64),
    #[error("there is no review {0}")]
    NoSuchReview(u64),
    #[error("review {0} has changed since it was read")]
    ReviewChanged(u64),
    #[error("there is no pinned rule {0}")]
    NoSuchRule(u64),
    #[error("there is no open door {0}")]
    NoSuchDoor(DoorId),
    #[error("{0}")]
    Invalid(&'static str),
}

/// The permission that an action requires of its author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum Need {
    #[error("the read permission")]
    Read,
    #[error("the add permission")]
    Add,
    #[error("the change permission")]
    Change,
    #[error("the member")]
    Member,
}

pub(crate) fn ensure<E>(holds: bool, otherwise: E) -> Result<(), E> {
    if holds { Ok(()) } else { Err(otherwise) }
}
