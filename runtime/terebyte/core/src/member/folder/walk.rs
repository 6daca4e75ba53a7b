//! Lists the files in a folder on disk. The only files that a walk reads are ignore files.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind::NotFound};
use std::mem;
use std::path::{Path, PathBuf};

use terebyte_rooms::MAX_FILE_BYTES;

use super::draft::DRAFT_PREFIX;
use super::ignored::{Filter, Reason, Rules};
use super::mapping::Mapping;
use super::scope::Scope;
use super::stamp::Stamp;

pub struct Found {
    pub relative: PathBuf,
    pub stamp: Stamp,
    /// Only `get` finds links, which it replaces.
    pub is_link: bool,
}

/// The result of a walk. The maps are indexed by the key of the path in the room.
#[derive(Default)]
pub struct Listing {
    pub files: HashMap<String, Found>,
    /// Files that have the same key as another file, because their names differ only in case or
    /// Unicode form.
    pub name_clashes: Vec<(String, Found)>,
    /// How each folder is spelled on disk.
    pub folders: HashMap<String, String>,
    /// Paths that the walk skipped. A file that was not found may still exist there, and nothing
    /// may be written there.
    pub excluded: HashMap<String, (String, Reason)>,
    /// Names that a room cannot have.
    pub invalid_names: Vec<(String, Reason)>,
    /// Temporary files that a killed pass left behind.
    pub drafts: Vec<PathBuf>,
}

pub struct Walk<'a, 'f> {
    pub mapping: &'a Mapping,
    pub scope: &'a Scope,
    pub home: &'a Path,
    /// `None` for `get`, which must also see the files that would stay out of a room.
    pub filter: Option<&'a mut Filter<'f>>,
    pub listing: Listing,
}

impl Walk<'_, '_> {
    pub fn run(mut self) -> io::Result<Listing> {
        let Mapping { root, place, only } = self.mapping;
        match only.as_ref().zip(place.as_ref()) {
            Some((name, path)) => match root.join(name).symlink_metadata() {
                Err(error) if error.kind() == NotFound => {}
                metadata => self.add_file(path.key(), name.into(), &metadata?),
            },
            None if !root.try_exists()? => {}
            None => self.enter("", false)?,
        }
        Ok(self.listing)
    }

    fn enter(&mut self, folder: &str, is_covered: bool) -> io::Result<()> {
        let rules = match self.filter.as_mut().map(|filter| filter.rules_in(folder)) {
            Some(Err((_, reason))) => return Err(io::Error::other(reason.to_string())),
            Some(Ok(rules)) => rules,
            None => Rules::default(),
        };
        let mut inner = Vec::new();
        for entry in fs::read_dir(self.mapping.root.join(folder))? {
            inner.extend(self.visit(folder, &entry?, &rules, is_covered)?);
        }
        // Recurse only after this folder has been closed, so that a deep tree needs one file
        // descriptor.
        inner.sort();
        for (relative, key) in inner {
            if let Err(error) = self.enter(&relative, is_covered || self.scope.covers(&key)) {
                self.exclude(key.clone(), &relative, Reason::Unreadable(error.to_string()));
            }
            self.listing.folders.entry(key).or_insert(relative);
        }
        Ok(())
    }

    /// Records one directory entry. If it is a folder to enter, returns its relative path and its
    /// key.
    fn visit(
        &mut self,
        folder: &str,
        entry: &DirEntry,
        rules: &Rules,
        is_covered: bool,
    ) -> io::Result<Option<(String, String)>> {
        let name = entry.file_name();
        let separator = if folder.is_empty() { "" } else { "/" };
        let relative = [folder, separator, &name.to_string_lossy()].concat();
        if name.as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()) {
            self.listing.drafts.push(relative.into());
            return Ok(None);
        }
        let path = match name.to_str() {
            Some(_) => self.mapping.path_of(&relative).map_err(Reason::from),
            None => Err(Reason::Name("is not UTF-8".to_owned())),
        };
        let key = path.map(|path| path.key());
        let wanted = key.as_deref().unwrap_or_default();
        let is_covered = is_covered || self.scope.covers(wanted);
        if !is_covered && !self.scope.leads_into(wanted) {
            return Ok(None);
        }
        let metadata = match entry.metadata() {
            Err(error) if error.kind() == NotFound => return Ok(None),
            metadata => metadata?,
        };
        let size = (!metadata.is_dir()).then_some(metadata.len());
        let reason = match &self.filter {
            _ if metadata.is_dir() && entry.path() == self.home => Some(Reason::Own),
            Some(filter) => filter.judge(rules, &relative, size),
            None => None,
        };
        match (key, reason) {
            (Err(fault), reason) => {
                self.listing.invalid_names.push((relative, reason.unwrap_or(fault)))
            }
            (Ok(key), Some(reason)) => self.exclude(key, &relative, reason),
            (Ok(key), None) if metadata.is_dir() => return Ok(Some((relative, key))),
            (Ok(_), None) if metadata.is_file() && !is_covered => {}
            (Ok(key), None) => self.add_file(key, relative.into(), &metadata),
        }
        Ok(None)
    }

    fn add_file(&mut self, key: String, relative: PathBuf, metadata: &Metadata) {
        let is_link = metadata.is_symlink();
        let reason = match is_link {
            true if self.filter.is_some() || self.scope.leads_into(&key) => Some(Reason::Link),
            true => None,
            false if !metadata.is_file() => Some(Reason::Special),
            false => (metadata.len() > MAX_FILE_BYTES).then_some(Reason::TooLarge),
        };
        if let Some(reason) = reason {
            return self.exclude(key, &relative.to_string_lossy(), reason);
        }
        let mut found = Found { relative, stamp: Stamp::of(metadata), is_link };
        match self.listing.files.entry(key) {
            Entry::Vacant(free) => drop(free.insert(found)),
            Entry::Occupied(mut taken) => {
                if found.relative < taken.get().relative {
                    mem::swap(taken.get_mut(), &mut found);
                }
                self.listing.name_clashes.push((taken.key().clone(), found));
            }
        }
    }

    fn exclude(&mut self, key: String, relative: &str, reason: Reason) {
        self.listing.excluded.insert(key, (relative.to_owned(), reason));
    }
}
