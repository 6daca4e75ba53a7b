//! Builds and signs the entry for a change that an author wants to make.

use crate::epoch::EpochSecret;
use crate::error::ensure;
use crate::ids::encode;
use crate::label::Label;
use crate::rules::{Judge, check_name};
use crate::seal::{padded, seal_to};
use crate::{
    Action, BlobId, Class, Door, DoorId, Entry, Fault, Hash, Header, Identity, MEMBER, Need,
    OperationId, PROTOCOL, PublicKeys, Refusal, Result, Room, RoomId, Rotation, Terms, Time, Wrap,
};

/// What an author wants to do. Only the member may use the variants other than `Act`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Draft {
    /// An act in the room.
    Act(Action),
    /// Gives an agent a door. If the agent already has one, that must be revoked first.
    Grant { name: String, keys: PublicKeys, terms: Terms },
    /// A new expiry for a door, even one that has expired.
    Extend { door: DoorId, until: Option<Time> },
    /// Closes these doors and rotates the room's key. If `doors` is empty, it only rotates the key.
    Revoke { doors: Vec<DoorId> },
    /// Raises an older room to [`PROTOCOL`].
    Upgrade,
    /// Tells the relay to delete these blobs. None of them may be in [`Room::blobs_in_use`].
    Free { blobs: Vec<BlobId> },
}

/// A new room's id and first entry.
pub fn create_room(member: &Identity, name: &str, time: Time) -> Result<(RoomId, Entry)> {
    first_entry(member, name, time, PROTOCOL).map(|entry| (entry.hash(), entry))
}

pub(crate) fn first_entry(
    member: &Identity,
    name: &str,
    time: Time,
    version: u16,
) -> Result<Entry> {
    check_name(name)?;
    let (secret, epoch) = EpochSecret::generate(None);
    let rotation = Rotation { epoch, wraps: vec![(MEMBER, wrap(&secret, &member.public())?)] };
    let fields = encode(&Header {
        version,
        room: Hash::default(),
        position: 0,
        previous: Hash::default(),
        door: MEMBER,
        epoch: 0,
        class: Class::Create { member: member.public(), rotation },
        time,
        operation: OperationId::generate(),
        blobs: Vec::new(),
    });
    let body = secret.body_key().seal(&padded_body(&Action::Name(name.to_owned())), &fields);
    Ok(Entry::sign(member, fields, body))
}

impl Room<'_> {
    /// Builds the entry that applies `draft` at the head of the log. It fails if readers would not
    /// accept that entry.
    ///
    /// If another entry takes that position first, replay it and compose again. If the epoch has
    /// changed too, encrypt the files again, because a revoked door could decrypt the entry that
    /// lost the race.
    pub fn compose(
        &self,
        identity: &Identity,
        door: DoorId,
        draft: &Draft,
        operation: OperationId,
        time: Time,
    ) -> Result<Entry> {
        let terms = self.terms_of(door, time)?;
        ensure(
            terms.is_none() || matches!(draft, Draft::Act(_)),
            Refusal::NotAllowed(Need::Member),
        )?;
        let (class, action) = match draft {
            Draft::Act(action) => (self.class_of(action, terms)?, Some(action.clone())),
            Draft::Grant { name, keys, terms } => {
                check_name(name)?;
                let wrap = self.wrap_if_reader(keys, terms)?;
                (
                    Class::Grant(Door { keys: *keys, terms: *terms, wrap }),
                    Some(Action::Name(name.clone())),
                )
            }
            Draft::Extend { door, until } => {
                let extended = self.door(*door)?;
                let wrap = self.wrap_if_reader(&extended.keys, &extended.terms)?;
                (Class::Extend { door: *door, until: *until, wrap }, None)
            }
            Draft::Revoke { doors } => (
                Class::Revoke { doors: doors.clone(), rotation: self.rotation(doors, time)? },
                None,
            ),
            Draft::Upgrade => {
                ensure(self.ledger.rules < PROTOCOL, Refusal::AlreadyUpgraded)?;
                (Class::Rules(PROTOCOL), None)
            }
            Draft::Free { .. } => (Class::Erase, None),
        };
        let mut header = self.next_header(door, class, action.as_ref(), operation, time);
        if let Draft::Free { blobs } = draft {
            header.blobs.clone_from(blobs);
        }
        Judge { store: &mut self.store.fresh(), header: &header, terms }.judge(action.as_ref())?;

        let entry = self.sign(identity, &header, action.as_ref())?;
        entry.check_body()?;
        match self.ledger.clone().admit(&entry) {
            Err(Fault::BadGrant(reason)) => Err(Refusal::Invalid(reason).into()),
            admitted => Ok(admitted.map(|_| entry)?),
        }
    }

    /// Checks whether the rules would allow `action` at the head of the log, without the cost of
    /// signing an entry.
    pub fn dry_run(&self, door: DoorId, action: &Action, time: Time) -> Result<()> {
        let terms = self.terms_of(door, time)?;
        let class = self.class_of(action, terms)?;
        let header = self.next_header(door, class, Some(action), OperationId::generate(), time);
        Judge { store: &mut self.store.fresh(), header: &header, terms }.judge(Some(action))?;
        Ok(())
    }

    pub(crate) fn next_header(
        &self,
        door: DoorId,
        class: Class,
        action: Option<&Action>,
        operation: OperationId,
        time: Time,
    ) -> Header {
        let ledger = &self.ledger;
        let (room, position, previous, epoch) =
            (ledger.room, ledger.length, ledger.head, ledger.epoch());
        let blobs = action.map(Action::blobs).unwrap_or_default();
        Header {
            version: ledger.version_of(&class),
            room,
            position,
            previous,
            door,
            epoch,
            class,
            time,
            operation,
            blobs,
        }
    }

    pub(crate) fn sign(
        &self,
        identity: &Identity,
        header: &Header,
        action: Option<&Action>,
    ) -> Result<Entry> {
        let fields = encode(header);
        let is_blind =
            self.ledger.doors.get(&header.door).is_some_and(|door| !door.terms.permissions.read);
        let body = match (action.map(padded_body), self.ledger.epochs.last()) {
            (None, _) => Vec::new(),
            (Some(body), Some(epoch)) if is_blind => {
                seal_to(&epoch.public, Label::BlindBody, &body, &fields).ok_or(Fault::MissingKey)?
            }
            (Some(body), _) => self.secret()?.body_key().seal(&body, &fields),
        };
        Ok(Entry::sign(identity, fields, body))
    }

    /// The terms of an open door, or `None` for the member.
    fn terms_of(&self, door: DoorId, time: Time) -> Result<Option<Terms>, Refusal> {
        if door == MEMBER {
            return Ok(None);
        }
        let Door { terms, .. } = self.ledger.doors.get(&door).ok_or(Refusal::DoorClosed)?;
        ensure(self.ledger.is_open(door, time), Refusal::DoorExpired)?;
        Ok(Some(*terms))
    }

    fn class_of(&self, action: &Action, terms: Option<Terms>) -> Result<Class> {
        let Some(Terms { permissions, .. }) = terms else {
            let erases = matches!(action, Action::Erase { .. });
            return Ok(if erases { Class::Erase } else { Class::Member });
        };
        let need = match action {
            Action::Save { files, .. }
                if files.len() == 1 && self.file(&files[0].path)?.is_none() =>
            {
                Need::Add
            }
            other => other.need(),
        };
        ensure(permissions.meet(need), Refusal::NotAllowed(need))?;
        Ok(match need {
            Need::Read => Class::Note,
            Need::Add => Class::Add,
            Need::Change => Class::Change,
            Need::Member => Class::Member,
        })
    }

    fn rotation(&self, closed: &[DoorId], time: Time) -> Result<Rotation> {
        closed.iter().try_for_each(|door| self.door(*door).map(drop))?;
        let (secret, epoch) = EpochSecret::generate(Some(&self.secret()?));
        let mut wraps = vec![(MEMBER, wrap(&secret, &self.ledger.member)?)];
        for (id, door) in &self.ledger.doors {
            if door.wrap.is_some() && door.terms.is_live(time) && !closed.contains(id) {
                wraps.push((*id, wrap(&secret, &door.keys)?));
            }
        }
        Ok(Rotation { epoch, wraps })
    }

    fn wrap_if_reader(&self, keys: &PublicKeys, terms: &Terms) -> Result<Option<Wrap>> {
        terms.permissions.read.then(|| wrap(&self.secret()?, keys)).transpose()
    }

    fn door(&self, id: DoorId) -> Result<&Door, Refusal> {
        self.ledger.doors.get(&id).ok_or(Refusal::NoSuchDoor(id))
    }

    fn secret(&self) -> Result<EpochSecret> {
        self.store.secret(&self.ledger, self.ledger.epoch())
    }
}

fn wrap(secret: &EpochSecret, reader: &PublicKeys) -> Result<Wrap> {
    Ok(secret.wrap_for(reader).ok_or(Refusal::Invalid("the agent's key is not usable"))?)
}

fn padded_body(action: &Action) -> Vec<u8> {
    let mut body = encode(action);
    body.resize(padded(body.len() as u64) as usize, 0);
    body
}
