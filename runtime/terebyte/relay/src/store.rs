//! The relay's persistent state. A store knows nothing of the protocol. Each call is one
//! transaction, so several relays can share a store.

#[cfg(feature = "s3")]
mod bucket;
mod database;
mod erasing;
mod notifier;
#[cfg(feature = "postgres")]
mod postgres;
mod shared;
mod sqlite;
mod statements;
#[cfg(test)]
mod tests;
mod transactions;

use async_trait::async_trait;
use terebyte_rooms::{BlobId, DoorId, Entry, RoomId, Time};

pub(crate) use self::erasing::{Condemned, Erasing};
pub(crate) use self::notifier::{Notifier, Topic};
#[cfg(feature = "postgres")]
pub(crate) use self::postgres::{Migration, Postgres};
pub use self::shared::SharedStore;
pub(crate) use self::sqlite::{Sqlite, snapshot};
use crate::{Append, Result};

#[async_trait]
pub(crate) trait Store: Erasing + Send + Sync {
    /// Does nothing if the room exists. Fails with `Quota` if its member already has `most_rooms`.
    async fn create_room(&self, room: NewRoom, most_rooms: u64) -> Result<()>;
    /// Oldest first.
    async fn rooms_of(&self, member: Vec<u8>) -> Result<Vec<RoomId>>;
    async fn ledger(&self, room: RoomId) -> Result<Option<Vec<u8>>>;
    /// The ledgers of those of `rooms` that exist, in any order.
    async fn ledgers(&self, rooms: &[RoomId]) -> Result<Vec<Vec<u8>>>;
    /// Whether an entry ever closed a door with this key.
    async fn was_closed(&self, room: RoomId, key: [u8; 32]) -> Result<bool>;
    /// The entries in `from..to`. The page ends with the entry that takes its size past `bytes`, or
    /// after 2,048 entries.
    async fn entries(&self, room: RoomId, from: u64, to: u64, bytes: usize) -> Result<Vec<Entry>>;
    async fn position_of(&self, room: RoomId, operation: Operation) -> Result<Option<u64>>;
    /// Appends an entry if the log still ends at its position. It returns once the entry and its
    /// inline blobs are durable, and ends any [hold](Store::hold). Fails with `MissingBlob`,
    /// `Quota`, or `RateLimited` if a hold applies to this entry.
    async fn append(&self, entry: NewEntry) -> Result<Append>;
    /// Refuses agents' appends until `until`, so that the member's revocation can go first.
    async fn hold(&self, room: RoomId, until: Time) -> Result<()>;

    /// Counts blobs against `quota`, and restarts their garbage-collection timer. Returns those
    /// whose objects must still be written. No entry can refer to those until
    /// [`Store::finish_blobs`].
    async fn begin_blobs(
        &self,
        room: RoomId,
        blobs: Vec<NewBlob>,
        quota: u64,
    ) -> Result<Vec<BlobId>>;
    async fn finish_blobs(&self, room: RoomId, blobs: Vec<BlobId>) -> Result<()>;
    async fn blob(&self, room: RoomId, blob: BlobId) -> Result<Option<Location>>;

    /// Takes a slot that is free, closed or expired, or fails with `SlotTaken`. Fails with
    /// `TooManySlots` if its address already has `most` open.
    async fn open_slot(&self, slot: NewSlot, most: u64) -> Result<()>;
    async fn slot(&self, name: String, now: Time) -> Result<Option<Vec<u8>>>;
    /// Replaces a slot's state if it is still `old`, and returns whether it did.
    async fn swap_slot(&self, name: String, old: Vec<u8>, new: Vec<u8>, open: bool)
    -> Result<bool>;
    async fn forget_slots(&self, now: Time) -> Result<()>;

    /// Wakes the polls of every relay on this store. Called after a change has committed.
    async fn announce(&self, topic: Topic);
    fn notifier(&self) -> &Notifier;
}

pub(crate) struct NewRoom {
    pub id: RoomId,
    pub member: Vec<u8>,
    pub first: Entry,
    pub ledger: Vec<u8>,
    pub now: Time,
}

#[derive(Clone)]
pub(crate) struct Operation {
    pub door: DoorId,
    pub id: Vec<u8>,
}

pub(crate) struct NewEntry {
    pub room: RoomId,
    pub position: u64,
    pub operation: Operation,
    pub entry: Entry,
    /// Those of `blobs` that came in the same request.
    pub enclosed: Vec<NewBlob>,
    pub blobs: Vec<BlobId>,
    /// The blobs that it marks for deletion.
    pub frees: Vec<BlobId>,
    /// The keys of the doors that it closes.
    pub closes: Vec<[u8; 32]>,
    /// The ledger with this entry in it.
    pub ledger: Vec<u8>,
    pub quota: u64,
    /// The current time, to compare with a hold. It is `None` for the member, whom holds do not
    /// block.
    pub heeds_hold_at: Option<Time>,
}

pub(crate) struct NewBlob {
    pub room: RoomId,
    pub id: BlobId,
    pub size: u64,
    /// The bytes, if the blob is small enough to be stored in the database.
    pub inline: Option<Vec<u8>>,
    pub now: Time,
}

/// Where a blob's bytes are.
#[derive(Debug, PartialEq)]
pub(crate) enum Location {
    Inline(Vec<u8>),
    Object { size: u64 },
}

pub(crate) struct NewSlot {
    pub name: String,
    pub address: String,
    pub state: Vec<u8>,
    pub now: Time,
    pub expires: Time,
}
