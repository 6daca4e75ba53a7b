//! A room, its member and its agents, each on a computer of their own.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use specsmith_daemon::Home;
use tempfile::TempDir;
use terebyte_core::{Access, Cache, Error, Head, Replica, Result, Settings, Submitted, now};
use terebyte_relay::{Connection, Folder, Options};
use terebyte_rooms::{
    Action, Content, Draft, Entry, Hash, Identity, KeyBundle, Ledger, OperationId, Permissions,
    Reader, Room, RoomPath, Save, Seed, Terms, decode, encode, learn_keys, replay,
};

use super::proxy::Proxy;

pub const UNTRUSTED: &str = "The relay sent something that fails its check";

/// A modified client's copy of a room's tables, which it can edit freely.
pub type Memory = BTreeMap<Vec<u8>, Vec<u8>>;

pub struct World {
    pub proxy: Proxy,
    pub member: Party,
    /// A connection to the real relay that bypasses the proxy.
    pub direct: Connection,
    _relay: Option<(terebyte_relay::Relay, TempDir)>,
}

pub struct Party {
    pub replica: Replica,
    pub identity: Arc<Identity>,
    pub computer: Computer,
}

pub struct Computer {
    pub cache: Cache,
    pub relay: terebyte_core::Relay,
    home: TempDir,
}

impl World {
    pub fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let folder = Folder::of(&Home::new(home.path()).unwrap()).unwrap();
        let relay = terebyte_relay::Relay::start(&folder, Options::default()).unwrap();
        let world = Self::on(relay.address(), stranger(), "Plans");
        Self { _relay: Some((relay, home)), ..world }
    }

    pub fn on(relay: SocketAddr, member: Arc<Identity>, room: &str) -> Self {
        let proxy = Proxy::before(relay);
        let direct = Connection::new([format!("http://{relay}")], None).unwrap();
        Self { member: Computer::new(&proxy).create(member, room), proxy, direct, _relay: None }
    }

    /// A second room on the same relay.
    pub fn room_of(&self, member: Arc<Identity>) -> Party {
        Computer::new(&self.proxy).create(member, "Other")
    }

    /// A new agent, which has not yet fetched the room.
    pub fn agent(&self, allow: &str) -> Party {
        self.admit(&self.member, stranger(), allow)
    }

    pub fn admit(&self, member: &Party, agent: Arc<Identity>, allow: &str) -> Party {
        let door = member.submit(grant(&agent, allow)).unwrap().position;
        let (seen, reads) = (Some(member.pin()), allow.contains("read"));
        let access = Access { door, reads, seen, ..member.replica.access().clone() };
        Computer::new(&self.proxy).open(agent, access)
    }

    /// The room's whole log, as the real relay has it.
    pub fn log(&self, party: &Party) -> Vec<Entry> {
        let room = party.replica.access().room;
        self.direct.log(&party.identity, room, 0, Duration::ZERO).unwrap().entries
    }

    pub fn keys(&self, party: &Party) -> KeyBundle {
        self.direct.keys(&party.identity, party.replica.access().room).unwrap()
    }

    /// The whole room, replayed outside any replica.
    pub fn memory(&self, party: &Party) -> Memory {
        let mut memory = Memory::new();
        learn_keys(&mut memory, &party.identity, &self.keys(party)).unwrap();
        self.replay(&mut memory, &party.identity, &self.log(party)).unwrap();
        memory
    }

    pub fn replay(&self, memory: &mut Memory, identity: &Identity, log: &[Entry]) -> Result<()> {
        let Access { room, member, .. } = *self.member.replica.access();
        Ok(replay(memory, &Reader { identity, room, member, reads_bodies: true }, log).map(drop)?)
    }

    /// Serves `entries` as the log's new tail, with a length and a head to match.
    pub fn serve_tail(&self, reader: &Party, entries: Vec<Entry>) {
        let from = reader.replica.pin().unwrap().map_or(0, |pin| pin.position + 1);
        self.proxy.alter_pages(move |page| {
            page.length = from + entries.len() as u64;
            page.head = entries.last().unwrap().hash();
            page.entries.clone_from(&entries);
        });
    }
}

impl Computer {
    pub fn new(proxy: &Proxy) -> Self {
        let home = tempfile::tempdir().unwrap();
        let urls = Some(vec![proxy.url()]);
        let settings =
            Settings { home: Home::new(home.path()).unwrap(), relay: urls, relay_token: None };
        Self::start(settings.relay_at(&settings.address()), home)
    }

    fn start(relay: terebyte_core::Relay, home: TempDir) -> Self {
        Self { cache: Cache::open(&home.path().join("cache.db")).unwrap(), relay, home }
    }

    pub fn open(self, identity: Arc<Identity>, access: Access) -> Party {
        let replica = Replica::open(&self.cache, self.relay.clone(), identity.clone(), access);
        Party { replica, identity, computer: self }
    }

    fn create(self, identity: Arc<Identity>, name: &str) -> Party {
        let replica = Replica::create(&self.cache, self.relay.clone(), identity.clone(), name);
        Party { replica: replica.unwrap(), identity, computer: self }
    }

    /// A fingerprint that changes with any commit to the cache.
    fn state(&self) -> [Hash; 2] {
        let read = |name| std::fs::read(self.home.path().join(name)).unwrap();
        ["cache.db", "cache.db-wal"].map(|name| Hash::of(&read(name)))
    }
}

impl Party {
    /// Simulates a restart, which keeps only what is on disk.
    pub fn restart(self) -> Self {
        let Self { replica, identity, computer: Computer { cache, relay, home } } = self;
        let access = replica.access().clone();
        drop((replica, cache));
        Computer::start(relay, home).open(identity, access)
    }

    pub fn synced(self) -> Self {
        self.replica.sync().unwrap();
        self
    }

    pub fn door(&self) -> u64 {
        self.replica.access().door
    }

    pub fn pin(&self) -> Head {
        self.replica.pin().unwrap().unwrap()
    }

    pub fn look<T>(&self, look: impl FnOnce(&Room<'_>) -> terebyte_rooms::Result<T>) -> T {
        self.replica.read(|room| look(room).map_err(Error::from)).unwrap()
    }

    pub fn submit(&self, draft: Draft) -> Result<Submitted> {
        self.replica.submit(|_| Ok(draft.clone()))
    }

    pub fn revoke(&self, agents: &[&Self]) {
        let doors = agents.iter().map(|agent| agent.door()).collect();
        self.submit(Draft::Revoke { doors }).unwrap();
    }

    pub fn upload(&self, bytes: impl AsRef<[u8]>) -> Content {
        self.replica.upload(bytes.as_ref()).unwrap()
    }

    /// Saves a new file.
    pub fn add(&self, name: &str, bytes: impl AsRef<[u8]>) -> Content {
        let content = self.upload(bytes);
        self.submit(save(name, 0, &content)).unwrap();
        content
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        self.replica.sync().unwrap();
        let file = self.look(|room| room.file(&path(name))).unwrap();
        self.replica.read_bytes(&file.latest.content.unwrap(), u64::MAX).unwrap()
    }

    /// Asserts that `attempt` fails with `words`, and writes nothing to this computer's cache.
    #[track_caller]
    pub fn assert_fails_unchanged<T>(
        &self,
        words: &str,
        attempt: impl FnOnce(&Replica) -> Result<T>,
    ) {
        let before = self.computer.state();
        assert_says(attempt(&self.replica), words);
        assert_eq!(self.computer.state(), before, "the cache was written");
    }

    /// Asserts that both a sync and a change fail with `words`.
    #[track_caller]
    pub fn assert_sync_fails(&self, words: &str) {
        self.assert_fails_unchanged(words, Replica::sync);
        self.assert_fails_unchanged(words, |replica| {
            replica.submit(|_| panic!("a change was built"))
        });
    }
}

pub fn stranger() -> Arc<Identity> {
    Arc::new(Identity::new(&Seed::generate()))
}

pub fn path(name: &str) -> RoomPath {
    RoomPath::parse(name).unwrap()
}

/// `allow` holds any of the words read, add, change and review.
pub fn terms(allow: &str) -> Terms {
    let [read, add, change, review] =
        ["read", "add", "change", "review"].map(|word| allow.contains(word));
    Terms { permissions: Permissions { read, add, change, manage: false }, until: None, review }
}

pub fn grant(agent: &Identity, allow: &str) -> Draft {
    Draft::Grant { name: "Claude".into(), keys: agent.public(), terms: terms(allow) }
}

pub fn note(text: &str) -> Draft {
    Draft::Act(Action::Note { path: None, text: text.into() })
}

pub fn save(name: &str, base: u64, content: &Content) -> Draft {
    let files = vec![Save { path: path(name), base, content: Some(content.clone()) }];
    Draft::Act(Action::Save { files, undoes: None })
}

/// Signs an entry as a client would after it had rewritten its own copy of the ledger.
pub fn forge(
    mut memory: Memory,
    (identity, door): (&Identity, u64),
    draft: &Draft,
    rewrite: impl FnOnce(&mut Ledger),
) -> Entry {
    let stored = memory.get_mut(&b"L"[..]).unwrap();
    let mut ledger = decode(stored).unwrap();
    rewrite(&mut ledger);
    *stored = encode(&ledger);
    let room = Room::open(&memory).unwrap().unwrap();
    room.compose(identity, door, draft, OperationId::generate(), now()).unwrap()
}

#[track_caller]
pub fn assert_says<T>(outcome: Result<T, impl Display>, words: &str) {
    let said = outcome.err().expect("a failure").to_string();
    assert!(said.contains(words) && said.ends_with('.'), "{said}");
}
