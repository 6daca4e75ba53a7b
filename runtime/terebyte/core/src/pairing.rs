//! Both sides of pairing, over a mailbox slot on the relay. A side that fails closes the slot,
//! which invalidates the code and tells the other side.

use std::time::{Duration, Instant};

use terebyte_relay::Error::{SlotGone, SlotTaken};
use terebyte_rooms::pairing::{Code, Introduction, Invitation, Offer, PairingError, answer};
use terebyte_rooms::{DoorId, Identity, Refusal, check_name};

use crate::{Access, Error, Relay, Replica, Result};

const OFFER: u8 = 0;
const ANSWER: u8 = 1;
const INTRODUCTION: u8 = 2;
const INVITATION: u8 = 3;

const CODE_LIFETIME: Duration = Duration::from_secs(10 * 60);
/// How long to wait for a message that the other program sends without a person's input.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// The member's grant may have to wait for other writers.
const GRANT_TIMEOUT: Duration = Duration::from_secs(150);
const MAX_SLOTS_TRIED: usize = 16;

/// The door that an agent was given.
#[derive(Clone, Debug)]
pub struct Paired {
    pub access: Access,
    pub invitation: Invitation,
}

/// The agent's side: generates a code, passes it to `show`, and allows the member one attempt at
/// it.
pub fn wait_for_member(
    relay: &Relay,
    identity: &Identity,
    name: &str,
    show: impl FnOnce(&Code),
) -> Result<Paired> {
    check_name(name)?;
    let code = open_slot(relay, identity)?;
    let slot = Slot { relay, identity, name: code.slot() };
    let (offer, message) = Offer::new(&code);
    slot.post(OFFER, &message)?;
    show(&code);

    let channel = offer.accept(&slot.fetch(ANSWER, CODE_LIFETIME)?.ok_or(Error::CodeExpired)?)?;
    slot.post(INTRODUCTION, &channel.seal_introduction(name, identity))?;
    let message = slot.fetch(INVITATION, GRANT_TIMEOUT)?.ok_or(Error::PairingAbandoned)?;
    let invitation = channel.open_invitation(&message)?;
    check_name(&invitation.room_name)?;
    Ok(Paired { access: Access::of_agent(&invitation, relay.address().clone()), invitation })
}

/// The member's side: proves that it knows the code, calls `grant` to give the agent its door, and
/// sends the agent the invitation.
pub fn admit_agent<E: From<Error>>(
    replica: &Replica,
    code: &Code,
    grant: impl FnOnce(&Introduction) -> Result<DoorId, E>,
) -> Result<Introduction, E> {
    // Sync first, so that a room that cannot be changed fails before the code is used up.
    replica.sync()?;
    let slot = Slot { relay: &replica.relay, identity: &replica.identity, name: code.slot() };
    let offer = slot.fetch(OFFER, REPLY_TIMEOUT)?.ok_or(Error::Relay(SlotGone))?;
    let (channel, message) = answer(code, &offer).map_err(Error::from)?;
    slot.post(ANSWER, &message)?;

    let message = slot.fetch_if_open(INTRODUCTION, REPLY_TIMEOUT).map_err(|error| match error {
        // The agent closes the slot if the answer was made with a different code.
        Error::Relay(SlotGone) => PairingError::Mismatch.into(),
        error => error,
    })?;
    let message = message.ok_or(Error::PairingAbandoned)?;
    let introduction = channel.open_introduction(&message).map_err(Error::from)?;
    check_name(&introduction.name).map_err(Error::from)?;

    let door = grant(&introduction)?;
    invitation(replica, door)
        .and_then(|invitation| slot.post(INVITATION, &channel.seal_invitation(&invitation)))
        .map_err(|cause| Error::InvitationLost(Box::new(cause)))?;
    Ok(introduction)
}

fn invitation(replica: &Replica, door: DoorId) -> Result<Invitation> {
    let head = replica.hash_at(door)?.ok_or(Refusal::NoSuchDoor(door))?;
    replica.read(|room| {
        let ledger = room.ledger();
        let terms = ledger.doors.get(&door).ok_or(Refusal::NoSuchDoor(door))?.terms;
        let room_name = room.name()?.unwrap_or_default();
        Ok(Invitation { room: ledger.room, room_name, member: ledger.member, door, head, terms })
    })
}

fn open_slot(relay: &Relay, identity: &Identity) -> Result<Code> {
    for code in std::iter::repeat_with(Code::generate).take(MAX_SLOTS_TRIED) {
        match relay.call(|relay| relay.open_slot(identity, code.slot())) {
            Err(Error::Relay(SlotTaken)) => {}
            opened => return opened.map(|()| code),
        }
    }
    Err(SlotTaken.into())
}

/// A mailbox, closed on drop.
struct Slot<'a> {
    relay: &'a Relay,
    identity: &'a Identity,
    name: &'a str,
}

impl Slot<'_> {
    fn post(&self, step: u8, message: &[u8]) -> Result<()> {
        self.relay.call(|relay| relay.post(self.identity, self.name, step, message))
    }

    /// Returns `None` if the slot closes or the time runs out first.
    fn fetch(&self, step: u8, timeout: Duration) -> Result<Option<Vec<u8>>> {
        match self.fetch_if_open(step, timeout) {
            Err(Error::Relay(SlotGone)) => Ok(None),
            outcome => outcome,
        }
    }

    fn fetch_if_open(&self, step: u8, timeout: Duration) -> Result<Option<Vec<u8>>> {
        let began = Instant::now();
        while let Some(wait) = timeout.checked_sub(began.elapsed()) {
            match self.relay.call(|relay| relay.fetch(self.identity, self.name, step, wait))? {
                // Avoid a busy loop if the relay answers at once instead of holding the long poll.
                None => std::thread::sleep(Duration::from_millis(200)),
                message => return Ok(message),
            }
        }
        Ok(None)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        // The slot expires by itself, and this side takes no second attempt in any case.
        let _ = self.relay.call(|relay| relay.close_slot(self.identity, self.name));
    }
}
