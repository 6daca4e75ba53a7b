//! Fetches new entries, and accepts them only if they extend the pin, which is the last entry that
//! this computer has accepted.

use std::sync::mpsc;
use std::time::Duration;
use std::{slice, thread};

use terebyte_relay::Error::{BadReply, DoorClosed, DoorExpired, NoSuchRoom, Unreachable};
use terebyte_relay::{Append, Page};
use terebyte_rooms::{
    Entry, Fault, Hash, KeyBundle, MEMBER, Reader, Replayed, Verified, learn_keys, replay_verified,
};

use super::buffered::Buffered;
use super::rows::Rows;
use crate::access::length;
use crate::cache::Sql;
use crate::{Error, Head, RelayAddress, Replica, Result};

/// A header of this size names a hundred blobs or more.
const MIN_LARGE_HEADER_BYTES: usize = 4 << 10;
/// How long a replay holds the cache's write lock while it waits for its entry to be stored.
const MAX_SPECULATION: Duration = Duration::from_millis(500);

impl Replica {
    /// Catches up with the relay. A page that fails any check changes nothing.
    pub fn sync(&self) -> Result<()> {
        self.wait_for_change(Duration::ZERO).map(drop)
    }

    /// Like [`sync`](Self::sync). Returns the hash of the last entry, and whether there were new
    /// entries. With `is_quiet` it first asks only for the head, which is cheaper when nothing is
    /// new and costs one more request otherwise.
    pub(crate) fn sync_to_head(&self, is_quiet: bool) -> Result<(Hash, bool)> {
        let caught_up = match if is_quiet { self.head_if_pinned() } else { Ok(None) } {
            Ok(Some(head)) => return Ok((head, false)),
            Ok(None) => self.catch_up(Duration::ZERO),
            Err(failure) => Err(failure),
        };
        let has_news = caught_up.or_else(|failure| self.try_named_relay(failure))?;
        Ok((self.pin()?.ok_or(Error::NotFetched)?.hash, has_news))
    }

    /// The relay's head, if this computer has it too.
    fn head_if_pinned(&self) -> Result<Option<Hash>> {
        let pin = self.complete_pin()?;
        let page = self.relay.call(|relay| relay.head(&self.identity, self.access.room))?;
        let is_pinned =
            pin.is_some_and(|it| (it.position + 1, it.hash) == (page.length, page.head));
        Ok(is_pinned.then_some(page.head))
    }

    /// The pin, unless it is still before the entry that the member named during pairing.
    pub(super) fn complete_pin(&self) -> Result<Option<Head>> {
        Ok(self.pin()?.filter(|pin| length(Some(*pin)) >= length(self.access.seen)))
    }

    /// Like [`sync`](Self::sync), but if nothing is new, the relay holds the call for up to `wait`.
    /// Returns whether there were new entries.
    pub fn wait_for_change(&self, wait: Duration) -> Result<bool> {
        self.catch_up(wait).or_else(|failure| self.try_named_relay(failure))
    }

    /// Switches to the relay in the settings, if the room is gone from its own relay and that one
    /// continues its log. A room's id is the hash of its first entry, so no other room can pass for
    /// it.
    fn try_named_relay(&self, failure: Error) -> Result<bool> {
        self.check_destroyed(&failure)?;
        let is_gone =
            matches!(failure, Error::Relay(Unreachable { .. } | NoSuchRoom | BadReply(_)));
        let Some(relay) = self.relay.named().filter(|_| is_gone) else { return Err(failure) };
        let outcome = Self { relay, ..self.clone() }.catch_up(Duration::ZERO);
        match &outcome {
            Ok(_) => self.relay.move_to_named(),
            // That relay has the room, so its refusal is more useful than the first failure.
            Err(Error::Relay(DoorClosed | DoorExpired)) => {}
            Err(why) if why.is_lost_history() && self.access.door == MEMBER => {
                self.relay.move_to_named();
            }
            Err(_) => return Err(failure),
        }
        outcome
    }

    /// Fetches the page after `pin`, and checks that it is consistent with itself and with what
    /// this computer has seen.
    pub(super) fn fetch(&self, pin: Option<Head>, wait: Duration) -> Result<Page> {
        let from = length(pin);
        let page =
            self.relay.call(|relay| relay.log(&self.identity, self.access.room, from, wait))?;
        let seen = from.max(length(self.access.seen)).max(1);
        if page.length < seen {
            return Err(Error::RelayBehind { seen, offered: page.length });
        }
        let end = from + page.entries.len() as u64;
        match page.entries.last() {
            None if end == page.length && pin.is_some_and(|pin| pin.hash == page.head) => Ok(page),
            None if end == page.length => Err(self.forked()),
            Some(last) if end == page.length && last.hash() == page.head => Ok(page),
            Some(_) if end < page.length => Ok(page),
            _ => Err(Error::Inconsistent),
        }
    }

    /// Replays the entries that begin at position `from`, and moves the pin in the same commit.
    pub(super) fn extend(&self, from: u64, entries: &[Entry], verified: &Verified) -> Result<()> {
        let outcome = match self.commit(from, entries, verified, None, || true) {
            Err(Error::Untrusted(Fault::MissingKey)) => {
                self.commit(from, entries, verified, Some(&self.fetch_keys()?), || true)
            }
            outcome => outcome,
        };
        outcome.map_err(|error| if let Error::Forked = error { self.forked() } else { error })
    }

    /// Calls `append` for `entry`, and replays the entry meanwhile if it is a large save. The
    /// replay is kept only if the relay stores the entry promptly.
    pub(super) fn replay_during(
        &self,
        position: u64,
        entry: &Entry,
        append: impl FnOnce() -> Result<Append>,
    ) -> Result<Append> {
        if entry.header.len() < MIN_LARGE_HEADER_BYTES || entry.body.is_empty() {
            return append();
        }
        thread::scope(|scope| {
            let (acknowledge, acknowledged) = mpsc::channel();
            let is_stored = move || acknowledged.recv_timeout(MAX_SPECULATION).is_ok();
            let entries = slice::from_ref(entry);
            // If this fails, the caller replays the entry as it would any other.
            scope.spawn(move || {
                self.commit(position, entries, &Verified::default(), None, is_stored).ok()
            });
            let outcome = append();
            if matches!(outcome, Ok(Append::Appended { position: at }) if at == position) {
                let _gave_up = acknowledge.send(());
            }
            outcome
        })
    }

    pub(super) fn learn_keys(&self) -> Result<()> {
        self.commit(0, &[], &Verified::default(), Some(&self.fetch_keys()?), || true)
    }

    fn fetch_keys(&self) -> Result<KeyBundle> {
        self.relay.call(|relay| relay.keys(&self.identity, self.access.room))
    }

    /// Replays `entries` in one transaction. `should_keep` is called last, and if it returns false
    /// the transaction is rolled back.
    fn commit(
        &self,
        from: u64,
        entries: &[Entry],
        verified: &Verified,
        keys: Option<&KeyBundle>,
        should_keep: impl FnOnce() -> bool,
    ) -> Result<()> {
        self.write_log(|sql| {
            let has_erased = self.replay_in(sql, from, entries, verified, keys)?;
            if should_keep() { Ok(has_erased) } else { Err(Error::Busy) }
        })
    }

    /// Runs a transaction that replays entries. `replay` returns whether any of them erased versions.
    pub(super) fn write_log(&self, replay: impl FnOnce(Sql<'_>) -> Result<bool>) -> Result<()> {
        // The local relay has flushed these entries to this same disk, so a pin that a power cut
        // undoes is simply fetched again.
        let has_erased = match self.relay.address() {
            RelayAddress::Local => self.cache.write_unflushed(replay)?,
            RelayAddress::Urls(_) => self.cache.write(replay)?,
        };
        if has_erased { self.cache.scrub() } else { Ok(()) }
    }

    /// Replays the entries that begin at position `from`, inside [`write_log`](Self::write_log).
    /// Returns whether any of them erased versions.
    pub(super) fn replay_in(
        &self,
        sql: Sql<'_>,
        from: u64,
        entries: &[Entry],
        verified: &Verified,
        keys: Option<&KeyBundle>,
    ) -> Result<bool> {
        let (access, identity) = (&self.access, &*self.identity);
        let reader = Reader {
            identity,
            room: access.room,
            member: access.member,
            reads_bodies: access.reads,
        };
        let mut rows = Rows::new(sql, self.id);
        // Another thread or process may have replayed some of them since they were fetched.
        let known_count = (length(rows.pin()?).saturating_sub(from) as usize).min(entries.len());
        let ((known, new), first_new) = (entries.split_at(known_count), from + known_count as u64);
        if let Some(last) = known.last()
            && rows.hash_at(first_new - 1)? != Some(last.hash())
        {
            return Err(Error::Forked);
        }
        if let Some(keys) = keys {
            learn_keys(&mut rows, identity, keys)?;
        }
        let mut tables = Buffered::new(&rows);
        let Replayed { hashes, has_erased } = replay_verified(&mut tables, &reader, new, verified)?;
        tables.flush()?;
        if has_erased {
            self.forget_contents(sql)?;
        }
        rows.settle_leaks()?;
        let heads: Vec<_> =
            (first_new..).zip(hashes).map(|(position, hash)| Head { position, hash }).collect();
        let contradicts =
            |seen: Head| heads.iter().any(|head| head.position == seen.position && *head != seen);
        if access.seen.is_some_and(contradicts) {
            return Err(Error::Forked);
        }
        rows.record(&heads).map(|()| has_erased)
    }

    /// Returns the error for a forked log. If the cache has not reached the entry that the member
    /// named during pairing, it is cleared, because its history may be the false one.
    fn forked(&self) -> Error {
        let cleared = self.cache.write(|sql| {
            let rows = Rows::new(sql, self.id);
            if length(rows.pin()?) < length(self.access.seen) { rows.clear() } else { Ok(()) }
        });
        cleared.err().unwrap_or(Error::Forked)
    }
}
