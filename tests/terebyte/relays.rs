//! Relays as an operator runs them: with a token, monitored, stopped, and several on one store.

mod crowd;
mod limits;
mod migration;
mod shared;
mod watching;

use std::sync::Arc;

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Home, HttpReply, Process, http_request, wait_until};
use terebyte_core::{Access, Cache, Replica, Settings};
use terebyte_rooms::{Identity, Seed};

use crate::calls::ROOM;
use crate::fixture::{Computer, TEREBYTE};

const TOKEN: &str = "open-sesame";

/// `terebyte relay` with a token. Killed on drop.
struct TokenRelay {
    url: String,
    process: Process,
    home: Home,
}

impl TokenRelay {
    fn start(flags: &[&str]) -> Self {
        Self::start_in(Home::new(), flags)
    }

    fn start_in(home: Home, flags: &[&str]) -> Self {
        let mut command = home.command(TEREBYTE);
        command.args(["relay", "--listen", "127.0.0.1:0", "--token", TOKEN]).args(flags);
        let process = Process::spawn(&mut command);
        let url = process.read_line().rsplit(' ').next().unwrap().to_owned();
        Self { url, process, home }
    }

    fn get(&self, path: &str, token: &str) -> HttpReply {
        let header = ("Authorization", &*format!("Bearer {token}"));
        http_request("GET", &format!("{}{path}", self.url), &[header], "")
    }

    /// A sample's value, or 0 if there is none yet.
    fn metric(&self, name: &str) -> u64 {
        let (page, name) = (self.get("/metrics", TOKEN).body, format!("terebyte_relay_{name} "));
        page.lines().find_map(|line| line.strip_prefix(&name)).map_or(0, |n| n.parse().unwrap())
    }

    fn await_poll(&self) {
        wait_until("a poll to wait at the relay", || self.metric("polls_waiting") == 1);
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.process.id() as i32).unwrap(), signal).unwrap();
    }
}

/// A member who has the token, and one empty room.
fn member_on(urls: &str) -> Computer {
    let home = Home::new().env("TEREBYTE_RELAY", urls).env("TEREBYTE_RELAY_TOKEN", TOKEN);
    let member = Computer { home };
    member.member(&["create", ROOM]);
    member
}

/// A member's replica, for tests that must see it change with no command run.
struct Device {
    replica: Replica,
    identity: Arc<Identity>,
    _home: Home,
}

impl Device {
    fn with_new_room(relay: &TokenRelay) -> Self {
        Self::new(&[relay], Arc::new(Identity::new(&Seed::generate())), None)
    }

    fn another_on(&self, relays: &[&TokenRelay]) -> Self {
        Self::new(relays, self.identity.clone(), Some(self.replica.access().clone()))
    }

    fn new(relays: &[&TokenRelay], identity: Arc<Identity>, access: Option<Access>) -> Self {
        let home = Home::new();
        let settings = Settings {
            home: specsmith_daemon::Home::new(home.path()).unwrap(),
            relay: Some(relays.iter().map(|relay| relay.url.clone()).collect()),
            relay_token: Some(TOKEN.to_owned()),
        };
        let cache = Cache::open(&home.path().join("cache.db")).unwrap();
        let relay = settings.relay_at(&settings.address());
        let replica = match access {
            Some(access) => Replica::open(&cache, relay, identity.clone(), access),
            None => Replica::create(&cache, relay, identity.clone(), ROOM).unwrap(),
        };
        Self { replica, identity, _home: home }
    }
}
