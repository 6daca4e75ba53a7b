//! terebyte's protocol, as pure functions: no I/O and no clock. `spec/docs/terebyte-protocol.md`
//! gives the format and the threat model.
//!
//! A room is a log of [`Entry`]s. The [`Ledger`] checks their headers, for the relay and readers
//! alike. [`replay`] opens their bodies and applies the rules, into [`Tables`] that a [`Room`]
//! reads. [`Room::compose`] writes the next entry.

#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod action;
mod batch;
mod compose;
mod content;
mod destruction;
mod door;
mod entry;
mod epoch;
mod error;
mod identity;
mod ids;
mod label;
mod ledger;
pub mod pairing;
mod path;
mod records;
mod replay;
mod request;
mod room;
mod rules;
mod seal;
mod signatures;
mod tables;

pub use action::{
    Action, Answer, Erasure, MAX_FILES_IN_SAVE, MAX_NAME_LENGTH, MAX_TEXT_LENGTH, Move, Save,
};
pub use batch::{Attributed, Signers, Verified};
pub use compose::{Draft, create_room};
pub use content::{Content, MAX_FILE_BYTES, MAX_PART_BYTES, MAX_UNCHUNKED_BYTES, Part, Sealer};
pub use destruction::Destruction;
pub use door::{Door, Permissions, Terms};
pub use entry::{Class, Entry, Header, MAX_BODY_BYTES, MAX_HEADER_BYTES, PROTOCOL};
pub use epoch::{Epoch, KeyBundle, Rotation, Wrap};
pub use error::{Error, Fault, Need, Refusal, Result};
pub use identity::{Identity, PublicKeys, Seed, WordsError};
pub use ids::{
    BlobId, DoorId, Hash, LATEST_TIME, MEMBER, OperationId, RoomId, Time, decode, decode_first,
    encode,
};
pub use ledger::{Ledger, MAX_DOORS};
pub use path::{PathError, RoomPath};
pub use records::{
    Agent, Claim, Departure, Erased, Event, EventKind, File, Folder, Moved, Request, Reservation,
    Review, Saved, Version,
};
pub use replay::{Reader, Replayed, learn_keys, replay, replay_verified};
pub use request::{CLOCK_TOLERANCE, sign_request, verify_request};
pub use room::Room;
pub use rules::{CLAIM_TIME, check_name};
pub use tables::{Page, Tables};

#[cfg(test)]
mod tests;
