//! All that a relay remembers. A store knows nothing of the protocol, and several relays may
//! share one: each call is one transaction.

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
    /// Does nothing if the room exists. Fails with `Quota` if its member has `most_rooms`.
    async fn create_room(&self, room: NewRoom, most_rooms: u64) -> Result<()>;
    /// Oldest first.
    async fn rooms_of(&self, member: Vec<u8>) -> Result<Vec<RoomId>>;
    async fn ledger(&self, room: RoomId) -> Result<Option<Vec<u8>>>;
    /// The ledgers of those of `rooms` that exist, in any order.
    async fn ledgers(&self, rooms: &[RoomId]) -> Result<Vec<Vec<u8>>>;
    /// Whether an entry ever closed a door with this key.
    async fn was_closed(&self, room: RoomId, key: [u8; 32]) -> Result<bool>;
    /// The entries of `from..to`, up to the one that takes them past `bytes`, and 4,096 at most.
    async fn entries(&self, room: RoomId, from: u64, to: u64, bytes: usize) -> Result<Vec<Entry>>;
    async fn position_of(&self, room: RoomId, operation: Operation) -> Result<Option<u64>>;
    /// Appends if the log still ends at the entry's position, and returns once that is durable,
    /// with every blob kept in the store itself. Ends any hold. Fails with `MissingBlob`, `Quota`
    /// or, during a hold that it must heed, `RateLimited`.
    async fn append(&self, entry: NewEntry) -> Result<Append>;
    /// Keeps the head where it is, for the member.
    async fn hold(&self, room: RoomId, until: Time) -> Result<()>;

    /// Counts blobs against `quota` and puts off their collection. Gives those whose objects are
    /// still needed, which entries cannot name until [`Store::finish_blobs`].
    async fn begin_blobs(
        &self,
        room: RoomId,
        blobs: Vec<NewBlob>,
        quota: u64,
    ) -> Result<Vec<BlobId>>;
    async fn finish_blobs(&self, room: RoomId, blobs: Vec<BlobId>) -> Result<()>;
    async fn blob(&self, room: RoomId, blob: BlobId) -> Result<Option<Location>>;

    /// Takes a slot that is free, closed or expired, or fails with `SlotTaken`. Fails with
    /// `TooManySlots` if its address has `most` open.
    async fn open_slot(&self, slot: NewSlot, most: u64) -> Result<()>;
    async fn slot(&self, name: String, now: Time) -> Result<Option<Vec<u8>>>;
    /// Replaces a slot's state if it is still `old`, and says whether it was.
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
    /// Those of `blobs` that came with it.
    pub enclosed: Vec<NewBlob>,
    pub blobs: Vec<BlobId>,
    /// The blobs that it condemns.
    pub frees: Vec<BlobId>,
    /// The keys of the doors that it closes.
    pub closes: Vec<[u8; 32]>,
    /// The ledger with this entry in it.
    pub ledger: Vec<u8>,
    pub quota: u64,
    /// The time, unless this entry may pass a hold.
    pub heeds_hold_at: Option<Time>,
}

pub(crate) struct NewBlob {
    pub room: RoomId,
    pub id: BlobId,
    pub size: u64,
    /// The bytes, if the store itself is to keep them.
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
