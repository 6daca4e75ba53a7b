//! `fill_room COUNT` gives the first room in `TEREBYTE_HOME` that many files, for tests of size.
//!
//! They are named `Many/file-000000.txt` and so on, and are saved through the relay like any
//! others. Only their bytes are sent once and shared, which is what makes this quicker than `put`.

use std::sync::Arc;

use serde::Deserialize;
use specsmith_daemon::Home;
use specsmith_mcp::{Error, Result};
use terebyte_core::{Access, Cache, Replica, Settings};
use terebyte_rooms::{Action, Draft, Identity, MAX_FILES_IN_SAVE, RoomPath, Save, Seed};

#[derive(Deserialize)]
struct Keys {
    seed: Seed,
    rooms: Vec<Access>,
}

fn main() -> Result<()> {
    let count: usize = std::env::args().nth(1).ok_or(Error::new("Give a count."))?.parse()?;
    let home = Home::from_env("TEREBYTE_HOME", ".terebyte")?;
    let Keys { seed, rooms } =
        serde_json::from_slice(&std::fs::read(home.path().join("member.json"))?)?;
    let access = rooms.into_iter().next().ok_or(Error::new("Create a room first."))?;
    let scratch = tempfile::tempdir_in(home.path())?;
    let cache = Cache::open(&scratch.path().join("cache.db"))?;
    let relay = Settings { home, relay: None, relay_token: None }.relay_at(&access.relay);
    let replica = Replica::open(&cache, relay, Arc::new(Identity::new(&seed)), access);
    let content = replica.upload(&b"One of many.\n"[..])?;
    for first in (0..count).step_by(MAX_FILES_IN_SAVE) {
        let save = |number| {
            let path = RoomPath::parse(&format!("Many/file-{number:06}.txt"))?;
            Ok(Save { path, base: 0, content: Some(content.clone()) })
        };
        let numbers = first..count.min(first + MAX_FILES_IN_SAVE);
        let files: Vec<_> = numbers.map(save).collect::<Result<_>>()?;
        let draft = Draft::Act(Action::Save { files, undoes: None });
        replica.submit(|_| Ok::<_, Error>(draft.clone()))?;
    }
    Ok(())
}
