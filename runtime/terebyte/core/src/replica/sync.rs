//! Fetching the log's tail, and accepting it only as an extension of the pin.

use std::time::Duration;

use terebyte_relay::Error::{BadReply, DoorClosed, DoorExpired, NoSuchRoom, Unreachable};
use terebyte_relay::Page;
use terebyte_rooms::{Entry, Fault, KeyBundle, MEMBER, Reader, learn_keys, replay};

use super::rows::Rows;
use crate::access::length;
use crate::{Error, Head, Replica, Result};

impl Replica {
    /// Catches up with the relay. A page that fails any check changes nothing.
    pub fn sync(&self) -> Result<()> {
        self.wait_for_change(Duration::ZERO).map(drop)
    }

    /// Like [`sync`](Self::sync), for a room that is probably quiet: it costs less if nothing is
    /// new, and one more request otherwise. Says whether it brought entries.
    pub(crate) fn sync_quiet(&self) -> Result<bool> {
        self.catch_up_if_behind().or_else(|failure| self.try_named_relay(failure))
    }

    fn catch_up_if_behind(&self) -> Result<bool> {
        let pin = self.pin()?.filter(|pin| length(Some(*pin)) >= length(self.access.seen));
        let page = self.relay.call(|relay| relay.head(&self.identity, self.access.room))?;
        if pin.is_some_and(|pin| (pin.position + 1, pin.hash) == (page.length, page.head)) {
            return Ok(false);
        }
        self.catch_up(Duration::ZERO)
    }

    /// Like [`sync`](Self::sync), but if nothing is new, the relay holds the call for up to `wait`.
    /// Says whether it brought entries.
    pub fn wait_for_change(&self, wait: Duration) -> Result<bool> {
        self.catch_up(wait).or_else(|failure| self.try_named_relay(failure))
    }

    /// Moves to the relay that the settings name, if the room is gone from its own and that one
    /// continues its history. A room's id is the hash of its first entry, so no other room can.
    fn try_named_relay(&self, failure: Error) -> Result<bool> {
        self.check_destroyed(&failure)?;
        let is_gone =
            matches!(failure, Error::Relay(Unreachable { .. } | NoSuchRoom | BadReply(_)));
        let Some(relay) = self.relay.named().filter(|_| is_gone) else { return Err(failure) };
        let outcome = Self { relay, ..self.clone() }.catch_up(Duration::ZERO);
        match &outcome {
            Ok(_) => self.relay.move_to_named(),
            // It has the room, so what it says is the more useful.
            Err(Error::Relay(DoorClosed | DoorExpired)) => {}
            Err(why) if why.is_lost_history() && self.access.door == MEMBER => {
                self.relay.move_to_named();
            }
            Err(_) => return Err(failure),
        }
        outcome
    }

    fn catch_up(&self, wait: Duration) -> Result<bool> {
        let pin = self.pin()?;
        let (mut from, mut page) = (length(pin), self.fetch(pin, wait)?);
        // What is appended meanwhile is left for the next call, or a busy room would never let go.
        let goal = page.length;
        while let Some(last) = page.entries.last() {
            let end = from + page.entries.len() as u64;
            // A page that promises more is kept only once the relay has made that good.
            let last = Head { position: end - 1, hash: last.hash() };
            let next = (end < goal).then(|| self.fetch_promised(last, goal)).transpose()?;
            self.extend(from, &page.entries)?;
            let Some(next) = next else { return Ok(true) };
            (from, page) = (end, next);
        }
        Ok(false)
    }

    fn fetch_promised(&self, after: Head, goal: u64) -> Result<Page> {
        match self.fetch(Some(after), Duration::ZERO) {
            Ok(page) if page.length < goal => Err(Error::Inconsistent),
            Err(Error::RelayBehind { .. } | Error::Forked) => Err(Error::Inconsistent),
            outcome => outcome,
        }
    }

    /// The page after `pin`, if it agrees with itself and with what has been seen.
    fn fetch(&self, pin: Option<Head>, wait: Duration) -> Result<Page> {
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
    pub(super) fn extend(&self, from: u64, entries: &[Entry]) -> Result<()> {
        let outcome = match self.commit(from, entries, None) {
            Err(Error::Untrusted(Fault::MissingKey)) => {
                self.commit(from, entries, Some(&self.fetch_keys()?))
            }
            outcome => outcome,
        };
        outcome.map_err(|error| if let Error::Forked = error { self.forked() } else { error })
    }

    pub(super) fn learn_keys(&self) -> Result<()> {
        self.commit(0, &[], Some(&self.fetch_keys()?))
    }

    fn fetch_keys(&self) -> Result<KeyBundle> {
        self.relay.call(|relay| relay.keys(&self.identity, self.access.room))
    }

    fn commit(&self, from: u64, entries: &[Entry], keys: Option<&KeyBundle>) -> Result<()> {
        let (access, identity) = (&self.access, &*self.identity);
        let reader = Reader {
            identity,
            room: access.room,
            member: access.member,
            reads_bodies: access.reads,
        };
        let heads = (from..).zip(entries);
        let heads: Vec<_> =
            heads.map(|(position, entry)| Head { position, hash: entry.hash() }).collect();
        let has_erased = self.cache.write(|sql| {
            let mut rows = Rows { sql, id: self.id };
            // Another thread or process may have replayed some of them since they were fetched.
            let pinned = length(rows.pin()?);
            let known = heads.partition_point(|head| head.position < pinned);
            if let Some(last) = heads[..known].last()
                && rows.hash_at(last.position)? != Some(last.hash)
            {
                return Err(Error::Forked);
            }
            if let Some(keys) = keys {
                learn_keys(&mut rows, identity, keys)?;
            }
            let has_erased = replay(&mut rows, &reader, &entries[known..])?;
            if has_erased {
                self.forget_contents(sql)?;
            }
            rows.settle_leaks()?;
            heads[known..].iter().try_for_each(|head| match access.seen {
                Some(seen) if seen.position == head.position && seen != *head => Err(Error::Forked),
                _ => rows.record(*head),
            })?;
            Ok(has_erased)
        })?;
        if has_erased { self.cache.scrub() } else { Ok(()) }
    }

    /// Short of the head that pairing vouched for, the cache may be the side that is wrong.
    fn forked(&self) -> Error {
        let cleared = self.cache.write(|sql| {
            let rows = Rows { sql, id: self.id };
            if length(rows.pin()?) < length(self.access.seen) { rows.clear() } else { Ok(()) }
        });
        cleared.err().unwrap_or(Error::Forked)
    }
}
