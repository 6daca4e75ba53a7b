//! Granting, listing, extending and revoking doors.

use jiff::ZonedDateTime;
use specsmith_mcp::{Context, Result};
use terebyte_relay::Error::SlotGone;
use terebyte_rooms::pairing::{Code, Introduction};
use terebyte_rooms::{Agent, DoorId, Draft, MEMBER, Permissions, Room, Terms};

use super::api::{self, Allowed, DoorState, ErrorCode};
use super::names::Names;
use super::open_room::OpenRoom;
use super::when;
use crate::pairing::admit_agent;
use crate::{Error, Replica, now};

/// If the caller cancels while the agent has yet to answer, no door is granted.
pub fn grant(open: &OpenRoom, input: &api::GrantInput, call: &Context) -> Result<api::DoorChange> {
    let failed = |why: &dyn ToString| ErrorCode::PairingFailed.error(why.to_string());
    let code: Code = input.code.parse().map_err(|why| failed(&why))?;
    let allows = |allowed| input.allow.contains(&allowed);
    let permissions = Permissions {
        read: allows(Allowed::Read) || allows(Allowed::Change),
        add: allows(Allowed::Add),
        change: allows(Allowed::Change),
        manage: false,
    };
    let until = when::parse(&input.until, &ZonedDateTime::now())?;
    let (terms, mut door) = (Terms { permissions, until, review: input.review }, MEMBER);
    let admitted = admit_agent(&open.replica, &code, |agent| {
        if !call.is_cancelled() {
            door = replace_door(&open.replica, agent, terms)?;
            if !call.is_cancelled() {
                return Ok(door);
            }
            open.replica.submit(|_| Ok::<_, Error>(Draft::Revoke { doors: vec![door] }))?;
        }
        Err(Error::PairingCancelled)
    });
    admitted.map_err(|error| match error {
        Error::Pairing(_) | Error::PairingAbandoned | Error::Relay(SlotGone) => failed(&error),
        error => error.into(),
    })?;
    report(open, door, |door| {
        let allowed: Vec<_> = door.allow.iter().map(|allowed| allowed.as_str()).collect();
        format!(
            "{} may {} {}.{}\nIts fingerprint is {}. Check that the agent shows the same.\n\
             Your own is {}.",
            door.name,
            allowed.join(", "),
            when::span(until),
            if door.review { " Its saves wait for your review." } else { "" },
            door.fingerprint,
            open.replica.identity.public().fingerprint()
        )
    })
}

fn replace_door(replica: &Replica, agent: &Introduction, terms: Terms) -> crate::Result<DoorId> {
    let older = replica.read(|room| Ok::<_, Error>(room.ledger().door_of(&agent.keys.signing)))?;
    if let Some(older) = older.filter(|door| *door != MEMBER) {
        replica.submit(|_| Ok::<_, Error>(Draft::Revoke { doors: vec![older] }))?;
    }
    let grant = Draft::Grant { name: agent.name.clone(), keys: agent.keys, terms };
    Ok(replica.submit(|_| Ok::<_, Error>(grant.clone()))?.position)
}

pub fn list(room: &Room, with_closed: bool) -> Result<api::DoorsOutput> {
    let agents = room.agents()?;
    let listed = agents.iter().filter(|agent| with_closed || agent.revoked.is_none());
    Ok(api::DoorsOutput { offline: None, doors: listed.map(describe).collect() })
}

pub fn extend(open: &OpenRoom, name: &str, until: &str) -> Result<api::DoorChange> {
    let (until, door) = (when::parse(until, &ZonedDateTime::now())?, unclosed(open, name)?);
    open.submit(|_| Ok(Draft::Extend { door, until }))?;
    report(open, door, |door| format!("{}'s door is open {}.", door.name, when::span(until)))
}

pub fn revoke(open: &OpenRoom, name: &str) -> Result<api::DoorChange> {
    let door = unclosed(open, name)?;
    open.submit(|_| Ok(Draft::Revoke { doors: vec![door] }))?;
    report(open, door, |door| {
        format!(
            "Closed {}'s door and changed the room's key. It keeps what it has read.",
            door.name
        )
    })
}

fn unclosed(open: &OpenRoom, name: &str) -> Result<DoorId> {
    open.read(|room| match Names::of(room)?.find(name)? {
        Agent { revoked: None, door, .. } => Ok(*door),
        Agent { name, .. } => Err(ErrorCode::AgentNotFound
            .error(format!("{name}'s door is already closed. To let it in, pair it again."))),
    })
}

fn report(
    open: &OpenRoom,
    door: DoorId,
    message: impl FnOnce(&api::Door) -> String,
) -> Result<api::DoorChange> {
    let door = open.read(|room| Ok(describe(Names::of(room)?.find(&door.to_string())?)))?;
    Ok(api::DoorChange { message: message(&door), door })
}

fn describe(agent: &Agent) -> api::Door {
    let Terms { permissions: may, until, review } = agent.terms;
    let allowed =
        [(may.read, Allowed::Read), (may.add, Allowed::Add), (may.change, Allowed::Change)];
    api::Door {
        door: agent.door,
        name: agent.name.clone(),
        fingerprint: agent.keys.fingerprint(),
        allow: allowed.into_iter().filter_map(|(has, allowed)| has.then_some(allowed)).collect(),
        review,
        until: until.map(when::show),
        state: state(agent),
    }
}

pub fn state(agent: &Agent) -> DoorState {
    match agent.revoked {
        Some(_) => DoorState::Closed,
        None if agent.terms.is_live(now()) => DoorState::Open,
        None => DoorState::Expired,
    }
}
