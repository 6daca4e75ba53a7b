//! One door's verified copy of one room.

mod buffered;
mod catch_up;
mod download;
mod erasing;
mod follow;
mod heads;
mod leaks;
mod restored;
mod resume;
mod rows;
mod submit;
mod sync;
mod texts;
mod upload;

use std::collections::HashSet;
use std::sync::Arc;

use terebyte_relay::{MAX_BUNDLED_BLOBS, now};
use terebyte_rooms::{Hash, Identity, OperationId, Room, RoomId, Verified, create_room};

pub use self::follow::Following;
pub(crate) use self::heads::{Report, sync_together};
use self::rows::{ReplicaId, Rows};
pub use self::submit::Submitted;
pub(crate) use self::upload::Staged;
use crate::access::length;
use crate::parallel::runs;
use crate::{Access, Cache, Error, Head, Relay, RelayAddress, Result};

/// How many rooms of one relay's list are tried, since each costs a request.
const MAX_LISTED: usize = 1000;
/// The most parts in one request to another computer. Its relay may use PostgreSQL, where each part
/// costs a round trip and a transaction has only a few seconds.
const MAX_REMOTE_PARTS: usize = 1024;

/// All of its state is in the cache, so any number of clones and processes may use it at once.
#[derive(Clone)]
pub struct Replica {
    cache: Cache,
    pub(crate) relay: Relay,
    pub(crate) identity: Arc<Identity>,
    access: Access,
    id: ReplicaId,
    /// Whether the small files that it sends are also kept, to be read again without the relay.
    pub(crate) caches_uploads: bool,
    /// Identifies the uploads that this value and its clones make, so that they resume only other
    /// uploads.
    uploader: OperationId,
}

impl Replica {
    /// Touches neither the disk nor the network.
    pub fn open(cache: &Cache, relay: Relay, identity: Arc<Identity>, access: Access) -> Self {
        let id = rows::id_of(&access);
        let uploader = OperationId::generate();
        Self { cache: cache.clone(), relay, identity, access, id, caches_uploads: true, uploader }
    }

    /// Makes a new room, whose member is `identity`.
    pub fn create(
        cache: &Cache,
        relay: Relay,
        identity: Arc<Identity>,
        name: &str,
    ) -> Result<Self> {
        let (room, first) = create_room(&identity, name, now())?;
        relay.call(|relay| relay.create_room(&identity, &first))?;
        let access = Access::of_member(room, identity.public(), relay.address().clone());
        let replica = Self::open(cache, relay, identity, access);
        replica.extend(0, &[first], &Verified::default())?;
        Ok(replica)
    }

    /// The rooms that the relay lists for this member. Each is synced, which proves that it is
    /// theirs.
    pub fn discover(
        cache: &Cache,
        relay: &Relay,
        identity: &Arc<Identity>,
    ) -> Result<Vec<Result<Self>>> {
        Self::discover_besides(cache, relay, identity, HashSet::new())
    }

    /// Like [`discover`](Self::discover), without the rooms that are `tried` already.
    pub(crate) fn discover_besides(
        cache: &Cache,
        relay: &Relay,
        identity: &Arc<Identity>,
        mut tried: HashSet<RoomId>,
    ) -> Result<Vec<Result<Self>>> {
        let mut found = Vec::new();
        let listed = relay.call(|relay| relay.list_rooms(identity))?;
        for room in listed.into_iter().filter(|room| tried.insert(*room)) {
            if found.len() == MAX_LISTED {
                found.push(Err(Error::TooManyRooms(MAX_LISTED)));
                break;
            }
            let access = Access::of_member(room, identity.public(), relay.address().clone());
            let replica = Self::open(cache, relay.fixed(), identity.clone(), access);
            match replica.sync() {
                Err(error) if error.is_unreachable() => return Err(error),
                synced => found.push(synced.map(|()| replica)),
            }
        }
        Ok(found)
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    /// This door's access with the relay's new address, if syncing has found that the relay moved.
    pub(crate) fn moved_access(&self) -> Option<Access> {
        let relay = self.relay.address();
        (*relay != self.access.relay)
            .then(|| Access { relay: relay.clone(), ..self.access.clone() })
    }

    /// The last entry that this computer has accepted. If two computers have different hashes for
    /// one position, the relay has forked the log.
    pub fn pin(&self) -> Result<Option<Head>> {
        self.cache.read(|sql| Rows::new(sql, self.id).pin())
    }

    /// Looks at one snapshot of the room as it was last synced, without asking the relay.
    pub fn read<T, E: From<Error>>(
        &self,
        look: impl FnOnce(&Room<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.cache.read(|sql| {
            let rows = Rows::new(sql, self.id);
            let room = Room::open(&rows).map_err(Error::from)?;
            let room = room.filter(|room| room.ledger().length >= length(self.access.seen));
            look(&room.ok_or(Error::NotFetched)?)
        })
    }

    pub(crate) fn hash_at(&self, position: u64) -> Result<Option<Hash>> {
        self.cache.read(|sql| Rows::new(sql, self.id).hash_at(position))
    }

    /// Divides parts into runs that each fit one request of `max_bytes`. A larger part goes alone.
    fn in_requests<'a, T, F: Fn(&T) -> usize>(
        &self,
        parts: &'a [T],
        max_bytes: usize,
        size_of: F,
    ) -> impl Iterator<Item = &'a [T]> + use<'a, T, F> {
        let is_local = *self.relay.address() == RelayAddress::Local;
        let max_parts = if is_local { MAX_BUNDLED_BLOBS } else { MAX_REMOTE_PARTS };
        runs(parts, max_parts, max_bytes as u64, move |part| size_of(part) as u64)
    }
}
