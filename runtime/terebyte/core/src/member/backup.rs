//! The member's rooms in one sealed file, and recovery from it or from the words alone.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use specsmith_mcp::{Error, Result};
use terebyte_relay::{Folder, Restored};
use terebyte_rooms::{Seed, Time};
use walkdir::WalkDir;

use super::archive::{self, Reader, Writer};
use super::keys::Keys;
use super::open_room::OpenRoom;
use super::session::Session;
use super::{Member, rooms};
use crate::access::length;
use crate::plural::count;
use crate::{Access, RelayAddress, Replica, now};

const KIND: &str = "backup";
const LAST_BACKUP: &str = "last backup";
const RECENT: Time = 7 * 24 * 60 * 60 * 1000;

#[derive(Serialize, Deserialize)]
enum Record {
    Room(Access),
    /// Begins one of the local relay's files.
    File(String),
    Bytes(Vec<u8>),
}

/// The rooms that a backup lists, with how many were added to the local relay and how many it
/// already had.
#[derive(Default)]
struct Unpacked {
    rooms: Vec<Access>,
    added: usize,
    kept: usize,
}

/// What a backup holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Backup {
    time: Time,
    /// The length of each local room's log, by the room's id.
    lengths: BTreeMap<String, u64>,
    /// How many rooms are on other relays. The backup holds only their addresses.
    #[serde(skip)]
    elsewhere: usize,
}

impl Backup {
    pub(super) fn last(session: &Session) -> Result<Option<Self>> {
        Ok(session.cache.get(LAST_BACKUP)?)
    }

    /// When it was made, if it holds the room.
    pub(super) fn time_of(&self, room: &str) -> Option<Time> {
        self.lengths.contains_key(room).then_some(self.time)
    }

    /// Whether it holds all of the room, or held all of it less than a week ago.
    pub(super) fn is_recent(&self, room: &str, length: u64) -> bool {
        self.lengths.get(room).is_some_and(|held| *held >= length || now() - self.time < RECENT)
    }

    /// Records each room's length before the copy is made, so the backup holds at least that much.
    fn of(member: &Member) -> Result<Self> {
        let mut backup = Self { time: now(), lengths: BTreeMap::new(), elsewhere: 0 };
        for open in rooms::all(member)? {
            if open.replica.access().relay != RelayAddress::Local {
                backup.elsewhere += 1;
                continue;
            }
            // The backup copies the relay's files, so it does not need the relay to answer.
            let _reported_by_other_commands = open.replica.sync();
            backup.lengths.insert(rooms::id_of(&open), length(open.replica.pin()?));
        }
        Ok(backup)
    }
}

impl Member {
    /// Writes a backup to `file`, and returns a message for the member.
    pub fn backup_to(&self, file: &Path, may_overwrite: bool) -> Result<String> {
        if !may_overwrite && file.symlink_metadata().is_ok() {
            let file = file.display();
            return Err(Error::new(format!(
                "{file} already exists. Name a new file, or add --force."
            )));
        }
        let backup = archive::replace(file, |output| self.backup_into(output))?;
        self.record_backup(&backup)?;
        let mut message = format!(
            "Wrote {} to {}. It opens only with your recovery words.",
            count(backup.lengths.len(), "room"),
            file.display()
        );
        if backup.elsewhere > 0 {
            let others = count(backup.elsewhere, "room");
            message += &format!("\nOf {others} on other relays, it holds only the address.");
        }
        Ok(message)
    }

    /// Writes a backup to `output`. Call [`record_backup`](Self::record_backup) once the member has
    /// received all of it.
    pub fn backup_into(&self, output: impl Write) -> Result<Backup> {
        let (session, home, backup) = (self.session()?, &self.settings.home, Backup::of(self)?);
        let (rooms, scratch) = (Keys::of(home)?.rooms, tempfile::tempdir_in(home.path())?);
        let mut archive = Writer::new(KIND, &session.seed, output)?;
        rooms.into_iter().try_for_each(|room| archive.add(&Record::Room(room)))?;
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
        Ok(backup)
    }

    pub fn record_backup(&self, backup: &Backup) -> Result<()> {
        Ok(self.session()?.cache.set(LAST_BACKUP, backup)?)
    }

    /// Restores the keys, and the rooms in the backup and on the relay. The keys are locked with
    /// `passphrase`, if there is one. Returns a message for the member.
    pub fn recover(
        &self,
        words: &str,
        passphrase: Option<&str>,
        backup: Option<&mut dyn Read>,
    ) -> Result<String> {
        let (seed, mut unpacked) = (Seed::from_words(words)?, Unpacked::default());
        self.install_seed(seed.clone(), passphrase, |_| {
            self.unpack_into_relay(&seed, backup).map(|found| unpacked = found)
        })?;
        let notes = self.register_rooms(unpacked).map_err(|why| {
            Error::new(format!("Your keys are restored, but the relay listed no rooms. {why}"))
        })?;
        Ok(match Keys::of(&self.settings.home)?.rooms.len() {
            0 => format!(
                "Restored your keys, but {} has none of your rooms. Recover again with a backup, \
                 or with --relay URL.{notes}",
                self.settings.address()
            ),
            rooms => format!("Restored your keys and {}.{notes}", count(rooms, "room")),
        })
    }

    /// Like [`recover`](Self::recover), for a member whose keys are open and stay as they are.
    pub fn recover_rooms(&self, backup: Option<&mut dyn Read>) -> Result<String> {
        let known = || Keys::of(&self.settings.home).map(|keys| keys.rooms.len());
        let (before, has_backup) = (known()?, backup.is_some());
        let unpacked = self.unpack_into_relay(&self.session()?.seed, backup)?;
        let added = unpacked.added;
        let notes = self.register_rooms(unpacked)?;
        match added.max(known()? - before) {
            0 if has_backup => {
                Err(Error::new(format!("The backup has no room that is missing here.{notes}")))
            }
            0 => Err(Error::new(format!(
                "No room of yours that is missing here was found at {}. Check the address, or \
                 give a backup.{notes}",
                self.settings.address()
            ))),
            rooms => Ok(format!("Restored {}.{notes}", count(rooms, "room"))),
        }
    }

    fn unpack_into_relay(&self, seed: &Seed, backup: Option<&mut dyn Read>) -> Result<Unpacked> {
        let Some(backup) = backup else { return Ok(Unpacked::default()) };
        let store = tempfile::tempdir_in(self.settings.home.path())?;
        let rooms = unpack(Reader::new(KIND, seed, backup)?, store.path())?;
        let Restored { added, kept } = match fs::read_dir(store.path())?.next() {
            Some(_) => Folder::of(&self.settings.home)?.restore(store.path())?,
            None => Restored::default(),
        };
        Ok(Unpacked { rooms, added, kept })
    }

    /// Registers the rooms in a backup and those that the relay lists. Returns a line for each
    /// thing that the member should know.
    fn register_rooms(&self, Unpacked { mut rooms, added, kept }: Unpacked) -> Result<String> {
        let (session, home) = (self.session()?, &self.settings.home);
        // A room's stored address may be newer than the one in the backup, so it is kept.
        let known = Keys::of(home)?.rooms;
        rooms.retain(|access| known.iter().all(|known| known.room != access.room));
        Keys::remember(home, rooms)?;
        let mut notes = String::new();
        if kept > 0 {
            let kept = count(kept, "room");
            notes +=
                &format!("\nThis computer already had {kept} of the backup's, left as it was.");
        }
        let (relay, mut listed) = (self.settings.relay_at(&self.settings.address()), Vec::new());
        for found in Replica::discover(&session.cache, &relay, &session.identity)? {
            match found {
                Ok(replica) => listed.push(replica.access().clone()),
                Err(why) if why.is_lost_history() => {}
                Err(why) => notes += &format!("\nA room that the relay lists was skipped. {why}"),
            }
        }
        Keys::remember(home, listed)?;
        for open in rooms::all(self)? {
            let is_from_backup = added > 0 && open.replica.access().relay == RelayAddress::Local;
            if is_from_backup || open.replica.access().relay == *relay.address() {
                notes += &check_restored(&open, is_from_backup)?;
            }
        }
        Ok(notes)
    }
}

/// Syncs a restored room, which closes again any door that this computer knows was revoked. A new
/// computer has no such record, so the returned note asks the member to check the open doors.
fn check_restored(open: &OpenRoom, is_from_backup: bool) -> Result<String> {
    let refreshed = open.refresh();
    let name = open.read(|room| Ok(room.name()?)).ok().flatten();
    let name = name.unwrap_or_else(|| rooms::id_of(open));
    if let Err(why) = refreshed {
        return Ok(format!("\n“{name}” cannot be used. {why}"));
    }
    let mut agents = open.read(|room| Ok(room.agents()?))?;
    agents.retain(|agent| is_from_backup && agent.revoked.is_none() && agent.terms.is_live(now()));
    let names: Vec<_> = agents.into_iter().map(|agent| agent.name).collect();
    Ok(match names.join(", ") {
        names if names.is_empty() => names,
        names => format!(
            "\n“{name}” is open to {names}. Revoke any door that you closed after the backup."
        ),
    })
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
