//! The messages and limits that a relay and its clients share.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Deserializer, Serialize};
use terebyte_rooms::{Entry, Hash, MAX_BODY_BYTES, MAX_HEADER_BYTES, RoomId, Time};

use crate::bundle::MAX_BUNDLE_BYTES;

/// The prefix of every signed path.
pub(crate) const VERSION: &str = "/v1";
/// The header that says who signed a request, and when.
pub(crate) const SIGNATURE: &str = "terebyte-signature";
/// The header with which a client checks that a port still belongs to its own home's relay.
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

/// The longest that a relay holds a long poll. It is less than the usual idle timeout of proxies.
pub const MAX_WAIT: Duration = Duration::from_secs(25);

/// The longest that an append waits in the relay's queue during one request.
pub(crate) const MAX_TURN_WAIT: Duration = Duration::from_secs(2);

/// Consecutive entries of a room's log, with the length and head of the whole log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page {
    #[serde(deserialize_with = "signed_entries")]
    pub entries: Vec<Entry>,
    pub length: u64,
    pub head: Hash,
}

/// The outcome of an append.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Append {
    /// The entry is stored at `position`, or an earlier entry with the same door and operation id
    /// is.
    Appended { position: u64 },
    /// The log has grown since the entry was built. Sync, build it again and retry.
    Behind,
}

/// The relay's progress in deleting what a room no longer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sweep {
    /// Nothing is left to delete.
    Done,
    /// Some of it has been deleted. Ask again.
    Advanced,
    /// Another sweep is deleting what is left.
    Waiting,
}

/// The space that a member's rooms use on a relay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The bytes of each room's log and blobs.
    pub rooms: Vec<(RoomId, u64)>,
    /// The most bytes that one room may take, if there is a limit.
    pub quota: Option<u64>,
}

/// Deserializes entries, and fails at a header that is too short to hold a signature. An empty
/// entry takes only two bytes, so a reply full of them would otherwise grow twenty-four times in
/// memory.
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

/// The time allowed for `bytes` on the slowest supported link, 16 KiB/s. It keeps a transfer that
/// only trickles from lasting for ever.
pub(crate) fn transfer_time(bytes: usize) -> Duration {
    Duration::from_secs(bytes as u64) / (16 << 10)
}
