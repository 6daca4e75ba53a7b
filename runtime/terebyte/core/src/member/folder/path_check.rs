//! Checks that a room can take a new file. A file cannot have the path of a folder, or be inside
//! another file.

use std::collections::{BTreeSet, HashMap};

use terebyte_rooms::{Refusal, Result, Room, RoomPath};

use super::mapping::folders_above;

pub struct PathCheck<'a> {
    room: &'a Room<'a>,
    /// The keys of the files that will be deleted first. `added` has those that have been accepted
    /// so far.
    deleted: BTreeSet<String>,
    added: BTreeSet<String>,
    /// For each folder seen: whether the room has it, or the file that is in its way.
    folders: HashMap<String, Result<bool, Refusal>>,
}

impl<'a> PathCheck<'a> {
    pub fn new(room: &'a Room<'a>, deleted: BTreeSet<String>) -> Self {
        Self { room, deleted, added: BTreeSet::new(), folders: HashMap::new() }
    }

    /// Accepts a file, or returns the conflict that prevents it.
    pub fn take(&mut self, path: &RoomPath) -> Result<Option<Refusal>> {
        let key = path.key();
        let has_parent = match path.parent() {
            Some(parent) => match self.folder(&parent)? {
                Ok(exists) => exists,
                Err(refusal) => return Ok(Some(refusal)),
            },
            None => true,
        };
        if let Some(file) = folders_above(&key).position(|above| self.added.contains(above)) {
            let above = std::iter::successors(path.parent(), RoomPath::parent).nth(file);
            return Ok(above.map(Refusal::InsideFile));
        }
        let stored = if has_parent { self.room.file_count(Some(path))? } else { 0 };
        if stored > count_below(&self.deleted, &key) || count_below(&self.added, &key) > 0 {
            return Ok(Some(Refusal::IsFolder(path.clone())));
        }
        self.added.insert(key);
        Ok(None)
    }

    fn folder(&mut self, path: &RoomPath) -> Result<Result<bool, Refusal>> {
        let key = path.key();
        if let Some(known) = self.folders.get(&key) {
            return Ok(known.clone());
        }
        let outer = path.parent().map_or(Ok(Ok(true)), |parent| self.folder(&parent))?;
        let found = match outer {
            Ok(true) => match self.room.file(path)?.filter(|_| !self.deleted.contains(&key)) {
                Some(file) => Err(Refusal::InsideFile(file.path)),
                None => Ok(self.room.folder(path)?.is_some()),
            },
            outer => outer,
        };
        self.folders.insert(key, found.clone());
        Ok(found)
    }
}

fn count_below(keys: &BTreeSet<String>, folder: &str) -> u64 {
    // `0` is the character after `/`.
    keys.range(format!("{folder}/")..format!("{folder}0")).count() as u64
}
