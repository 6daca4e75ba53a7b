//! Whatever a door signs and seals, the relay refuses it or every reader replays it alike, and it
//! does no more than its door allows.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;

use super::forger::Forger;
use super::script::Script;
use crate::seal::Secret;
use crate::{
    Action, Class, DoorId, Draft, Entry, EventKind, File, Header, Ledger, MEMBER, OperationId,
    PROTOCOL, Page, Permissions, Reader, Room, RoomPath, Save, Terms, Time, create_room, encode,
    replay,
};

const START: Time = 1_800_000_000_000;
const MINUTE: Time = 60_000;
/// The terms of doors 1 and up. Door 1 is never closed.
const TERMS: [&str; 7] = [
    "read",
    "read add change",
    "read add change expiring",
    "read add change review",
    "read add",
    "add",
    "add review",
];

/// Indexed by door id.
static AUTHORS: LazyLock<Vec<Forger>> =
    LazyLock::new(|| (0..=TERMS.len() as u8).map(|door| Forger::new([door; 32])).collect());
static GRANTED: LazyLock<Log> = LazyLock::new(Log::granted);

type Memory = BTreeMap<Vec<u8>, Vec<u8>>;

#[derive(Clone)]
struct Log {
    relay: Ledger,
    entries: Vec<Entry>,
    /// The member's replayed state.
    tables: Memory,
    secret: Secret,
    now: Time,
}

/// Runs `input` as a script, and returns the event of each entry that the relay accepted.
pub fn check(input: &[u8]) -> Vec<EventKind> {
    let (mut log, mut script) = (GRANTED.clone(), Script(input));
    let mut kinds = Vec::new();
    for _ in 0..40 {
        if script.0.is_empty() {
            break;
        }
        kinds.extend(log.next_entry(&mut script).and_then(|entry| log.offer(entry)));
    }
    let mut at_once = GRANTED.tables.clone();
    replay(&mut at_once, &log.reader(1), &log.entries[GRANTED.entries.len()..]).unwrap();
    assert!(at_once == log.tables, "two readers differ");
    check_listings(&room(&log.tables), log.now);
    kinds
}

impl Log {
    fn granted() -> Self {
        let (_, first) = create_room(&AUTHORS[0].identity, "Plans", START).unwrap();
        let relay = Ledger::begin(&first).unwrap();
        let (secret, mut tables) = (AUTHORS[0].secret(&relay), Memory::new());
        let mut log =
            Self { relay, entries: vec![first], tables: Memory::new(), secret, now: START };
        replay(&mut tables, &log.reader(MEMBER), &log.entries).unwrap();
        log.tables = tables;
        for (words, agent) in TERMS.iter().zip(&AUTHORS[1..]) {
            let [read, add, change, review, expiring] =
                ["read", "add", "change", "review", "expiring"].map(|word| words.contains(word));
            let permissions = Permissions { read, add, change, manage: false };
            let terms =
                Terms { permissions, until: expiring.then_some(START + 20 * MINUTE), review };
            let grant =
                Draft::Grant { name: "Claude".into(), keys: agent.identity.public(), terms };
            log.offer(log.compose(&grant).unwrap()).unwrap();
        }
        // One file is there from the start, so that short scripts can move and erase it.
        let (path, content) = (RoomPath::parse("d/c").unwrap(), Some(Script(&[1]).content()));
        let save = Action::Save { files: vec![Save { path, base: 0, content }], undoes: None };
        let fields = encode(&log.header(MEMBER, Some(&save), &mut Script(&[])));
        let entry = AUTHORS[0].entry(fields, &encode(&save), &log.relay, Some(&log.secret));
        assert!(matches!(log.offer(entry), Some(EventKind::Saved { .. })));
        log
    }

    fn reader(&self, door: DoorId) -> Reader<'static> {
        let (identity, Ledger { room, member, .. }) =
            (&AUTHORS[door as usize].identity, &self.relay);
        Reader { identity, room: *room, member: *member, reads_bodies: true }
    }

    fn compose(&self, draft: &Draft) -> Option<Entry> {
        let (member, operation) = (&AUTHORS[0].identity, OperationId([0; 16]));
        room(&self.tables).compose(member, MEMBER, draft, operation, self.now).ok()
    }

    fn next_entry(&mut self, script: &mut Script) -> Option<Entry> {
        self.now += script.pick(&[0, 0, 0, 1, 1, -1, 11, 31, -40]) * MINUTE;
        let (door, form) =
            (script.pick(&[0, 0, 0, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7]), script.byte() % 32);
        let action = match form {
            0 if door > 1 => return self.compose(&Draft::Revoke { doors: vec![door] }),
            1 if door > 1 => {
                return self.compose(&Draft::Extend { door, until: Some(self.now + 9 * MINUTE) });
            }
            2 => return Some(Entry { header: script.bytes().repeat(3), body: Vec::new() }),
            3 | 4 => None,
            _ => Some(script.action(self.relay.length)),
        };
        let plain = action.as_ref().map_or_else(|| script.bytes().to_vec(), encode);
        let mut fields = encode(&self.header(door, action.as_ref(), script));
        // A member who forges a header can lock everyone out, so only agents' headers are
        // corrupted.
        if form == 5 && door != MEMBER {
            let at = usize::from(script.byte()) % fields.len();
            fields.splice(at..=at, script.bytes().iter().copied());
        }
        let secret = (door < 6).then_some(&self.secret);
        Some(AUTHORS[door as usize].entry(fields, &plain, &self.relay, secret))
    }

    fn header(&self, door: DoorId, action: Option<&Action>, script: &mut Script) -> Header {
        let class = match action {
            Some(Action::Erase { .. }) if door == MEMBER => Class::Erase,
            _ if door == MEMBER => Class::Member,
            Some(Action::Save { .. }) => script.pick(&[Class::Add, Class::Change]),
            Some(Action::Note { .. }) => Class::Note,
            _ => {
                script.pick(&[Class::Change, Class::Change, Class::Change, Class::Add, Class::Note])
            }
        };
        let contents = match action {
            Some(Action::Save { files, .. }) => {
                files.iter().flat_map(|file| &file.content).collect()
            }
            Some(Action::Approve { content, .. }) => vec![content],
            _ => Vec::new(),
        };
        let Ledger { room, length: position, head: previous, .. } = self.relay;
        let is_repeat = script.byte() == u8::MAX;
        Header {
            version: PROTOCOL,
            room,
            position,
            previous,
            door,
            epoch: self.relay.epoch(),
            class,
            time: self.now,
            operation: OperationId([position as u8 - u8::from(is_repeat); 16]),
            blobs: contents.into_iter().flat_map(|content| content.parts.clone()).collect(),
        }
    }

    fn offer(&mut self, entry: Entry) -> Option<EventKind> {
        let (pinned, before) = (self.relay.clone(), self.tables.clone());
        let (reader, admitted) = (self.reader(MEMBER), self.relay.admit(&entry));
        let replayed = replay(&mut self.tables, &reader, std::slice::from_ref(&entry));
        assert_eq!(admitted.is_ok(), replayed.is_ok(), "{admitted:?}, but {replayed:?}");
        let Ok(header) = admitted else {
            assert!(self.relay == pinned && self.tables == before, "a refused entry left a trace");
            return None;
        };
        if header.class.is_revocation() {
            self.secret = AUTHORS[0].secret(&self.relay);
        }
        self.entries.push(entry);
        let kind = room(&self.tables).event(header.position).unwrap().unwrap().kind;
        if let EventKind::Void { .. } = kind {
            // The ledger, and the tables that record entries: events, activity and operations.
            let is_state = |(key, _): &(&Vec<u8>, &Vec<u8>)| !b"Leyp".contains(&key[0]);
            let is_unchanged =
                before.iter().filter(is_state).eq(self.tables.iter().filter(is_state));
            assert!(is_unchanged, "{kind:?} changed the room");
        }
        if let Some(door) = self.relay.doors.get(&header.door) {
            let (before, after) = (files(&room(&before)), files(&room(&self.tables)));
            match kind {
                EventKind::Moved { .. } => check_move(door.terms, &before, &after),
                EventKind::Erased { .. } => panic!("an agent erased a file"),
                _ => check_rights(door.terms, &before, &after),
            }
        }
        Some(kind)
    }
}

fn check_rights(Terms { permissions, review, .. }: Terms, before: &[File], after: &[File]) {
    let added = after.len().checked_sub(before.len()).expect("an agent deletes nothing");
    let changed = before.iter().filter(|file| !after.contains(file)).count();
    assert!(added + changed <= usize::from(!review));
    assert!((added == 0 || permissions.add) && (changed == 0 || permissions.change));
}

fn check_move(Terms { permissions, review, .. }: Terms, before: &[File], after: &[File]) {
    let contents = |files: &[File]| {
        let mut all: Vec<_> = files.iter().map(|file| encode(&file.latest.content)).collect();
        all.sort();
        all
    };
    assert!(permissions.change && !review);
    assert!(contents(before) == contents(after), "a move lost or changed a file");
}

fn check_listings(room: &Room, now: Time) {
    let files = files(room);
    assert_eq!(room.file_count(None).unwrap(), files.len() as u64);
    for File { path, latest } in &files {
        let versions = room.versions(path, Page::ALL).unwrap();
        assert!(versions.is_sorted_by(|older, newer| older.number < newer.number), "{path}");
        assert_eq!(versions.last(), Some(latest), "{path}");
        let siblings = room.files_in(path.parent().as_ref(), Page::ALL).unwrap();
        assert!(siblings.iter().any(|file| file.path == *path), "{path} is not listed");
        for folder in std::iter::successors(path.parent(), |folder| folder.parent()) {
            assert_eq!(room.file(&folder).unwrap(), None, "{path} is inside a file");
            let inside = room.files(Some(&folder), Page::ALL).unwrap().len() as u64;
            assert_eq!(room.file_count(Some(&folder)).unwrap(), inside, "{folder}");
        }
    }
    for claim in room.claims(now).unwrap() {
        assert!(room.ledger().doors[&claim.holder].terms.permissions.change, "{claim:?}");
    }
    assert_eq!(room.activity(None, Page::ALL).unwrap().len() as u64, room.ledger().length);
}

fn room(tables: &Memory) -> Room<'_> {
    Room::open(tables).unwrap().unwrap()
}

fn files(room: &Room) -> Vec<File> {
    room.files(None, Page::ALL).unwrap()
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    (0..random.choice([20, 60, 120, 400]).unwrap()).map(|_| random.u8(..)).collect()
}

#[test]
fn no_forged_entry_stops_a_reader_or_exceeds_its_door() {
    let mut random = Rng::with_seed(1);
    let kinds: Vec<_> = (0..600).flat_map(|_| check(&sample(&mut random))).collect();
    assert!(kinds.iter().any(|kind| matches!(kind, EventKind::Moved { .. })));
    assert!(kinds.iter().any(|kind| matches!(kind, EventKind::Erased { .. })));
    let kinds: std::collections::HashSet<_> = kinds.iter().map(std::mem::discriminant).collect();
    assert!(kinds.len() >= 12, "only {} kinds of event", kinds.len());
}
