//! The relay and its connection, on real sockets.

mod addresses;
mod bundles;
mod limits;
mod local;
mod rooms;
mod slots;

use std::collections::BTreeMap;
use std::time::Duration;

use specsmith_daemon::Home;
use tempfile::TempDir;
use terebyte_rooms::{
    Action, DoorId, Draft, Entry, Identity, MEMBER, OperationId, Part, Permissions, PublicKeys,
    Reader, Room, RoomId, RoomPath, Save, Sealer, Seed, Terms, Time, create_room, learn_keys,
    replay,
};

use crate::wire::now;
use crate::{Append, Connection, Error, Folder, Limits, MAX_WAIT, Options, Page, Relay, Result};

const TOKEN: &str = "open-sesame";
const READ: Permissions = Permissions { read: true, add: false, change: false, manage: false };
const ADD: Permissions = Permissions { read: false, add: true, ..READ };
const ALL: Permissions = Permissions { add: true, change: true, ..READ };

struct TestRelay {
    relay: Relay,
    connection: Connection,
    folder: Folder,
    _home: TempDir,
}

impl TestRelay {
    fn open() -> Self {
        Self::with(Options::default())
    }

    fn with_token(limits: Limits) -> Self {
        Self::with(Options { token: Some(TOKEN.into()), limits, ..Options::default() })
    }

    fn with(options: Options) -> Self {
        let (home, folder) = new_folder();
        let relay = Relay::start(&folder, options).unwrap();
        let connection = Connection::new([relay.url()], Some(TOKEN.into())).unwrap();
        Self { relay, connection, folder, _home: home }
    }
}

fn new_folder() -> (TempDir, Folder) {
    let home = tempfile::tempdir().unwrap();
    let folder = Folder::of(&Home::new(home.path()).unwrap()).unwrap();
    (home, folder)
}

fn stranger() -> Identity {
    Identity::new(&Seed::generate())
}

/// The member or an agent, with what it has replayed of one room.
struct Party {
    connection: Connection,
    identity: Identity,
    room: RoomId,
    member: PublicKeys,
    door: DoorId,
    reads_bodies: bool,
    tables: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Party {
    fn member(connection: &Connection) -> Self {
        let identity = stranger();
        let (room, first) = create_room(&identity, "Plans", now()).unwrap();
        connection.create_room(&identity, &first).unwrap();
        let (connection, member, tables) = (connection.clone(), identity.public(), BTreeMap::new());
        Self { connection, identity, room, member, door: MEMBER, reads_bodies: true, tables }
    }

    fn grant(&mut self, permissions: Permissions, until: Option<Time>) -> Self {
        let (identity, terms) = (stranger(), Terms { permissions, until, review: false });
        let door = self.act(&Draft::Grant { name: "Agent".into(), keys: identity.public(), terms });
        let (connection, tables) = (self.connection.clone(), BTreeMap::new());
        Self { connection, identity, door, reads_bodies: permissions.read, tables, ..*self }
    }

    fn length(&self) -> u64 {
        Room::open(&self.tables).unwrap().map_or(0, |room| room.ledger().length)
    }

    fn log(&self, from: u64, wait: Duration) -> Result<Page> {
        self.connection.log(&self.identity, self.room, from, wait)
    }

    fn sync(&mut self) {
        let Self { room, member, reads_bodies, .. } = *self;
        let page = self.log(self.length(), Duration::ZERO).unwrap();
        if reads_bodies {
            let keys = self.connection.keys(&self.identity, room).unwrap();
            learn_keys(&mut self.tables, &self.identity, &keys).unwrap();
        }
        let reader = Reader { identity: &self.identity, room, member, reads_bodies };
        replay(&mut self.tables, &reader, &page.entries).unwrap();
    }

    fn compose(&mut self, draft: &Draft) -> Entry {
        self.compose_at(draft, OperationId::generate(), now())
    }

    fn compose_at(&mut self, draft: &Draft, operation: OperationId, time: Time) -> Entry {
        self.sync();
        let room = Room::open(&self.tables).unwrap().unwrap();
        room.compose(&self.identity, self.door, draft, operation, time).unwrap()
    }

    fn append(&self, entry: &Entry) -> Result<Append> {
        self.connection.append(&self.identity, self.room, entry)
    }

    fn act(&mut self, draft: &Draft) -> u64 {
        let entry = self.compose(draft);
        let Ok(Append::Appended { position }) = self.append(&entry) else { panic!("not appended") };
        position
    }

    fn put(&self, part: &Part) -> Result<()> {
        self.connection.put_blob(&self.identity, self.room, part.id, &part.bytes)
    }

    fn get(&self, part: &Part) -> Result<Vec<u8>> {
        self.connection.get_blob(&self.identity, self.room, part.id)
    }

    fn save(&mut self, name: &str, size: usize) -> Part {
        let (part, draft) = file(name, size);
        self.put(&part).unwrap();
        self.act(&draft);
        part
    }
}

fn note() -> Draft {
    Draft::Act(Action::Note { path: None, text: "Hello".into() })
}

fn revoke(agent: &Party) -> Draft {
    Draft::Revoke { doors: vec![agent.door] }
}

/// The first part of a new file, and the draft that saves the file.
fn file(name: &str, size: usize) -> (Part, Draft) {
    let text = vec![b'x'; size];
    let mut sealer = Sealer::new(&text[..]);
    let part = sealer.next().unwrap().unwrap();
    assert!(sealer.next().is_none());
    let save =
        Save { path: RoomPath::parse(name).unwrap(), base: 0, content: Some(sealer.content()) };
    (part, Draft::Act(Action::Save { files: vec![save], undoes: None }))
}

#[track_caller]
fn assert_says<T>(outcome: Result<T, impl ToString>, words: &str) {
    let said = outcome.err().expect("a failure").to_string();
    assert!(said.contains(words), "{said}");
}
