//! From entries to state.

use crate::epoch::EpochSecret;
use crate::error::ensure;
use crate::ledger::read_header;
use crate::rules::Judge;
use crate::tables::{Store, Table};
use crate::{
    Action, Class, Entry, Error, Event, EventKind, Fault, Header, Identity, KeyBundle, Ledger,
    PROTOCOL, PublicKeys, Refusal, Result, RoomId, Tables, Terms, Verified,
};

/// Who replays, and what it knew of the room beforehand.
pub struct Reader<'a> {
    /// The member or an agent.
    pub identity: &'a Identity,
    /// The room's id.
    pub room: RoomId,
    /// The member's keys: its own, or those that pairing pinned.
    pub member: PublicKeys,
    /// False for an add-only door, which follows only the headers.
    pub reads_bodies: bool,
}

/// Applies the entries that follow those already in `tables`, and says whether any of them
/// erased versions.
///
/// Every reader reaches the same state from the same entries. After an error, roll `tables` back.
/// After [`Fault::MissingKey`], call [`learn_keys`] and try again.
pub fn replay(tables: &mut dyn Tables, reader: &Reader<'_>, entries: &[Entry]) -> Result<bool> {
    replay_verified(tables, reader, entries, &Verified::default())
}

/// Like [`replay`], for entries some of whose signatures have been verified already.
pub fn replay_verified(
    tables: &mut dyn Tables,
    reader: &Reader<'_>,
    entries: &[Entry],
    verified: &Verified,
) -> Result<bool> {
    let mut has_erased = false;
    let mut pin: Option<Ledger> = Store::new(tables).get(Table::Ledger.key())?;
    for entry in entries {
        let (ledger, header) = match &mut pin {
            Some(ledger) => {
                ledger.admit_verified(entry, verified).map(|header| (ledger, header))?
            }
            none => (none.insert(begin(entry, reader)?), entry.peek()?),
        };
        ensure(ledger.rules <= PROTOCOL, Fault::UpgradeNeeded(ledger.rules))?;
        let operation = Table::Operation.at(header.door).bytes(header.operation.0);
        let is_repeat = Store::new(tables).get::<u64>(operation.clone())?.is_some();
        if reader.reads_bodies {
            entry.check_body()?;
            keep_new_secret(tables, reader.identity, ledger, &header)?;
            let (store, kind) = apply(Store::new(tables), ledger, &header, entry, is_repeat)?;
            store.into_changes().write_to(tables)?;
            has_erased |= matches!(kind, EventKind::Erased { .. });
        }
        if !is_repeat {
            put(tables, |store| store.put(operation, &header.position))?;
        }
    }
    if let Some(ledger) = pin.filter(|_| !entries.is_empty()) {
        put(tables, |store| store.put(Table::Ledger.key(), &ledger))?;
    }
    Ok(has_erased)
}

/// Keeps the epoch secrets that `bundle` gives to `identity`. A false one is never used.
pub fn learn_keys(tables: &mut dyn Tables, identity: &Identity, bundle: &KeyBundle) -> Result<()> {
    let mut next = bundle.wrap.as_ref().and_then(|wrap| EpochSecret::unwrap(wrap, identity));
    for epoch in bundle.epochs.iter().rev() {
        let secret =
            next.filter(|secret| secret.public() == epoch.public).ok_or(Fault::MissingKey)?;
        put(tables, |store| store.put(Table::Secret.key().bytes(epoch.public), &secret))?;
        next = secret.previous(epoch);
    }
    Ok(())
}

fn begin(entry: &Entry, reader: &Reader<'_>) -> Result<Ledger, Fault> {
    read_header(entry, &reader.member)?;
    let ledger = Ledger::begin(entry)?;
    ensure(ledger.room == reader.room, Fault::WrongRoom)?;
    ensure(ledger.member == reader.member, Fault::WrongMember)?;
    Ok(ledger)
}

fn keep_new_secret(
    tables: &mut dyn Tables,
    identity: &Identity,
    ledger: &Ledger,
    header: &Header,
) -> Result<()> {
    let (Class::Create { rotation, .. } | Class::Revoke { rotation, .. }) = &header.class else {
        return Ok(());
    };
    let door = ledger.door_of(&identity.public().signing);
    match rotation.wraps.iter().find(|(reader, _)| Some(*reader) == door) {
        Some((_, wrap)) => {
            let bundle =
                KeyBundle { wrap: Some(wrap.clone()), epochs: vec![rotation.epoch.clone()] };
            learn_keys(tables, identity, &bundle)
        }
        None => Ok(()),
    }
}

/// Judges an entry whose header has passed, and records its event.
fn apply<'t>(
    mut store: Store<'t>,
    ledger: &Ledger,
    header: &Header,
    entry: &Entry,
    is_repeat: bool,
) -> Result<(Store<'t>, EventKind)> {
    let terms = ledger.doors.get(&header.door).map(|door| door.terms);
    let action = open_body(&store, ledger, header, terms, entry)?;
    let judged = match header.class {
        Class::Member | Class::Add | Class::Change | Class::Note if is_repeat => {
            Err(Refusal::Invalid("it repeats an earlier entry").into())
        }
        _ => Judge { store: &mut store, header, terms }.judge(action.as_ref()),
    };
    let kind = match judged {
        Err(Error::Refused(refusal)) => {
            store = store.fresh();
            EventKind::Void { reason: refusal.to_string() }
        }
        other => other?,
    };

    let (position, author) = (header.position, header.door);
    store.put(Table::Activity.at(author).number(position), &position);
    if let EventKind::Approved { proposer, .. } | EventKind::Rejected { proposer, .. } = kind {
        store.put(Table::Activity.at(proposer).number(position), &position);
    }
    if kind.is_on_board() {
        store.put(Table::Board.at(position), &position);
    }
    let event = Event { position, author, time: header.time, kind };
    store.put(Table::Event.at(position), &event);
    Ok((store, event.kind))
}

/// `None` if the author sealed nothing, or nonsense.
fn open_body(
    store: &Store<'_>,
    ledger: &Ledger,
    header: &Header,
    terms: Option<Terms>,
    entry: &Entry,
) -> Result<Option<Action>> {
    if entry.body.is_empty() {
        return Ok(None);
    }
    let (secret, fields) = (store.secret(ledger, header.epoch)?, entry.parts()?.fields);
    let padded = match terms {
        Some(terms) if !terms.permissions.read => secret.open_blind(&entry.body, fields),
        _ => secret.body_key().open(&entry.body, fields),
    };
    Ok(padded.and_then(|padded| postcard::from_bytes(&padded).ok()))
}

impl Store<'_> {
    pub(crate) fn secret(&self, ledger: &Ledger, epoch: u32) -> Result<EpochSecret> {
        let epoch = ledger.epochs.get(epoch as usize).ok_or(Fault::WrongEpoch)?;
        Ok(self.get(Table::Secret.key().bytes(epoch.public))?.ok_or(Fault::MissingKey)?)
    }
}

fn put(tables: &mut dyn Tables, write: impl FnOnce(&mut Store<'_>)) -> Result<()> {
    let mut store = Store::new(tables);
    write(&mut store);
    store.into_changes().write_to(tables)
}
