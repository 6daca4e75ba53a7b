//! The member's rooms in one sealed file, and recovery from it or from the words alone.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use specsmith_mcp::{Error, Result};
use terebyte_relay::Folder;
use terebyte_rooms::Seed;
use walkdir::WalkDir;

use super::Member;
use super::archive::{self, Reader, Writer};
use super::keys::Keys;
use crate::plural::count;
use crate::{Access, RelayAddress, Replica};

const KIND: &str = "backup";

#[derive(Serialize, Deserialize)]
enum Record {
    Room(Access),
    /// Begins one of the local relay's files.
    File(String),
    Bytes(Vec<u8>),
}

impl Member {
    /// Says what it wrote.
    pub fn backup_to(&self, file: &Path, may_overwrite: bool) -> Result<String> {
        if !may_overwrite && file.symlink_metadata().is_ok() {
            let file = file.display();
            return Err(Error::new(format!(
                "{file} already exists. Name a new file, or add --force."
            )));
        }
        let mut rooms = Vec::new();
        archive::replace(file, |output| self.backup_into(output).map(|written| rooms = written))?;
        let local = rooms.iter().filter(|room| room.relay == RelayAddress::Local).count();
        let mut message = format!(
            "Wrote {} to {}. It opens only with your recovery words.",
            count(local, "room"),
            file.display()
        );
        if local < rooms.len() {
            let others = count(rooms.len() - local, "room");
            message += &format!("\nOf {others} on other relays, it holds only the address.");
        }
        Ok(message)
    }

    /// Gives the rooms that the backup lists.
    pub fn backup_into(&self, output: impl Write) -> Result<Vec<Access>> {
        let (session, home) = (self.session()?, &self.settings.home);
        let (rooms, scratch) = (Keys::of(home)?.rooms, tempfile::tempdir_in(home.path())?);
        let mut archive = Writer::new(KIND, &session.seed, output)?;
        rooms.iter().try_for_each(|room| archive.add(&Record::Room(room.clone())))?;
        let store = scratch.path().join("store");
        if Folder::of(home)?.back_up(&store)? {
            for entry in WalkDir::new(&store) {
                let path = entry?.into_path();
                if path.is_file() {
                    archive.add(&Record::File(path.strip_prefix(&store)?.display().to_string()))?;
                    archive.add_bytes(File::open(path)?, Record::Bytes)?;
                }
            }
        }
        archive.finish()?;
        Ok(rooms)
    }

    /// Restores the keys, with no lock, and the rooms of the backup and the relay. Says what it did.
    pub fn recover(&self, words: &str, backup: Option<&mut dyn Read>) -> Result<String> {
        let (seed, home, mut rooms) = (Seed::from_words(words)?, &self.settings.home, Vec::new());
        Keys::adopt(home, &seed, || {
            let Some(backup) = backup else { return Ok(()) };
            let store = tempfile::tempdir_in(home.path())?;
            rooms = unpack(Reader::new(KIND, &seed, backup)?, store.path())?;
            if fs::read_dir(store.path())?.next().is_some() {
                Folder::of(home)?.restore(store.path())?;
            }
            Ok(())
        })?;
        Keys::remember(home, rooms)?;
        let problems = self.discover().map_err(|why| {
            Error::new(format!("Your keys are restored, but the relay listed no rooms. {why}"))
        })?;
        Ok(match Keys::of(home)?.rooms.len() {
            0 => format!(
                "Restored your keys, but {} has none of your rooms. Recover again with a backup, \
                 or with --relay URL.{problems}",
                self.settings.address()
            ),
            rooms => format!("Restored your keys and {}.{problems}", count(rooms, "room")),
        })
    }

    /// Remembers the rooms that the relay lists, and gives a line for each that fails its check.
    fn discover(&self) -> Result<String> {
        let (session, relay) = (self.session()?, self.settings.relay_at(&self.settings.address()));
        let (mut rooms, mut problems) = (Vec::new(), String::new());
        for found in Replica::discover(&session.cache, &relay, &session.identity)? {
            match found {
                Ok(replica) => rooms.push(replica.access().clone()),
                Err(why) => {
                    problems += &format!("\nA room that the relay lists was skipped. {why}")
                }
            }
        }
        Keys::remember(&self.settings.home, rooms).map(|()| problems)
    }
}

fn unpack(mut archive: Reader<impl Read>, store: &Path) -> Result<Vec<Access>> {
    let is_inside =
        |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let (mut rooms, mut file) = (Vec::new(), None::<File>);
    while let Some(record) = archive.next()? {
        match (record, &mut file) {
            (Record::Room(access), _) => rooms.push(access),
            (Record::File(name), _) if is_inside(&name) => {
                let path = store.join(name);
                fs::create_dir_all(path.parent().unwrap_or(store))?;
                file = Some(File::create(path)?);
            }
            (Record::Bytes(bytes), Some(file)) => file.write_all(&bytes)?,
            _ => return Err(archive::damaged(KIND)),
        }
    }
    Ok(rooms)
}
