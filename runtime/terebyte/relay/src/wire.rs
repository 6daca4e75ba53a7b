//! What a relay and its clients say to each other.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Deserializer, Serialize};
use terebyte_rooms::{Entry, Hash, MAX_BODY_BYTES, MAX_HEADER_BYTES, RoomId, Time};

use crate::bundle::MAX_BUNDLE_BYTES;

/// Begins every signed path.
pub(crate) const VERSION: &str = "/v1";
/// The header that says who signed a request, and when.
pub(crate) const SIGNATURE: &str = "terebyte-signature";
/// The header by which a client makes sure that a port is still its own home's relay.
pub(crate) const INSTANCE: &str = "terebyte-instance";

/// Why a relay refuses a body that stopped arriving. A client sends that request again.
pub(crate) const SLOW_BODY: &str = "its body was cut short or came too slowly";
/// How many transfers may share the slowest link, as the requests of one `put` do.
pub(crate) const MAX_SHARED_TRANSFERS: u32 = 16;

pub(crate) const MAX_ENTRY_BYTES: usize = MAX_HEADER_BYTES + MAX_BODY_BYTES + 16;
/// An entry, and the blobs that come with it.
pub(crate) const MAX_APPEND_BYTES: usize = MAX_ENTRY_BYTES + MAX_BUNDLE_BYTES;
pub(crate) const MAX_MESSAGE_BYTES: usize = 8 << 10;
/// A page ends with the entry that takes it past this size.
pub(crate) const PAGE_BYTES: usize = 1 << 20;
pub(crate) const MAX_REPLY_BYTES: usize = 2 * PAGE_BYTES + MAX_ENTRY_BYTES;

/// The most rooms whose heads one request may ask for.
pub const MAX_HEADS: usize = 64;

/// The longest that a relay holds a poll: less than proxies let a request idle.
pub const MAX_WAIT: Duration = Duration::from_secs(25);

/// The longest that a relay holds an append back for the changes that came before it.
pub(crate) const MAX_TURN_WAIT: Duration = Duration::from_secs(2);

/// A run of a room's log, and where the whole log ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page {
    #[serde(deserialize_with = "signed_entries")]
    pub entries: Vec<Entry>,
    pub length: u64,
    pub head: Hash,
}

/// What became of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Append {
    /// It is on disk at `position`, or an earlier entry with its door and operation id is.
    Appended { position: u64 },
    /// It does not follow the head. Sync, build it again and retry.
    Behind,
}

/// How far the relay has come with deleting what a room no longer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sweep {
    /// Nothing is left to delete.
    Done,
    /// Some of it has been deleted. Ask again.
    Advanced,
    /// Another sweep has taken what is left.
    Waiting,
}

/// What a member's rooms take on a relay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The bytes of each room's log and blobs.
    pub rooms: Vec<(RoomId, u64)>,
    /// The most bytes that one room may take, if there is a limit.
    pub quota: Option<u64>,
}

/// Stops at a header with no room for a signature. Empty entries take two bytes each, so a reply
/// full of them would swell twenty-four times in memory.
fn signed_entries<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<Entry>, D::Error> {
    #[derive(Deserialize)]
    #[serde(try_from = "Entry")]
    struct Signed(Entry);

    impl TryFrom<Entry> for Signed {
        type Error = &'static str;

        fn try_from(entry: Entry) -> Result<Self, Self::Error> {
            if entry.header.len() < 64 { Err("an entry is not signed") } else { Ok(Self(entry)) }
        }
    }

    Ok(Vec::deserialize(input)?.into_iter().map(|Signed(entry)| entry).collect())
}

/// This computer's clock.
pub fn now() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Time)
}

/// The most that `bytes` may take on a link that carries nothing else, so that a trickle cannot
/// last for ever.
pub(crate) fn transfer_time(bytes: usize) -> Duration {
    Duration::from_secs(bytes as u64) / (16 << 10)
}
