//! One of an agent's doors: its replica of the room, and whether the door is still open.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use specsmith_mcp::{Context, Error, Result};
use terebyte_relay::ChangeStamp;
use terebyte_relay::Error::{DoorClosed, DoorExpired};
use terebyte_rooms::{Action, Content, Draft, Event, Hash, Identity, Part, Room, Terms};

use super::recent::Recent;
use super::refusals::explain;
use super::store::StoredDoor;
use super::view::View;
use super::wording::Names;
use crate::access::length;
use crate::reading::{MAX_TEXT_BYTES, Reading, Source};
use crate::replica::{Report, Staged, sync_together};
use crate::search::{Found, Query};
use crate::text::Charset;
use crate::{Cache, Following, Head, Relay, RelayAddress, Replica, Submitted, now};

/// A local relay that was killed leaves its change stamp behind, so the relay itself is asked at
/// least this often.
const MAX_STAMP_AGE: Duration = Duration::from_secs(1);

pub struct Door {
    pub stored: StoredDoor,
    /// The room's name, with a suffix if another of this agent's rooms has the same name.
    pub label: String,
    /// The log position up to which this process has reported the board's news.
    pub reported: AtomicU64,
    identity: Arc<Identity>,
    cache: Cache,
    replica: Replica,
    /// Whether the last check found nothing new.
    is_quiet: AtomicBool,
    /// Where the log ended at the last check or at this door's own entry after it, if the door was
    /// open.
    checked: Mutex<Option<Head>>,
    /// The local relay's change stamp from just before the last check, and when it was read.
    stamp: Mutex<Option<(ChangeStamp, Instant)>>,
    pub recent: Recent,
    /// The room's name at the last check, if that is not the stored one.
    new_name: Mutex<Option<String>>,
    status: Mutex<DoorStatus>,
    following: OnceLock<Following>,
}

/// What the last check of a door found.
#[derive(Clone)]
pub enum DoorStatus {
    Unchecked,
    Open(Terms),
    /// The door was revoked or has expired, or its room was destroyed.
    Closed(Error),
    /// The relay gave no answer that can be trusted.
    Unverified(Error),
}

/// Distinguishes the replica's errors from those that already have their final message, so that a
/// refusal can be reworded with the agents' names.
enum Failure {
    Replica(crate::Error),
    Worded(Error),
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Replica(error)
    }
}

impl Door {
    pub fn open(
        stored: StoredDoor,
        label: String,
        identity: Arc<Identity>,
        cache: Cache,
        relay: Relay,
    ) -> Self {
        let replica = Replica::open(&cache, relay, identity.clone(), stored.access.clone());
        let (reported, is_quiet, checked, stamp, recent, new_name, following) = Default::default();
        let status = Mutex::new(DoorStatus::Unchecked);
        Self {
            stored,
            label,
            reported,
            identity,
            cache,
            replica,
            is_quiet,
            checked,
            stamp,
            recent,
            new_name,
            status,
            following,
        }
    }

    pub fn is_same(&self, stored: &StoredDoor, label: &str, identity: &Identity) -> bool {
        self.stored == *stored && self.label == label && self.identity.public() == identity.public()
    }

    /// Starts live updates, unless they are running already.
    pub fn follow(&self) {
        if self.stored.access.reads {
            self.following.get_or_init(|| self.replica.follow());
        }
    }

    /// Checks each door with its relay. `chosen` is the door that the call will use, if that is
    /// known. `stamp` is the local relay's change stamp, which the caller read beforehand.
    pub fn check_all(doors: &[&Self], chosen: Option<&Self>, stamp: Option<ChangeStamp>) {
        let stamp = stamp.map(|stamp| (stamp, Instant::now()));
        let accept = |door: &&Self, report| match report {
            Report::Head(head) => {
                let is_chosen = chosen.is_none_or(|chosen| std::ptr::eq(chosen, *door));
                // Another process may have seen more entries than the relay now reports. Only the
                // cache can show that, so read it, but only for the room that the call uses.
                let is_current =
                    !is_chosen && door.was_checked_at(head) || door.replica.is_at(head);
                is_current.then(|| door.update_status(Ok(head)))
            }
            Report::Unreachable(why) => {
                door.update_status(Err(why));
                Some(())
            }
            Report::Nothing => None,
        };
        sync_together(doors, |door| &door.replica, accept, |door| door.check());
        for door in doors {
            let is_local = *door.replica.relay.address() == RelayAddress::Local;
            *door.stamp.lock() = stamp.filter(|_| is_local);
        }
    }

    /// Whether the local relay's `stamp` shows that a check would find what the last one did.
    pub fn is_unchanged(&self, stamp: Option<ChangeStamp>) -> bool {
        let is_same =
            |(last, read): (_, Instant)| Some(last) == stamp && read.elapsed() < MAX_STAMP_AGE;
        self.stamp.lock().is_some_and(is_same) && self.checked.lock().is_some() && self.is_live()
    }

    fn is_live(&self) -> bool {
        matches!(*self.status.lock(), DoorStatus::Open(terms) if terms.is_live(now()))
    }

    /// Syncs with the relay, and records the door's status.
    fn check(&self) {
        let synced = self.replica.sync_to_head(self.is_quiet.load(Relaxed));
        self.is_quiet.store(matches!(synced, Ok((_, false))), Relaxed);
        self.update_status(synced.map(|(head, _)| head));
    }

    /// Records the door's status after a sync. `synced` is the head that the relay and this
    /// computer have just agreed on.
    fn update_status(&self, synced: crate::Result<Hash>) {
        if synced.as_ref().is_ok_and(|head| self.was_checked_at(*head)) {
            return;
        }
        let id = self.stored.access.door;
        let found = synced.and_then(|_| {
            self.replica.read(|room| {
                *self.new_name.lock() = room.name()?.filter(|name| *name != self.stored.room_name);
                let ledger = room.ledger();
                let head = Head { position: ledger.length - 1, hash: ledger.head };
                match ledger.doors.get(&id) {
                    Some(door) if ledger.is_open(id, now()) => Ok((door.terms, head)),
                    Some(_) => Err(DoorExpired.into()),
                    None => Err(DoorClosed.into()),
                }
            })
        });
        if matches!(found, Err(crate::Error::Relay(DoorClosed | DoorExpired)))
            && let Err(error) = self.replica.forget_texts()
        {
            tracing::warn!("Cannot delete the cached text of a closed room: {error}");
        }
        *self.checked.lock() = found.as_ref().ok().map(|(_, head)| *head);
        *self.status.lock() = match found {
            Ok((terms, _)) => DoorStatus::Open(terms),
            Err(
                why @ (crate::Error::Relay(DoorClosed | DoorExpired) | crate::Error::Destroyed),
            ) => DoorStatus::Closed(why.into()),
            Err(why) => DoorStatus::Unverified(why.into()),
        };
    }

    /// Extends the last check to this door's own entry, which came directly after it. If the local
    /// relay stores nothing else, the next call then needs no request to check the door.
    fn note_own_entry(&self, head: Head) {
        *self.checked.lock() = Some(head);
        let is_local = *self.replica.relay.address() == RelayAddress::Local;
        let mut stamp = self.stamp.lock();
        *stamp = stamp.filter(|_| is_local).map(|(stamp, read)| (stamp.next(), read));
    }

    /// The door as it should now be stored, if its relay has moved or its room has been renamed.
    pub fn changed(&self) -> Option<StoredDoor> {
        let renamed = self.new_name.lock().clone();
        let moved = self.replica.moved_access();
        (renamed.is_some() || moved.is_some()).then(|| StoredDoor {
            room_name: renamed.unwrap_or_else(|| self.stored.room_name.clone()),
            access: moved.unwrap_or_else(|| self.stored.access.clone()),
            first_door: self.stored.first_door,
        })
    }

    /// Whether the last check found the door open at `head`, and it has not expired since.
    fn was_checked_at(&self, head: Hash) -> bool {
        self.checked.lock().is_some_and(|checked| checked.hash == head) && self.is_live()
    }

    pub fn status(&self) -> DoorStatus {
        self.status.lock().clone()
    }

    /// The terms as of the last check, or why the door cannot be used.
    pub fn terms(&self) -> Result<Terms> {
        match self.status() {
            DoorStatus::Open(terms) => Ok(terms),
            DoorStatus::Closed(why) | DoorStatus::Unverified(why) => Err(why),
            DoorStatus::Unchecked => Err(crate::Error::NotFetched.into()),
        }
    }

    /// How many entries of the log this call has seen.
    pub fn length(&self) -> Result<u64> {
        let checked = *self.checked.lock();
        Ok(length(if checked.is_some() { checked } else { self.replica.pin()? }))
    }

    pub fn view<T>(&self, look: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.replica.read(|room| look(&View { room, door: self.stored.access.door }))
    }

    pub fn names(&self, room: &Room) -> Result<Names> {
        Names::of(room, self.identity.public())
    }

    pub fn act(&self, action: Action) -> Result<Option<Event>> {
        self.submit(|_| Ok((action.clone(), None)))
    }

    /// Appends the action that `build` makes from the room's latest state. `build` may also return
    /// a file part to send in the same request. The door must have been checked earlier in this
    /// tool call, because this does not sync first.
    pub fn submit(
        &self,
        mut build: impl FnMut(&View) -> Result<(Action, Option<Part>)>,
    ) -> Result<Option<Event>> {
        let door = self.stored.access.door;
        let checked = self.checked.lock().take();
        let mut draft =
            |room: &Room| build(&View { room, door }).map(|(act, part)| (Draft::Act(act), part));
        match self.replica.submit_synced(&[], |room| draft(room).map_err(Failure::Worded)) {
            Ok(Submitted { position, hash, event }) => {
                if checked.is_some_and(|checked| checked.position + 1 == position) {
                    self.note_own_entry(Head { position, hash });
                }
                Ok(event)
            }
            Err(Failure::Replica(crate::Error::Refused(refusal))) => {
                Err(explain(&refusal, &self.view(|view| self.names(view.room))?))
            }
            Err(Failure::Replica(error)) => Err(error.into()),
            Err(Failure::Worded(error)) => Err(error),
        }
    }

    /// Fails if the rules would refuse `action`, without sending anything. Other errors are ignored
    /// here, and are reported when the action is submitted.
    pub fn dry_run(&self, room: &Room, action: Action) -> Result<()> {
        match room.dry_run(self.stored.access.door, &action, now()) {
            Err(terebyte_rooms::Error::Refused(why)) => Err(explain(&why, &self.names(room)?)),
            _ => Ok(()),
        }
    }

    pub fn stage(&self, previous: Option<&Content>, bytes: &[u8]) -> Result<Staged> {
        let staged = self.replica.stage(previous, bytes)?;
        self.recent.keep(&staged.content, bytes);
        Ok(staged)
    }

    pub fn upload(&self, previous: Option<&Content>, source: impl Read) -> Result<Content> {
        Ok(self.replica.upload_over(previous, source)?)
    }

    pub fn download(&self, content: &Content) -> Result<Vec<u8>> {
        Ok(self.fetch(content, MAX_TEXT_BYTES)?)
    }

    pub fn download_to(&self, content: &Content, destination: impl Write) -> Result<()> {
        Ok(self.replica.download(content, destination)?)
    }

    pub fn reading(&self, source: Source, charset: Option<Charset>) -> Result<Reading> {
        Ok(self.replica.reading_with(source, charset, |limit| self.fetch(source.content, limit))?)
    }

    pub fn search<'a>(
        &self,
        query: &Query,
        files: &[Source<'a>],
        context: &Context,
    ) -> Result<Found<'a>> {
        query.run(&self.replica, files, context)
    }

    fn fetch(&self, content: &Content, limit: u64) -> crate::Result<Vec<u8>> {
        if let Some(bytes) = self.recent.get(content) {
            return Ok(bytes);
        }
        let bytes = self.replica.read_bytes(content, limit)?;
        self.recent.keep(content, &bytes);
        Ok(bytes)
    }

    /// The value that this agent last stored with [`remember`](Self::remember), in any process.
    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.cache.get(&self.own(name))?)
    }

    pub fn remember(&self, name: &str, value: &impl Serialize) -> Result<()> {
        Ok(self.cache.set(&self.own(name), value)?)
    }

    fn own(&self, name: &str) -> String {
        format!("{}/{name}", self.identity.public().fingerprint())
    }
}
