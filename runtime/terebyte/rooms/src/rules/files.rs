//! Saves, versions and folders.

use super::Judge;
use crate::error::ensure;
use crate::tables::{Store, Table};
use crate::{
    Content, Departure, DoorId, EventKind, File, Folder, Need, Page, Refusal, Result, RoomPath,
    Save, Saved, Version,
};

/// If the name in an add-only door's save is taken, it tries suffixes up to this number. After that
/// it takes suffixes from the previous entry's hash, so that nobody can block the save by taking
/// the names first.
const SMALL_SUFFIXES: u64 = 100;
const TOO_LONG: Refusal = Refusal::Invalid("the path is too long");

impl Store<'_> {
    pub fn file(&self, path: &RoomPath) -> Result<Option<File>> {
        self.get(Table::File.of(path))
    }

    pub fn file_or_hidden(&self, path: &RoomPath) -> Result<Option<File>> {
        self.file(path)?.map_or_else(|| self.get(Table::HiddenFile.of(path)), |file| Ok(Some(file)))
    }

    pub fn last_departure(&self, path: &RoomPath) -> Result<Option<Departure>> {
        self.get(Table::LastDeparture.of(path))
    }

    /// The last version number of the files that have left `path`, or 0.
    pub(super) fn last_number_used(&self, path: &RoomPath) -> Result<u64> {
        Ok(self.last_departure(path)?.map_or(0, |departure| departure.number))
    }

    pub fn folder(&self, path: &RoomPath) -> Result<Option<Folder>> {
        self.get(Table::Folder.as_child(path))
    }

    /// `path` with the case and Unicode form that the room already uses for it, or for its folders.
    pub fn spelling(&self, path: &RoomPath) -> Result<RoomPath> {
        if let Some(file) = self.file(path)? {
            return Ok(file.path);
        }
        if let Some(folder) = self.folder(path)? {
            return Ok(folder.path);
        }
        match path.parent() {
            Some(parent) => Ok(path.respelled(&self.spelling(&parent)?).map_err(|_| TOO_LONG)?),
            None => Ok(path.clone()),
        }
    }
}

impl Judge<'_, '_> {
    pub(super) fn save(&mut self, files: &[Save], undoes: Option<u64>) -> Result<EventKind> {
        let Some(terms) = self.terms else { return self.save_as_member(files, undoes) };
        let ([Save { path, base, content: Some(content) }], None) = (files, undoes) else {
            return Err(Refusal::NotAllowed(Need::Member).into());
        };
        check_content(content)?;

        let is_blind = !terms.permissions.read;
        let (path, base) = match (is_blind, terms.review) {
            (true, true) => return self.propose(path, 0, content, true),
            (true, false) => (self.free_path(path)?, 0),
            (false, _) => {
                self.require(if self.store.file(path)?.is_some() {
                    Need::Change
                } else {
                    Need::Add
                })?;
                self.pass_claim(path)?;
                (path.clone(), *base)
            }
        };
        if terms.review {
            return self.propose(&path, base, content, false);
        }
        let saved = self.add_version(&path, base, Some(content), self.header.door)?;
        Ok(EventKind::Saved { files: vec![saved], undoes: None })
    }

    fn save_as_member(&mut self, files: &[Save], undoes: Option<u64>) -> Result<EventKind> {
        let author = self.header.door;
        let save =
            |file: &Save| self.add_version(&file.path, file.base, file.content.as_ref(), author);
        let files = files.iter().map(save).collect::<Result<_>>()?;
        self.note_undo(undoes)?;
        Ok(EventKind::Saved { files, undoes })
    }

    pub(super) fn add_version(
        &mut self,
        path: &RoomPath,
        base: u64,
        content: Option<&Content>,
        author: DoorId,
    ) -> Result<Saved> {
        content.map(check_content).transpose()?;
        let latest = self.store.file_or_hidden(path)?.map(|file| file.latest);
        let exists = latest.as_ref().is_some_and(|latest| latest.content.is_some());
        let latest = match latest {
            Some(latest) => latest.number,
            None => self.store.last_number_used(path)?,
        };
        let path = self.store.spelling(path)?;
        ensure(exists || content.is_some(), Refusal::NoSuchFile(path.clone()))?;
        ensure(
            base == latest || (base == 0 && !exists),
            Refusal::Stale { path: path.clone(), latest },
        )?;
        if !exists {
            self.check_place(&path)?;
        }
        if exists != content.is_some() {
            self.set_listed(&path, !exists)?;
        }

        let (time, position, number) = (self.header.time, self.header.position, latest + 1);
        let latest = Version { number, author, time, position, content: content.cloned() };
        self.store.put(Table::Version.all_of(&path).number(number), &latest);
        let table = if content.is_some() { Table::File } else { Table::HiddenFile };
        self.store.put(table.of(&path), &File { path: path.clone(), latest });
        Ok(Saved { path, version: number, size: content.map(|content| content.size) })
    }

    /// Removes a file and all its versions from its path, and returns the versions.
    pub(super) fn remove_file(
        &mut self,
        file: &File,
        to: Option<RoomPath>,
    ) -> Result<Vec<Version>> {
        let File { path, latest } = file;
        let versions: Vec<Version> = self.store.scan(Table::Version.all_of(path), Page::ALL)?;
        for version in &versions {
            self.store.remove(Table::Version.all_of(path).number(version.number));
        }
        if latest.content.is_some() {
            self.set_listed(path, false)?;
        }
        self.store.remove(Table::HiddenFile.of(path));
        self.store.remove(Table::OldestKept.of(path));
        let (position, author) = (self.header.position, self.header.door);
        let departure = Departure { position, author, number: latest.number + 1, to };
        self.store.put(Table::Departure.all_of(path).number(position), &departure);
        self.store.put(Table::LastDeparture.of(path), &departure);
        Ok(versions)
    }

    /// A file cannot be where a folder is, or inside a file.
    pub(super) fn check_place(&self, path: &RoomPath) -> Result<()> {
        if let Some(folder) = self.store.folder(path)? {
            return Err(Refusal::IsFolder(folder.path).into());
        }
        for folder in folders_above(path) {
            // A folder that holds files has passed this check, and so have those above it.
            if self.store.folder(&folder)?.is_some() {
                break;
            }
            if let Some(file) = self.store.file(&folder)? {
                return Err(Refusal::InsideFile(file.path).into());
            }
        }
        Ok(())
    }

    /// Adds a file to the listings and file counts of the room and its folders, or removes it from
    /// them.
    pub(super) fn set_listed(&mut self, path: &RoomPath, is_listed: bool) -> Result<()> {
        let recount = |count: u64| if is_listed { count + 1 } else { count.saturating_sub(1) };
        for path in folders_above(path) {
            let key = Table::Folder.as_child(&path);
            let folder = self.store.folder(&path)?.unwrap_or(Folder { path, files: 0 });
            match recount(folder.files) {
                0 => self.store.remove(key),
                files => self.store.put(key, &Folder { files, ..folder }),
            }
        }
        let count = recount(self.store.get(Table::FileCount.key())?.unwrap_or(0));
        self.store.put(Table::FileCount.key(), &count);
        if is_listed {
            self.store.put(Table::FileInFolder.as_child(path), path);
            self.store.remove(Table::HiddenFile.of(path));
        } else {
            self.store.remove(Table::FileInFolder.as_child(path));
            self.store.remove(Table::File.of(path));
        }
        Ok(())
    }

    /// The path at which an add-only door's file is saved. Such a door cannot see the room, so each
    /// name that is taken gains a suffix.
    pub(super) fn free_path(&self, wanted: &RoomPath) -> Result<RoomPath> {
        let mut path: Option<RoomPath> = None;
        let mut names = wanted.as_str().split('/').peekable();
        while let Some(name) = names.next() {
            let folder = path.as_ref().map_or("", RoomPath::as_str);
            let plain = RoomPath::parse(&format!("{folder}/{name}")).map_err(|_| TOO_LONG)?;
            let (unforeseen, _) = self.header.previous.0.as_chunks();
            let unforeseen = unforeseen.iter().map(|bytes| u32::from_be_bytes(*bytes).into());
            let mut numbers = (2..SMALL_SUFFIXES).chain(unforeseen);
            let mut candidate = plain.clone();
            while self.is_taken(&candidate, names.peek().is_none())? {
                candidate = numbers
                    .next()
                    .and_then(|number| plain.numbered(number).ok())
                    .ok_or(TOO_LONG)?;
            }
            path = Some(candidate);
        }
        Ok(path.unwrap_or_else(|| wanted.clone()))
    }

    fn is_taken(&self, path: &RoomPath, by_anything: bool) -> Result<bool> {
        if !by_anything {
            return Ok(self.store.file(path)?.is_some());
        }
        Ok(self.store.file_or_hidden(path)?.is_some()
            || self.store.folder(path)?.is_some()
            || self.store.claim(path, self.header.time)?.is_some())
    }
}

fn check_content(content: &Content) -> Result<(), Refusal> {
    ensure(content.is_well_formed(), Refusal::Invalid("a file's size does not fit its parts"))
}

fn folders_above(path: &RoomPath) -> impl Iterator<Item = RoomPath> {
    std::iter::successors(path.parent(), RoomPath::parent)
}
