//! The routes for rooms and their logs. The ledger, which is not encrypted, decides who may do
//! what.

use std::collections::HashSet;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use terebyte_rooms::{
    CLOCK_TOLERANCE, Class, DoorId, Entry, Header, Ledger, MEMBER, RoomId, Terms, Time, decode,
    decode_first, encode,
};
use tokio::time::{Duration, Instant};

use super::queue::Ticket;
use super::request::{Signed, Signer};
use super::routes::{Poll, Relay, Shared};
use super::throttle::{Caller, Pass};
use super::transfers::unbundle;
use crate::blobs::small_blobs;
use crate::store::{NewBlob, NewEntry, NewRoom, Operation, Topic};
use crate::wire::{MAX_APPEND_BYTES, MAX_ENTRY_BYTES, PAGE_BYTES, now};
use crate::{Append, Error, Page, Result};

/// How long agents' appends are refused after a revocation has lost a race, so that its retry wins.
const HOLD: Time = 5000;

pub(super) async fn create(State(relay): Relay, request: Signed<MAX_ENTRY_BYTES>) -> Result<()> {
    relay.throttle.admit(request.origin())?;
    if !relay.accepts(request.token.as_deref()) {
        return Err(Error::TokenNeeded);
    }
    let first: Entry = decode(&request.body)?;
    let ledger = Ledger::begin(&first)?;
    check_entry(&first, &first.peek()?)?;
    if ledger.member.signing != request.signer {
        return Err(Error::refused("only its member may create a room"));
    }
    let (id, member) = (ledger.room, request.signer.to_vec());
    let room = NewRoom { id, member, first, ledger: encode(&ledger), now: now() };
    relay.store.create_room(room, relay.limits.rooms_per_member).await
}

pub(super) async fn list(State(relay): Relay, request: Signed) -> Result<Vec<u8>> {
    relay.throttle.admit(request.origin())?;
    Ok(encode(&relay.store.rooms_of(request.signer.to_vec()).await?))
}

pub(super) async fn log(
    State(relay): Relay,
    Path(room): Path<String>,
    Query(poll): Query<Poll>,
    request: Signed,
) -> Result<Bytes> {
    let (room, deadline) = (room.parse()?, poll.deadline());
    let listen = || relay.store.notifier().listen(Topic::of(room));
    let mut change = listen();
    let mut caller = Authorized::check(&relay, room, request.signer).await?;
    let pass = caller.pass_unless_member(&relay)?;
    while poll.from == caller.ledger.length
        && relay.wait_for(change, deadline.min(caller.expiry().unwrap_or(deadline))).await?
    {
        change = listen();
        caller = Authorized::check(&relay, room, request.signer).await?;
    }
    // The page ends at the ledger that admitted this door, so it never includes entries from after
    // the door's revocation.
    let Ledger { length, head, .. } = caller.ledger;
    let mut entries = Vec::new();
    if poll.from < length {
        entries = relay.store.entries(room, poll.from, length, PAGE_BYTES).await?;
    }
    if caller.must_read().is_err() {
        entries.iter_mut().for_each(|entry| entry.body.clear());
    }
    Ok(pass.reply(encode(&Page { entries, length, head })))
}

pub(super) async fn keys(
    State(relay): Relay,
    Path(room): Path<String>,
    request: Signed,
) -> Result<Bytes> {
    let caller = Authorized::check(&relay, room.parse()?, request.signer).await?;
    let pass = caller.pass_unless_member(&relay)?;
    caller.must_read()?;
    Ok(pass.reply(encode(&caller.ledger.keys_for(caller.door))))
}

pub(super) async fn append(
    State(relay): Relay,
    Path(room): Path<String>,
    request: Signed<MAX_APPEND_BYTES>,
) -> Result<Vec<u8>> {
    let room = room.parse()?;
    let mut caller = Authorized::check(&relay, room, request.signer).await?;
    let (entry, bundle): (Entry, _) = decode_first(&request.body)?;
    let enclosed = small_blobs(room, &unbundle(bundle)?, now());
    if !enclosed.is_empty() {
        caller.must_save()?;
    }
    if enclosed.iter().any(|blob| blob.inline.is_none()) {
        return Err(Error::refused("a blob that came with the entry is past a limit"));
    }
    let header = entry.peek()?;
    if (header.room, header.door) != (room, caller.door) {
        return Err(Error::refused("the entry is another room's or another door's"));
    }
    if header.class == Class::Erase && !enclosed.is_empty() {
        return Err(Error::refused("a blob came with an erasure"));
    }
    let named: HashSet<_> = header.blobs.iter().collect();
    if enclosed.iter().any(|blob| !named.contains(&blob.id)) {
        return Err(Error::refused("a blob came with an entry that does not name it"));
    }
    let revokes = caller.door == MEMBER && header.class.is_revocation();
    let _pass = if revokes { Pass::default() } else { caller.pass(&relay)? };
    // A full room must still be able to make space.
    let erases = caller.door == MEMBER && header.class == Class::Erase;
    let quota = if revokes || erases { u64::MAX } else { relay.limits.room_bytes };

    let change = (header.door, header.operation.0.to_vec());
    let mut ticket = (!revokes).then(|| relay.queues.join(room, change));
    if let Some(ticket) = &mut ticket
        && relay.unless_stopping(ticket.wait()).await?
    {
        caller = Authorized::check(&relay, room, request.signer).await?;
        if header.position < caller.ledger.length && ticket.should_stay(caller.ledger.length) {
            ticket.keep();
            return Err(Error::Queued);
        }
    }

    let shared = relay.clone();
    let write = async move {
        let outcome = try_append(&relay, caller.ledger, entry, header, enclosed, quota).await?;
        relay.metrics.count_append(outcome);
        match outcome {
            Append::Appended { .. } => relay.store.announce(Topic::of(room)).await,
            Append::Behind if revokes => relay.store.hold(room, now() + HOLD).await?,
            Append::Behind => ticket.iter_mut().for_each(Ticket::keep),
        }
        Ok(encode(&outcome))
    };
    shared.write(write).await
}

async fn try_append(
    relay: &Shared,
    mut ledger: Ledger,
    entry: Entry,
    header: Header,
    enclosed: Vec<NewBlob>,
    quota: u64,
) -> Result<Append> {
    let room = ledger.room;
    let operation = Operation { door: header.door, id: header.operation.0.to_vec() };
    if (header.position, header.previous) != (ledger.length, ledger.head) {
        let earlier = relay.store.position_of(room, operation).await?;
        return Ok(earlier.map_or(Append::Behind, |position| Append::Appended { position }));
    }
    check_entry(&entry, &header)?;
    let mut closes: Vec<_> = ledger.doors.values().map(|door| door.keys.signing).collect();
    let Header { position, door, class, blobs, .. } = ledger.admit(&entry)?;
    let (blobs, frees) = if class == Class::Erase { (vec![], blobs) } else { (blobs, vec![]) };
    closes.retain(|key| ledger.door_of(key).is_none());
    let (ledger, heeds_hold_at) = (encode(&ledger), (door != MEMBER).then(now));
    let entry = NewEntry {
        room,
        position,
        operation,
        entry,
        enclosed,
        blobs,
        frees,
        closes,
        ledger,
        quota,
        heeds_hold_at,
    };
    relay.store.append(entry).await
}

fn check_entry(entry: &Entry, header: &Header) -> Result<()> {
    if header.time.abs_diff(now()) > CLOCK_TOLERANCE as u64 {
        return Err(Error::ClockSkew);
    }
    Ok(entry.check_body()?)
}

/// An authorized caller, either the member or an open door, with the room's current ledger.
pub(super) struct Authorized {
    ledger: Ledger,
    door: DoorId,
    /// `None` for the member.
    terms: Option<Terms>,
}

impl Authorized {
    pub async fn check(relay: &Shared, room: RoomId, signer: Signer) -> Result<Self> {
        let stored = relay.store.ledger(room).await?.ok_or(Error::NoSuchRoom)?;
        let ledger: Ledger =
            decode(&stored).map_err(|_| Error::failed("a room's ledger is damaged"))?;
        let Some(door) = ledger.door_of(&signer) else {
            let was_closed = relay.store.was_closed(room, signer).await?;
            return Err(if was_closed { Error::DoorClosed } else { Error::NoSuchRoom });
        };
        if door != MEMBER && !ledger.is_open(door, now()) {
            return Err(Error::DoorExpired);
        }
        Ok(Self { terms: ledger.doors.get(&door).map(|door| door.terms), ledger, door })
    }

    pub fn must_save(&self) -> Result<()> {
        match self.terms.is_none_or(|terms| terms.permissions.add || terms.permissions.change) {
            true => Ok(()),
            false => Err(Error::refused("this door may not save files")),
        }
    }

    pub fn must_be_member(&self) -> Result<()> {
        (self.door == MEMBER)
            .then_some(())
            .ok_or_else(|| Error::refused("only the member may erase"))
    }

    pub fn must_read(&self) -> Result<()> {
        self.terms.is_none_or(|terms| terms.permissions.read).then_some(()).ok_or(Error::NotAReader)
    }

    /// The first moment at which the door is no longer live.
    fn expiry(&self) -> Option<Instant> {
        let left = self.terms?.until? + 1 - now();
        Instant::now().checked_add(Duration::from_millis(left.max(1) as u64))
    }

    pub fn pass(&self, relay: &Shared) -> Result<Pass> {
        relay.throttle.admit(Caller::Door(self.ledger.room, self.door))
    }

    /// The member is not rate-limited in the calls that lead up to a revocation.
    fn pass_unless_member(&self, relay: &Shared) -> Result<Pass> {
        if self.door == MEMBER { Ok(Pass::default()) } else { self.pass(relay) }
    }
}
