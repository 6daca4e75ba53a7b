//! Notifies a page that a room has changed, so that the page can ask what is new.
//!
//! What the relay says is only a hint here, and no entry is replayed. So a waiting thread does not
//! hold the cache open, and locking the keys can close it at once.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use specsmith_mcp::Result;
use terebyte_relay::Error::Unreachable;
use terebyte_relay::MAX_WAIT;
use terebyte_rooms::{Identity, RoomId};

use super::open_room::OpenRoom;
use super::{Member, Status, rooms};
use crate::access::length;
use crate::{Error, Relay, RelayAddress};

const PAUSE: Duration = Duration::from_secs(1);
/// A call with a non-zero wait does not restart a local relay that was stopped.
const MIN_WAIT: Duration = Duration::from_millis(1);

/// The relay is part of the key, so that a room that moves to another relay gets a new watcher.
type RoomAt = (RoomId, RelayAddress);
type Listener = Arc<dyn Fn() + Send + Sync>;

pub struct Watch {
    member: Member,
    on_change: Listener,
    statuses: Mutex<HashMap<RoomAt, Arc<Mutex<RoomStatus>>>>,
}

/// What a room's relay last said.
#[derive(Clone, PartialEq, Serialize)]
pub struct RoomStatus {
    id: String,
    position: u64,
    /// How many doors are open. A page learns that a door has expired only when this changes.
    doors: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

struct Watcher {
    relay: Relay,
    identity: Arc<Identity>,
    room: RoomId,
    status: Weak<Mutex<RoomStatus>>,
    on_change: Listener,
}

impl Watch {
    pub fn new(member: Member, on_change: impl Fn() + Send + Sync + 'static) -> Self {
        Self { member, on_change: Arc::new(on_change), statuses: Mutex::default() }
    }

    /// Returns the status of each room, and starts to watch any new one. While the keys are locked,
    /// it stops watching and returns nothing.
    pub fn poll(&self) -> Result<Vec<RoomStatus>> {
        let mut statuses = self.statuses.lock();
        if matches!(self.member.status()?, Status::NoMember | Status::Locked) {
            statuses.clear();
            return Ok(Vec::new());
        }
        let (mut seen, mut watched) = (Vec::new(), HashMap::new());
        for open in rooms::all(&self.member)? {
            let room = (open.replica.access().room, open.replica.access().relay.clone());
            let status = statuses.get(&room).cloned().map_or_else(|| self.start(&open), Ok)?;
            let doors = open.read(|room| Ok(rooms::open_doors(room))).unwrap_or_default();
            seen.push(RoomStatus { doors, ..status.lock().clone() });
            watched.insert(room, status);
        }
        *statuses = watched;
        Ok(seen)
    }

    /// Watches one room until the returned status is dropped.
    pub(super) fn start(
        &self,
        open @ OpenRoom { replica, .. }: &OpenRoom,
    ) -> Result<Arc<Mutex<RoomStatus>>> {
        let position = length(replica.pin()?);
        let status = Arc::new(Mutex::new(RoomStatus {
            id: rooms::id_of(open),
            position,
            doors: 0,
            problem: None,
        }));
        let watcher = Watcher {
            relay: replica.relay.clone(),
            identity: replica.identity.clone(),
            room: replica.access().room,
            status: Arc::downgrade(&status),
            on_change: self.on_change.clone(),
        };
        thread::Builder::new().name("watch".into()).spawn(move || watcher.run(position))?;
        Ok(status)
    }
}

impl Watcher {
    fn run(self, mut position: u64) {
        let mut wait = MAX_WAIT;
        loop {
            let page =
                self.relay.call(|relay| relay.log(&self.identity, self.room, position, wait));
            let before = position;
            position = page.as_ref().map_or(position, |page| page.length);
            wait = if page.is_ok() { MAX_WAIT } else { MIN_WAIT };
            if !self.report(position, page.err()) {
                return;
            }
            // A busy room is reported at most ten times a second.
            thread::sleep(if position > before { PAUSE / 10 } else { PAUSE });
        }
    }

    /// Updates the status. Returns false if nobody is watching the room any more.
    fn report(&self, position: u64, failure: Option<Error>) -> bool {
        let Some(status) = self.status.upgrade() else { return false };
        // A stopped local relay is not a problem, because it starts again when it is needed.
        let is_stopped_local_relay = |error: &Error| {
            *self.relay.address() == RelayAddress::Local
                && matches!(error, Error::Relay(Unreachable { .. }))
        };
        let problem =
            failure.filter(|error| !is_stopped_local_relay(error)).map(|error| error.to_string());
        let mut status = status.lock();
        (status.position, status.problem) = (position, problem);
        (self.on_change)();
        true
    }
}
