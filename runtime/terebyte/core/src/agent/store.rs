//! `agent.json`: the keys and doors of each agent in a home.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use serde::{Deserialize, Serialize};
use specsmith_daemon::Home;
use specsmith_mcp::{Error, Result};
use terebyte_rooms::{DoorId, Seed};

use super::wording::folded;
use crate::Access;

const FILE: &str = "agent.json";
const LOCK: &str = "agent.lock";
const VERSION: u64 = 1;
const NO_DOORS: &str =
    "This agent has no doors yet. Run npx terebyte pair and have the member type the code.";

#[derive(Serialize, Deserialize)]
pub struct Store {
    version: u64,
    agents: Vec<StoredAgent>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredAgent {
    pub name: String,
    pub seed: Seed,
    pub doors: Vec<StoredDoor>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredDoor {
    pub room_name: String,
    pub access: Access,
    /// This agent's earliest door into the room, where its news begins.
    pub first_door: DoorId,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

/// File metadata that changes whenever `agent.json` is written or replaced.
#[derive(PartialEq)]
pub struct Stamp([i64; 4]);

impl Store {
    pub fn stamp(home: &Home) -> Option<Stamp> {
        let file = home.path().join(FILE).metadata().ok()?;
        Some(Stamp([file.ino() as i64, file.len() as i64, file.ctime(), file.ctime_nsec()]))
    }

    pub fn load(home: &Home) -> Result<Self> {
        let Some(text) = home.read_secret(FILE)? else {
            return Ok(Self { version: VERSION, agents: Vec::new() });
        };
        let path = home.path().join(FILE);
        // The parser's message is left out, because it could quote a secret key.
        let damaged = |error: serde_json::Error| {
            Error::new(format!(
                "{} is damaged at line {}. Restore it, or move it away and pair again.",
                path.display(),
                error.line()
            ))
        };
        if serde_json::from_str::<Versioned>(&text).map_err(damaged)?.version > VERSION {
            let path = path.display();
            return Err(Error::new(format!("{path} is from a newer terebyte. Upgrade this one.")));
        }
        serde_json::from_str(&text).map_err(damaged)
    }

    /// Changes the agent `name`, and creates it if it is new. A file lock keeps other processes out
    /// meanwhile.
    pub fn update<T>(
        home: &Home,
        name: &str,
        change: impl FnOnce(&mut StoredAgent) -> Result<T>,
    ) -> Result<T> {
        home.create()?;
        let path = home.path().join(LOCK);
        let lock_guard = File::options().create(true).append(true).mode(0o600).open(&path);
        let _lock = lock_guard
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|error| Error::new(format!("Cannot lock {}: {error}.", path.display())))?;
        let mut store = Self::load(home)?;
        let index = store.agents.iter().position(|agent| agent.is_named(name));
        let index = index.unwrap_or_else(|| {
            let (name, seed) = (name.to_owned(), Seed::generate());
            store.agents.push(StoredAgent { name, seed, doors: Vec::new() });
            store.agents.len() - 1
        });
        let outcome = change(&mut store.agents[index])?;
        home.write_secret(FILE, (serde_json::to_string_pretty(&store)? + "\n").as_bytes())?;
        Ok(outcome)
    }

    /// Gives a door its relay's new address, or its room's new name.
    pub fn update_door(home: &Home, changed: &StoredDoor) -> Result<()> {
        let moved = &changed.access;
        let is_it =
            |door: &StoredDoor| (door.access.room, door.access.door) == (moved.room, moved.door);
        let agents = Self::load(home)?.agents;
        let Some(owner) = agents.iter().find(|agent| agent.doors.iter().any(is_it)) else {
            return Ok(());
        };
        Self::update(home, &owner.name, |agent| {
            let door = agent.doors.iter_mut().find(|door| is_it(door));
            door.into_iter().for_each(|door| door.clone_from(changed));
            Ok(())
        })
    }

    /// The agent `name`, or the only one. One whose pairing never finished does not count.
    pub fn choose(mut self, name: Option<&str>) -> Result<StoredAgent> {
        self.agents.retain(|agent| !agent.doors.is_empty());
        self.agents.retain(|agent| name.is_none_or(|name| agent.is_named(name)));
        if self.agents.len() > 1 {
            let names: Vec<_> = self.agents.iter().map(|each| format!("“{}”", each.name)).collect();
            return Err(Error::new(format!(
                "This computer has several agents: {}. Start terebyte with --agent NAME, or set \
                 TEREBYTE_AGENT, to say which one this is.",
                names.join(", ")
            )));
        }
        self.agents.pop().ok_or_else(|| Error::new(NO_DOORS))
    }
}

impl StoredAgent {
    fn is_named(&self, name: &str) -> bool {
        folded(&self.name) == folded(name)
    }

    /// Adds a door, replacing any older door into the same room.
    pub fn add_door(&mut self, room_name: String, access: Access) {
        match self.doors.iter_mut().find(|door| door.access.room == access.room) {
            Some(older) => (older.room_name, older.access) = (room_name, access),
            None => self.doors.push(StoredDoor { room_name, first_door: access.door, access }),
        }
    }
}
