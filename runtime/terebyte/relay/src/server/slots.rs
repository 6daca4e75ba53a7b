//! The pairing mailbox: a short exchange between the agent that opened a slot and one member.

use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use terebyte_rooms::pairing::Code;
use terebyte_rooms::{Time, decode, encode};

use super::request::{Signed, Signer};
use super::routes::{Poll, Relay, Shared};
use crate::store::{NewSlot, Topic};
use crate::wire::{MAX_MESSAGE_BYTES, now};
use crate::{Error, Result};

const LIFETIME: Time = 10 * 60 * 1000;
const MAX_STEPS: usize = 8;

#[derive(Serialize, Deserialize)]
struct Slot {
    opener: Signer,
    answerer: Option<Signer>,
    messages: Vec<Vec<u8>>,
    is_open: bool,
}

pub(super) async fn open(
    State(relay): Relay,
    Path(name): Path<String>,
    request: Signed,
) -> Result<()> {
    relay.throttle.admit(request.origin())?;
    if !Code::is_slot(&name) {
        return Err(Error::refused("a slot is the first three characters of a code"));
    }
    if let Some((_, slot)) = load(&relay, &name).await?
        && slot.opener == request.signer
    {
        // This is a retry, or a replayed request that must not make a used code valid again.
        let is_new = slot.is_open && slot.messages.is_empty();
        return if is_new { Ok(()) } else { Err(Error::SlotTaken) };
    }
    let slot = Slot { opener: request.signer, answerer: None, messages: Vec::new(), is_open: true };
    let (now, address, state) = (now(), request.address, encode(&slot));
    let slot = NewSlot { name, address, state, now, expires: now + LIFETIME };
    relay.store.open_slot(slot, relay.limits.slots_per_address).await
}

pub(super) async fn post(
    State(relay): Relay,
    Path((name, step)): Path<(String, usize)>,
    request: Signed<MAX_MESSAGE_BYTES>,
) -> Result<()> {
    relay.throttle.admit(request.origin())?;
    let signer = request.signer;
    change(&relay, name, signer, |slot| {
        if (signer == slot.opener) != (step % 2 == 0) {
            return Err(Error::refused("that step is the other side's"));
        }
        match slot.messages.get(step) {
            Some(posted) if *posted == request.body => return Ok(()),
            None if slot.is_open => {}
            _ => return Err(Error::SlotGone),
        }
        if step != slot.messages.len() || step >= MAX_STEPS {
            return Err(Error::refused("a pairing has up to eight steps, in order"));
        }
        if signer != slot.opener {
            slot.answerer = Some(signer);
        }
        slot.messages.push(request.body.to_vec());
        Ok(())
    })
    .await
}

pub(super) async fn fetch(
    State(relay): Relay,
    Path((name, step)): Path<(String, usize)>,
    Query(poll): Query<Poll>,
    request: Signed,
) -> Result<Vec<u8>> {
    let _pass = relay.throttle.admit(request.origin())?;
    let deadline = poll.deadline();
    loop {
        let change = relay.store.notifier().listen(Topic::of(&name));
        let (_, slot) = load_for(&relay, &name, request.signer).await?;
        let message = slot.messages.get(step);
        if message.is_none() && !slot.is_open {
            return Err(Error::SlotGone);
        }
        if message.is_some() || !relay.wait_for(change, deadline).await? {
            return Ok(encode(&message));
        }
    }
}

pub(super) async fn close(
    State(relay): Relay,
    Path(name): Path<String>,
    request: Signed,
) -> Result<()> {
    relay.throttle.admit(request.origin())?;
    let closed = change(&relay, name, request.signer, |slot| {
        slot.is_open &= !slot.has_party(request.signer);
        Ok(())
    });
    match closed.await {
        Err(Error::SlotGone) => Ok(()),
        outcome => outcome,
    }
}

impl Slot {
    fn has_party(&self, signer: Signer) -> bool {
        signer == self.opener || Some(signer) == self.answerer
    }
}

async fn change(
    relay: &Shared,
    name: String,
    signer: Signer,
    edit: impl Fn(&mut Slot) -> Result<()>,
) -> Result<()> {
    loop {
        let (old, mut slot) = load_for(relay, &name, signer).await?;
        edit(&mut slot)?;
        if relay.store.swap_slot(name.clone(), old, encode(&slot), slot.is_open).await? {
            relay.store.announce(Topic::of(name)).await;
            return Ok(());
        }
    }
}

/// Loads a slot for one of its two parties, or for any member if nobody has answered yet.
async fn load_for(relay: &Shared, name: &str, signer: Signer) -> Result<(Vec<u8>, Slot)> {
    let found = load(relay, name).await?;
    if found.as_ref().is_some_and(|(_, slot)| slot.has_party(signer)) {
        return found.ok_or(Error::SlotGone);
    }
    if relay.store.rooms_of(signer.to_vec()).await?.is_empty() {
        return Err(if found.is_some() { Error::NotAMember } else { Error::SlotGone });
    }
    found.filter(|(_, slot)| slot.is_open && slot.answerer.is_none()).ok_or(Error::SlotGone)
}

async fn load(relay: &Shared, name: &str) -> Result<Option<(Vec<u8>, Slot)>> {
    let Some(state) = relay.store.slot(name.to_owned(), now()).await? else { return Ok(None) };
    let slot = decode(&state).map_err(|_| Error::failed("a pairing slot is damaged"))?;
    Ok(Some((state, slot)))
}
