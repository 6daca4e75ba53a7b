//! The member's signed order to destroy a room.
//!
//! It is not a log entry, because the relay deletes the log and must still be able to show the
//! order to clients afterwards.

use serde::{Deserialize, Serialize};

use crate::label::Label;
use crate::signatures::verify;
use crate::{Fault, Identity, RoomId};

/// The member's signature over a room's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Destruction(pub Vec<u8>);

impl Destruction {
    /// Orders the destruction of `room`.
    pub fn sign(member: &Identity, room: RoomId) -> Self {
        Self(member.sign(Label::DestructionSignature, &room.0).to_vec())
    }

    /// Checks that the holder of the signing key `member` made it, for this room.
    pub fn verify(&self, member: &[u8; 32], room: RoomId) -> Result<(), Fault> {
        let signature = self.0[..].try_into().map_err(|_| Fault::Malformed)?;
        verify(member, Label::DestructionSignature, &room.0, signature)
    }
}
