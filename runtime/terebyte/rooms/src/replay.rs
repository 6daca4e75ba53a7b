//! Replays a log's entries to build a room's state.

use crate::epoch::EpochSecret;
use crate::error::ensure;
use crate::ledger::read_header;
use crate::rules::Judge;
use crate::seal::Secret;
use crate::tables::{Store, Table};
use crate::{
    Action, Class, Entry, Error, Event, EventKind, Fault, Hash, Header, Identity, KeyBundle,
    Ledger, PROTOCOL, PublicKeys, Refusal, Result, RoomId, Tables, Verified,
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

/// What a replay found out about its entries.
pub struct Replayed {
    /// The hash of each entry, in order.
    pub hashes: Vec<Hash>,
    /// Whether any of them erased versions.
    pub has_erased: bool,
}

/// Applies the entries that follow those already in `tables`, and says whether any of them
/// erased versions.
///
/// Every reader reaches the same state from the same entries. After an error, roll `tables` back.
/// After [`Fault::MissingKey`], call [`learn_keys`] and try again.
pub fn replay(tables: &mut dyn Tables, reader: &Reader<'_>, entries: &[Entry]) -> Result<bool> {
    replay_verified(tables, reader, entries, &Verified::default())
        .map(|replayed| replayed.has_erased)
}

/// Like [`replay`], for entries some of whose signatures have been verified already.
pub fn replay_verified(
    tables: &mut dyn Tables,
    reader: &Reader<'_>,
    entries: &[Entry],
    verified: &Verified,
) -> Result<Replayed> {
    let (mut hashes, mut has_erased) = (Vec::with_capacity(entries.len()), false);
    let mut last_keys = None;
    let mut pin: Option<Ledger> = Store::new(tables).get(Table::Ledger.key())?;
    for entry in entries {
        let (ledger, header) = match &mut pin {
            Some(ledger) => {
                ledger.admit_verified(entry, verified).map(|header| (ledger, header))?
            }
            none => (none.insert(begin(entry, reader)?), entry.peek()?),
        };
        ensure(ledger.rules <= PROTOCOL, Fault::UpgradeNeeded(ledger.rules))?;
        hashes.push(ledger.head);
        let operation = Table::Operation.at(header.door).bytes(header.operation.0);
        let is_repeat = Store::new(tables).get::<u64>(operation.clone())?.is_some();
        if reader.reads_bodies {
            entry.check_body()?;
            keep_new_secret(tables, reader.identity, ledger, &header)?;
            let store = Store::new(tables);
            let action = open_body(&store, ledger, &header, entry, &mut last_keys)?;
            let (store, kind) = apply(store, ledger, &header, action, is_repeat)?;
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
    Ok(Replayed { hashes, has_erased })
}

/// Stores the epoch secrets that `bundle` gives to `identity`. A secret that does not match its
/// epoch's public key is an error.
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

/// Applies the rules to an entry whose header has been checked, and records its event.
fn apply<'t>(
    mut store: Store<'t>,
    ledger: &Ledger,
    header: &Header,
    action: Option<Action>,
    is_repeat: bool,
) -> Result<(Store<'t>, EventKind)> {
    let terms = ledger.doors.get(&header.door).map(|door| door.terms);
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

/// The keys that open one epoch's bodies.
struct EpochKeys {
    epoch: u32,
    secret: EpochSecret,
    body_key: Secret,
}

/// Returns `None` if the entry has no body, or if the body is not a sealed action. `last_keys`
/// holds the keys from the previous call, which most entries use again.
fn open_body(
    store: &Store<'_>,
    ledger: &Ledger,
    header: &Header,
    entry: &Entry,
    last_keys: &mut Option<EpochKeys>,
) -> Result<Option<Action>> {
    if entry.body.is_empty() {
        return Ok(None);
    }
    let (epoch, fields) = (header.epoch, entry.parts()?.fields);
    let keys = match last_keys.take().filter(|keys| keys.epoch == epoch) {
        Some(keys) => keys,
        None => {
            let secret = store.secret(ledger, epoch)?;
            EpochKeys { epoch, body_key: secret.body_key(), secret }
        }
    };
    let keys = last_keys.insert(keys);
    let padded = match ledger.doors.get(&header.door) {
        Some(door) if !door.terms.permissions.read => keys.secret.open_blind(&entry.body, fields),
        _ => keys.body_key.open(&entry.body, fields),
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
