//! Validates entry headers. The relay and every reader run the same checks.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::label::Label;
use crate::signatures::verify;
use crate::{
    Class, Door, DoorId, Entry, Epoch, Fault, Hash, Header, KeyBundle, LATEST_TIME, MEMBER, Need,
    PROTOCOL, PublicKeys, RoomId, Rotation, Time, Verified, Wrap,
};

/// The maximum number of doors that a room may have open or expired at once.
pub const MAX_DOORS: usize = 256;

/// The state of a room that follows from its headers alone. A client accepts only entries that
/// extend its ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// The room.
    pub room: RoomId,
    /// How many entries it has, and so the next one's position.
    pub length: u64,
    /// The last entry's hash.
    pub head: Hash,
    /// The member's keys.
    pub member: PublicKeys,
    /// The doors that have not been revoked.
    pub doors: BTreeMap<DoorId, Door>,
    /// Every epoch, oldest first. Never empty.
    pub epochs: Vec<Epoch>,
    /// The room's version of the protocol.
    pub rules: u16,
    member_wrap: Wrap,
    /// The doors that had expired at a key rotation. Their entries are refused, whatever time those
    /// claim.
    lapsed: BTreeSet<DoorId>,
}

impl Ledger {
    /// Checks a room's first entry.
    pub fn begin(entry: &Entry) -> Result<Self, Fault> {
        let header = entry.peek()?;
        ensure(header.position == 0, Fault::WrongPosition { expected: 0, found: header.position })?;
        let Class::Create { member, rotation } = &header.class else {
            return Err(Fault::NotAllowed);
        };
        check_signature(entry, member)?;
        let blank = (Hash::default(), Hash::default(), MEMBER, 0);
        ensure(
            (header.room, header.previous, header.door, header.epoch) == blank,
            Fault::Malformed,
        )?;
        check_time(Some(header.time))?;
        let (room, member, doors) = (entry.hash(), *member, BTreeMap::new());
        let mut ledger = Self {
            room,
            length: 1,
            head: room,
            member,
            doors,
            epochs: vec![],
            rules: header.version,
            member_wrap: vec![],
            lapsed: BTreeSet::new(),
        };
        ledger.rotate(&[], rotation, header.time)?;
        Ok(ledger)
    }

    /// Validates the next entry's header and applies it. After an error, the ledger is unchanged.
    pub fn admit(&mut self, entry: &Entry) -> Result<Header, Fault> {
        self.admit_verified(entry, &Verified::default())
    }

    /// Like [`admit`](Self::admit), but skips the signature check if the entry is in `verified`.
    pub(crate) fn admit_verified(
        &mut self,
        entry: &Entry,
        verified: &Verified,
    ) -> Result<Header, Fault> {
        let (header, hash) = (read_header(entry, &self.member)?, entry.hash());
        let check_author = |author: &PublicKeys| match verified.has(hash, author) {
            true => Ok(()),
            false => check_signature(entry, author),
        };
        let (expected, found) = (self.length, header.position);
        ensure(found == 0 || header.room == self.room, Fault::WrongRoom)?;
        ensure(found == expected, Fault::WrongPosition { expected, found })?;
        ensure(header.previous == self.head, Fault::BrokenChain)?;
        check_time(Some(header.time))?;
        if header.door == MEMBER {
            check_author(&self.member)?;
            ensure(header.class.need() == Need::Member, Fault::NotAllowed)?;
        } else {
            let door = self.doors.get(&header.door).ok_or(Fault::NoSuchDoor)?;
            check_author(&door.keys)?;
            ensure(self.is_open(header.door, header.time), Fault::DoorExpired)?;
            ensure(door.terms.permissions.meet(header.class.need()), Fault::NotAllowed)?;
        }
        ensure(header.epoch == self.epoch(), Fault::WrongEpoch)?;
        ensure(header.version == self.version_of(&header.class), Fault::WrongVersion)?;
        self.apply(&header)?;
        (self.length, self.head) = (self.length + 1, hash);
        Ok(header)
    }

    /// The version that the next header must have, if it is of this class.
    pub(crate) fn version_of(&self, class: &Class) -> u16 {
        match class {
            Class::Rules(raised) => PROTOCOL.min(*raised),
            _ => self.rules,
        }
    }

    /// The current epoch's number.
    pub fn epoch(&self) -> u32 {
        self.epochs.len().saturating_sub(1) as u32
    }

    /// The door that this signing key holds, or [`MEMBER`]. It may have expired.
    pub fn door_of(&self, signing: &[u8; 32]) -> Option<DoorId> {
        let agent = || self.doors.iter().find(|(_, door)| door.keys.signing == *signing);
        if self.member.signing == *signing { Some(MEMBER) } else { agent().map(|(id, _)| *id) }
    }

    /// What this door needs to read the room from its start.
    pub fn keys_for(&self, door: DoorId) -> KeyBundle {
        let wrap = match door {
            MEMBER => Some(self.member_wrap.clone()),
            _ => self.doors.get(&door).and_then(|door| door.wrap.clone()),
        };
        KeyBundle { wrap, epochs: self.epochs.clone() }
    }

    /// Whether an agent's door is neither revoked nor expired at `time`.
    pub fn is_open(&self, door: DoorId, time: Time) -> bool {
        !self.lapsed.contains(&door)
            && self.doors.get(&door).is_some_and(|door| door.terms.is_live(time))
    }

    /// Whether a door has expired since the last key rotation. To rotate, submit a `Draft::Revoke`
    /// with no doors.
    pub fn needs_rotation(&self, now: Time) -> bool {
        self.doors.iter().any(|(id, door)| !door.terms.is_live(now) && !self.lapsed.contains(id))
    }

    fn apply(&mut self, header: &Header) -> Result<(), Fault> {
        match &header.class {
            Class::Create { .. } => return Err(Fault::NotAllowed),
            Class::Grant(door) => {
                self.check_grant(door)?;
                self.doors.insert(header.position, door.clone());
            }
            Class::Extend { door: id, until, wrap } => {
                let door = self.doors.get_mut(id).ok_or(Fault::BadGrant("no such door"))?;
                check_time(*until)?;
                check_wrap(wrap, door)?;
                (door.terms.until, door.wrap) = (*until, wrap.clone());
                self.lapsed.remove(id);
            }
            Class::Revoke { doors, rotation } => self.rotate(doors, rotation, header.time)?,
            Class::Rules(version) => {
                ensure(*version > self.rules, Fault::NotAllowed)?;
                self.rules = *version;
            }
            Class::Erase => ensure(header.version >= 2, Fault::WrongVersion)?,
            Class::Member | Class::Add | Class::Change | Class::Note => {}
        }
        Ok(())
    }

    fn check_grant(&self, door: &Door) -> Result<(), Fault> {
        let allowed = door.terms.permissions;
        ensure(!allowed.manage, Fault::BadGrant("no door can be given \"manage\""))?;
        ensure(allowed.read || !allowed.change, Fault::BadGrant("change needs read"))?;
        ensure(allowed.read || allowed.add, Fault::BadGrant("the door allows nothing"))?;
        ensure(self.door_of(&door.keys.signing).is_none(), Fault::BadGrant("that key has a door"))?;
        ensure(
            self.doors.len() < MAX_DOORS,
            Fault::BadGrant("the room has 256 doors; revoke one"),
        )?;
        check_time(door.terms.until)?;
        check_wrap(&door.wrap, door)
    }

    fn rotate(&mut self, closed: &[DoorId], rotation: &Rotation, time: Time) -> Result<(), Fault> {
        ensure(
            closed.iter().all(|id| self.doors.contains_key(id)),
            Fault::BadGrant("no such door"),
        )?;
        let mut wraps: BTreeMap<_, _> = rotation.wraps.iter().cloned().collect();
        let member_wrap = wraps.remove(&MEMBER).ok_or(Fault::BadGrant("the member gets no key"))?;
        let may_read = |id| {
            !closed.contains(id)
                && self.doors.get(id).is_some_and(|door| door.terms.permissions.read)
        };
        ensure(
            wraps.keys().all(may_read),
            Fault::BadGrant("a key goes to a door that may not read"),
        )?;

        self.doors.retain(|id, _| !closed.contains(id));
        self.doors.iter_mut().for_each(|(id, door)| door.wrap = wraps.remove(id));
        let has_lapsed = |(id, door): &(&DoorId, &Door)| match door.terms.permissions.read {
            true => door.wrap.is_none(),
            false => !self.is_open(**id, time),
        };
        self.lapsed = self.doors.iter().filter(has_lapsed).map(|(id, _)| *id).collect();
        self.member_wrap = member_wrap;
        self.epochs.push(rotation.epoch.clone());
        Ok(())
    }
}

/// Parses a header. A relay could write any protocol version into one, so this reports that an
/// upgrade is needed only if the member signed the header.
pub(crate) fn read_header(entry: &Entry, member: &PublicKeys) -> Result<Header, Fault> {
    match entry.peek() {
        Err(newer @ Fault::UpgradeNeeded(_)) => check_signature(entry, member).and(Err(newer)),
        outcome => outcome,
    }
}

fn check_signature(entry: &Entry, author: &PublicKeys) -> Result<(), Fault> {
    let parts = entry.parts()?;
    verify(&author.signing, Label::EntrySignature, parts.signed, parts.signature)
}

fn check_time(time: Option<Time>) -> Result<(), Fault> {
    ensure(time.is_none_or(|time| (0..=LATEST_TIME).contains(&time)), Fault::Malformed)
}

fn check_wrap(wrap: &Option<Wrap>, door: &Door) -> Result<(), Fault> {
    ensure(
        wrap.is_some() == door.terms.permissions.read,
        Fault::BadGrant("only readers get the key"),
    )
}
