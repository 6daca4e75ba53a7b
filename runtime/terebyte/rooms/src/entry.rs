//! One entry of a room's log: a signed, unencrypted header and an encrypted body.

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::ids::decode;
use crate::label::Label;
use crate::{
    BlobId, Door, DoorId, Fault, Hash, Identity, Need, OperationId, PublicKeys, RoomId, Rotation,
    Time, Wrap,
};

/// The newest version of the protocol that this code knows. New rooms have it.
pub const PROTOCOL: u16 = 2;
/// The maximum size of a signed header.
pub const MAX_HEADER_BYTES: usize = 1 << 20;
/// The maximum size of a sealed body.
pub const MAX_BODY_BYTES: usize = 2 << 20;

/// An entry in the form in which it is sent and stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The encoded [`Header`], the body's hash, and the signature over both.
    #[serde(with = "serde_bytes")]
    pub header: Vec<u8>,
    /// Empty if the entry has none, or if it is withheld from an add-only door.
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
}

/// What the relay and every door can read of an entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The room's protocol version after this entry has been applied.
    pub version: u16,
    /// The room's id. It is all zeros in the first entry, whose hash becomes the id.
    pub room: RoomId,
    /// The entry's index in the log, from 0.
    pub position: u64,
    /// The hash of the entry before; all zeros in the first.
    pub previous: Hash,
    /// The author.
    pub door: DoorId,
    /// The epoch that was current when it was written.
    pub epoch: u32,
    /// What kind of entry it is.
    pub class: Class,
    /// When it was written, by the author's clock.
    pub time: Time,
    /// Identifies the change, and is the same in each retry of it.
    pub operation: OperationId,
    /// The blobs that the relay must keep for this entry. In an erasure, the blobs that it must
    /// delete.
    pub blobs: Vec<BlobId>,
}

/// The kind of an entry. The member's entries also carry their unencrypted fields here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are named for their types")]
pub enum Class {
    /// The first entry.
    Create { member: PublicKeys, rotation: Rotation },
    /// A new door.
    Grant(Door),
    /// Gives a door a new expiry. A door that may read also gets the current epoch's secret.
    Extend { door: DoorId, until: Option<Time>, wrap: Option<Wrap> },
    /// Closes these doors, which may be none, and starts an epoch.
    Revoke { doors: Vec<DoorId>, rotation: Rotation },
    /// Raises the room's version of the protocol.
    Rules(u16),
    /// Any other act of the member.
    Member,
    /// An agent's new file.
    Add,
    /// An agent's save over a file, move, claim, request, answer or reservation.
    Change,
    /// An agent's note.
    Note,
    /// The member erases versions, which the body names, or blobs, which the header names.
    Erase,
}

/// A signed header's bytes, split but not yet trusted.
pub(crate) struct Parts<'a> {
    /// The body's associated data.
    pub fields: &'a [u8],
    pub body_hash: &'a [u8; 32],
    pub signed: &'a [u8],
    pub signature: &'a [u8; 64],
}

impl Entry {
    /// `fields` is the encoded header.
    pub(crate) fn sign(identity: &Identity, mut fields: Vec<u8>, body: Vec<u8>) -> Self {
        fields.extend(Hash::of(&body).0);
        let signature = identity.sign(Label::EntrySignature, &fields);
        fields.extend(signature);
        Self { header: fields, body }
    }

    /// The hash that the next entry gives as `previous`.
    pub fn hash(&self) -> Hash {
        Hash(Label::EntryHash.derive(&self.header))
    }

    /// Reads the header **without checking it**; [`Ledger::admit`](crate::Ledger::admit) checks.
    pub fn peek(&self) -> Result<Header, Fault> {
        let fields = self.parts()?.fields;
        let (version, _) =
            postcard::take_from_bytes::<u16>(fields).map_err(|_| Fault::Malformed)?;
        ensure(version <= PROTOCOL, Fault::UpgradeNeeded(version))?;
        ensure(version > 0, Fault::Malformed)?;
        decode(fields)
    }

    /// Checks the body against the hash in the header.
    pub fn check_body(&self) -> Result<(), Fault> {
        ensure(self.body.len() <= MAX_BODY_BYTES, Fault::TooLarge)?;
        ensure(Hash::of(&self.body).0 == *self.parts()?.body_hash, Fault::BadBody)
    }

    pub(crate) fn parts(&self) -> Result<Parts<'_>, Fault> {
        ensure(self.header.len() <= MAX_HEADER_BYTES, Fault::TooLarge)?;
        let (signed, signature) = self.header.split_last_chunk().ok_or(Fault::Malformed)?;
        let (fields, body_hash) = signed.split_last_chunk().ok_or(Fault::Malformed)?;
        Ok(Parts { fields, body_hash, signed, signature })
    }
}

impl Class {
    /// Whether it closes doors and rotates the key, which no quota may refuse.
    pub fn is_revocation(&self) -> bool {
        matches!(self, Self::Revoke { .. })
    }

    pub(crate) fn need(&self) -> Need {
        match self {
            Self::Add => Need::Add,
            Self::Change => Need::Change,
            Self::Note => Need::Read,
            _ => Need::Member,
        }
    }
}
