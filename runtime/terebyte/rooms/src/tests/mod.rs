//! A room in memory, with an honest relay and any number of readers.

mod batches;
mod chunks;
mod claims;
mod erasures;
mod formats;
mod headers;
mod moves;
mod properties;
mod random;
mod saves;

use std::collections::BTreeMap;

use crate::*;

const START: Time = 1_800_000_000_000;
const MINUTE: Time = 60_000;

type Memory = BTreeMap<Vec<u8>, Vec<u8>>;

struct World {
    relay: Ledger,
    log: Vec<Entry>,
    clients: BTreeMap<DoorId, Client>,
    now: Time,
}

struct Client {
    identity: Identity,
    tables: Memory,
    reads: bool,
}

impl World {
    fn new() -> Self {
        Self::at_version(PROTOCOL)
    }

    fn at_version(version: u16) -> Self {
        let identity = Identity::new(&Seed::generate());
        let first = compose::first_entry(&identity, "Plans", START, version).unwrap();
        let clients = [(MEMBER, Client { identity, tables: Memory::new(), reads: true })].into();
        let mut world =
            Self { relay: Ledger::begin(&first).unwrap(), log: vec![first], clients, now: START };
        world.sync(MEMBER).unwrap();
        world
    }

    /// `allow` holds any of the words read, add, change, manage and review.
    fn try_grant(&mut self, allow: &str, until: Option<Time>) -> Result<DoorId, Refusal> {
        let has = |word| allow.contains(word);
        let permissions = Permissions {
            read: has("read"),
            add: has("add"),
            change: has("change"),
            manage: has("manage"),
        };
        let terms = Terms { permissions, until, review: has("review") };
        let (identity, door) = (Identity::new(&Seed::generate()), self.relay.length);
        self.submit(
            MEMBER,
            Draft::Grant { name: "Claude".into(), keys: identity.public(), terms },
        )?;
        self.clients.insert(door, Client { identity, tables: Memory::new(), reads: has("read") });
        self.sync(door).unwrap();
        Ok(door)
    }

    fn grant(&mut self, allow: &str) -> DoorId {
        self.try_grant(allow, None).unwrap()
    }

    /// Replays `entries` as a client does: all or nothing.
    fn feed(&mut self, door: DoorId, entries: &[Entry]) -> Result<()> {
        let Client { identity, tables, reads } = self.clients.get_mut(&door).unwrap();
        let reader = Reader {
            identity,
            room: self.relay.room,
            member: self.relay.member,
            reads_bodies: *reads,
        };
        let mut draft = tables.clone();
        replay(&mut draft, &reader, entries)?;
        *tables = draft;
        Ok(())
    }

    fn sync(&mut self, door: DoorId) -> Result<()> {
        let seen = Room::open(&self.clients[&door].tables)?.map_or(0, |room| room.ledger.length);
        let tail = self.log[seen as usize..].to_vec();
        match self.feed(door, &tail) {
            Err(Error::Fault(Fault::MissingKey)) => {
                let client = self.clients.get_mut(&door).unwrap();
                learn_keys(&mut client.tables, &client.identity, &self.relay.keys_for(door))?;
                self.feed(door, &tail)
            }
            other => other,
        }
    }

    fn view(&self, door: DoorId) -> Room<'_> {
        Room::open(&self.clients[&door].tables).unwrap().unwrap()
    }

    fn compose(&self, door: DoorId, draft: &Draft) -> Result<Entry, Refusal> {
        let identity = &self.clients[&door].identity;
        self.view(door).compose(identity, door, draft, OperationId::generate(), self.now).map_err(
            |error| match error {
                Error::Refused(refusal) => refusal,
                other => panic!("{other}"),
            },
        )
    }

    /// Signs an entry as a modified client could, without checking any rule.
    fn forge(
        &mut self,
        door: DoorId,
        class: Class,
        action: Option<&Action>,
        alter: impl FnOnce(&mut Header),
    ) -> Entry {
        let _closed = self.sync(door);
        let room = self.view(door);
        let mut header = room.next_header(door, class, action, OperationId::generate(), self.now);
        alter(&mut header);
        room.sign(&self.clients[&door].identity, &header, action).unwrap()
    }

    /// Appends an entry, and returns what it did as the member sees it.
    fn append(&mut self, entry: Entry) -> Result<EventKind, Fault> {
        let position = self.relay.admit(&entry)?.position;
        self.log.push(entry);
        self.sync(MEMBER).unwrap();
        Ok(self.view(MEMBER).event(position).unwrap().unwrap().kind)
    }

    fn submit(&mut self, door: DoorId, draft: Draft) -> Result<EventKind, Refusal> {
        self.sync(door).unwrap();
        let entry = self.compose(door, &draft)?;
        Ok(self.append(entry).unwrap())
    }

    fn act(&mut self, door: DoorId, action: Action) -> Result<EventKind, Refusal> {
        self.submit(door, Draft::Act(action))
    }

    /// Saves `size` bytes over whatever is there.
    fn save(&mut self, door: DoorId, name: &str, size: usize) -> Result<EventKind, Refusal> {
        let base =
            self.view(MEMBER).file(&path(name)).unwrap().map_or(0, |file| file.latest.number);
        self.act(door, save(name, base, size))
    }

    fn size_of(&self, name: &str) -> Option<u64> {
        self.view(MEMBER).file(&path(name)).unwrap().map(|file| file.latest.content.unwrap().size)
    }

    fn names(&self) -> Vec<String> {
        self.view(MEMBER)
            .files(None, Page::ALL)
            .unwrap()
            .into_iter()
            .map(|file| file.path.into())
            .collect()
    }

    #[track_caller]
    fn assert_readers_agree(&mut self) {
        let readers: Vec<_> = self
            .relay
            .doors
            .iter()
            .filter(|(_, door)| door.wrap.is_some())
            .map(|(id, _)| *id)
            .collect();
        for door in readers {
            self.sync(door).unwrap();
            assert!(
                self.clients[&door].tables == self.clients[&MEMBER].tables,
                "door {door} differs"
            );
        }
    }
}

fn path(text: &str) -> RoomPath {
    RoomPath::parse(text).unwrap()
}

fn sealed(bytes: &[u8]) -> (Content, Vec<Vec<u8>>) {
    let mut sealer = Sealer::new(bytes);
    let parts = sealer.by_ref().map(|part| part.unwrap().bytes).collect();
    (sealer.content(), parts)
}

fn content(size: usize) -> Content {
    sealed(&vec![b'x'; size]).0
}

fn save(name: &str, base: u64, size: usize) -> Action {
    Action::Save {
        files: vec![Save { path: path(name), base, content: Some(content(size)) }],
        undoes: None,
    }
}

fn delete(name: &str, base: u64) -> Action {
    Action::Save { files: vec![Save { path: path(name), base, content: None }], undoes: None }
}

fn note(text: &str) -> Action {
    Action::Note { path: None, text: text.into() }
}

fn claim(name: &str) -> Action {
    Action::Claim { path: path(name), why: "Editing.".into() }
}
