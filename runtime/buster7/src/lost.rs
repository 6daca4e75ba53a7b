//! Sessions that ended without `kill_sessions`, and what became of each.
//!
//! A session's folder holds its id and name. A folder that no live terminal accounts for is moved
//! into `lost.json`, so that a caller who comes back for the session can be told.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::shell;

const FILE: &str = "lost.json";
const LABEL_FILE: &str = "session.json";
/// Older ones are forgotten, and get the error of any unknown session.
const MAX_REMEMBERED: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Stopped,
    /// No keeper was found for it.
    Vanished,
    /// Some keepers were found and could not be adopted. It may be one of theirs.
    NotAdopted,
}

/// Newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Lost {
    sessions: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    id: String,
    name: String,
    /// What became of it, as the end of a sentence.
    #[serde(default)]
    fate: String,
}

/// Writes a session's id and name into its folder.
pub fn label(folder: &Path, id: &str, name: &str) -> io::Result<()> {
    let entry = Entry { id: id.into(), name: name.into(), fate: String::new() };
    fs::write(folder.join(LABEL_FILE), serde_json::to_vec(&entry)?)
}

impl Lost {
    /// Records and deletes the folders of all sessions except those in `live`. The record only
    /// improves an error message, so a file that cannot be read or written is ignored.
    pub fn collect(home: &Path, live: &[&Path], cause: Cause) -> Self {
        let mut lost: Self = read(&home.join(FILE)).unwrap_or_default();
        let mut leftovers = shell::session_folders(home);
        leftovers.retain(|folder| !live.contains(&folder.as_path()));
        for label in leftovers.iter().map(|folder| folder.join(LABEL_FILE)) {
            if let Some(entry) = read::<Entry>(&label) {
                lost.sessions.insert(0, Entry { fate: fate(cause, &label), ..entry });
            }
        }
        if cause != Cause::NotAdopted && !leftovers.is_empty() {
            lost.sessions.truncate(MAX_REMEMBERED);
            let _ = lost.save(home);
            leftovers.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
        }
        lost
    }

    /// Call this when a new session takes the name, so that errors no longer describe the lost one.
    pub fn forget_name(&mut self, home: &Path, name: &str) {
        let mut named = self.sessions.iter_mut().filter(|entry| entry.name == name).peekable();
        if named.peek().is_some() {
            named.for_each(|entry| entry.name.clone_from(&entry.id));
            let _ = self.save(home);
        }
    }

    /// A sentence about the session with this id or name.
    pub fn explain(&self, wanted: &str) -> Option<String> {
        let entry = self.sessions.iter().find(|it| it.id == wanted || it.name == wanted)?;
        Some(format!("That session {}.", entry.fate))
    }

    fn save(&self, home: &Path) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(home)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.persist(home.join(FILE))?;
        Ok(())
    }
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn fate(cause: Cause, label: &Path) -> String {
    let made = fs::metadata(label).and_then(|file| file.modified()).ok();
    let made = made.and_then(|time| Timestamp::try_from(time).ok());
    match boot_time().filter(|boot| made.is_some_and(|made| made < *boot)) {
        Some(boot) => format!(
            "and its programs ended when the machine shut down. It started again at {boot:.0}"
        ),
        None if cause == Cause::Stopped => format!(
            "and its programs were ended at {:.0}, when the daemon was stopped by `b7 stop`, a \
             signal or a shutdown",
            Timestamp::now()
        ),
        None if cause == Cause::Vanished => {
            "was killed while no daemon ran, as can happen at a logout".into()
        }
        None => "may still be running, but this daemon could not take it over. Its log says why, \
                 and `b7 stop` ends it"
            .into(),
    }
}

fn boot_time() -> Option<Timestamp> {
    // Both of these count the time that the machine has slept.
    #[cfg(target_os = "linux")]
    const UPTIME: ClockId = ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    const UPTIME: ClockId = ClockId::Monotonic;
    Timestamp::now().checked_sub(SignedDuration::from_secs(clock_gettime(UPTIME).tv_sec)).ok()
}
