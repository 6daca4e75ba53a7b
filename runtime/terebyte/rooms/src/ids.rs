//! Identifiers, and the encoding of values as bytes.

use std::fmt;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Fault;

/// The hash of a room's first entry.
pub type RoomId = Hash;
/// The hash of one sealed part of a file.
pub type BlobId = Hash;
/// The position of the entry that granted the door.
pub type DoorId = u64;
/// The author of the member's own entries.
pub const MEMBER: DoorId = 0;
/// Milliseconds since 1970, UTC.
pub type Time = i64;
/// The end of the year 9998. Later times are rejected, so that arithmetic on a time cannot overflow
/// and every time can be formatted.
pub const LATEST_TIME: Time = 253_370_764_799_000;

/// A BLAKE3 hash, written in hex.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Hash(pub [u8; 32]);

/// Identifies one change across its retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OperationId(pub [u8; 16]);

impl Hash {
    /// The plain hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// The plain hash of `pieces` joined together.
    pub fn of_pieces(pieces: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for piece in pieces {
            hasher.update(piece);
        }
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:.12}")
    }
}

impl FromStr for Hash {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| Fault::Malformed)
    }
}

impl OperationId {
    /// A new, random one.
    pub fn generate() -> Self {
        Self(random())
    }
}

/// Writes a value in postcard's stable format.
pub fn encode(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    // Most values fit, so the buffer seldom has to grow.
    postcard::to_extend(value, Vec::with_capacity(128)).expect("every type here has a known length")
}

/// Reads a value from the start of `bytes`, and returns it with the remaining bytes.
pub fn decode_first<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Fault> {
    postcard::take_from_bytes(bytes).map_err(|_| Fault::Malformed)
}

/// Reads a value that fills `bytes` exactly.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    match decode_first(bytes)? {
        (value, []) => Ok(value),
        _ => Err(Fault::Malformed),
    }
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
