//! A room's files as one agent sees them. Its own saves that await review appear in place of the
//! latest versions.

use std::collections::BTreeMap;

use specsmith_mcp::{Error, Result};
use specsmith_spelling::nearest;
use terebyte_rooms::{Content, DoorId, File, Page, Review, Room, RoomPath};

use crate::reading::Source;
use crate::{lookalikes, moves};

/// How many of a folder's files are compared with a mistyped name.
const MAX_COMPARED: usize = 1000;

#[derive(Clone)]
pub struct VisibleFile {
    pub path: RoomPath,
    pub content: Content,
    /// The version that a save over this names as its base.
    pub version: u64,
    /// The review in which this waits for the member.
    pub review: Option<u64>,
}

pub struct View<'a> {
    pub room: &'a Room<'a>,
    pub door: DoorId,
}

impl View<'_> {
    pub fn file(&self, path: &RoomPath) -> Result<Option<VisibleFile>> {
        match self.room.pending(self.door, path)? {
            Some(review) => Ok(Some(VisibleFile::pending(review))),
            None => Ok(self.room.file(path)?.and_then(VisibleFile::saved)),
        }
    }

    pub fn existing(&self, path: &RoomPath) -> Result<VisibleFile> {
        match self.file(path)? {
            Some(file) => Ok(file),
            None => Err(self.not_found_error(path)?),
        }
    }

    /// Up to `limit` files at or below `path` after the first `skip`, and how many there are in all.
    pub fn files(
        &self,
        path: Option<&RoomPath>,
        skip: usize,
        limit: usize,
    ) -> Result<(Vec<VisibleFile>, u64)> {
        if let Some(file) = path.map(|path| self.file(path)).transpose()?.flatten() {
            return Ok(([file].into_iter().skip(skip).collect(), 1));
        }
        let mut pending = self.room.reviews(Page::ALL)?;
        pending.retain(|review| review.author == self.door && is_within(&review.path, path));
        let mut total = self.room.file_count(path)?;
        for review in &pending {
            total += u64::from(self.room.file(&review.path)?.is_none());
        }
        if let (Some(path), 0) = (path, total) {
            let hint = match moves::whereabouts(self.room, path)? {
                Some(whereabouts) => format!(" {whereabouts}"),
                None => lookalikes::path_hint(self.room, path)?,
            };
            let reason =
                format!("There is no folder “{path}”.{hint} files_list alone shows every file.");
            return Err(Error::new(reason));
        }
        let skip = skip.min(total as usize);
        // Pending files must be sorted among the saved ones, so if there are any, read from the
        // start of the list.
        let skipped = if pending.is_empty() { skip } else { 0 };
        let saved = self.room.files(path, Page::forwards(skipped, skip - skipped + limit))?;
        let saved = saved.into_iter().filter_map(VisibleFile::saved);
        if pending.is_empty() {
            return Ok((saved.collect(), total));
        }
        let all = saved.chain(pending.into_iter().map(VisibleFile::pending));
        let sorted: BTreeMap<_, _> = all.map(|file| (file.path.key(), file)).collect();
        Ok((sorted.into_values().skip(skip - skipped).take(limit).collect(), total))
    }

    pub fn not_found_error(&self, path: &RoomPath) -> Result<Error> {
        if self.room.folder(path)?.is_some() {
            return Ok(Error::new(format!(
                "“{path}” is a folder. files_list shows what is in it."
            )));
        }
        if self.room.file_or_hidden(path)?.is_some() {
            let reason = format!("The member deleted “{path}”. Ask them to restore it.");
            return Ok(Error::new(reason));
        }
        if let Some(whereabouts) = moves::whereabouts(self.room, path)? {
            return Ok(Error::new(format!("{whereabouts} files_list shows the files.")));
        }
        let beside = self.room.files_in(path.parent().as_ref(), Page::forwards(0, MAX_COMPARED))?;
        let meant = nearest(path.name(), beside.iter().map(|file| file.path.name()));
        let nearest = beside.iter().find(|file| Some(file.path.name()) == meant);
        let hint = match (lookalikes::path_hint(self.room, path)?, nearest) {
            (hint, Some(file)) if hint.is_empty() => format!(" Did you mean “{}”?", file.path),
            (hint, _) => hint,
        };
        Ok(Error::new(format!("There is no file “{path}”.{hint} files_list shows the files.")))
    }
}

impl VisibleFile {
    pub fn source(&self) -> Source<'_> {
        Source { path: &self.path, content: &self.content }
    }

    fn saved(file: File) -> Option<Self> {
        let (content, version) = (file.latest.content?, file.latest.number);
        Some(Self { path: file.path, content, version, review: None })
    }

    fn pending(review: Review) -> Self {
        let Review { id, path, base, content, .. } = review;
        Self { path, content, version: base, review: Some(id) }
    }
}

/// Reads an optional path, in which `/`, `.` and nothing mean the whole room.
pub fn scope(typed: Option<&str>) -> Result<Option<RoomPath>> {
    match RoomPath::parse(typed.unwrap_or_default()) {
        Err(terebyte_rooms::PathError::Empty) => Ok(None),
        parsed => Ok(Some(parsed?)),
    }
}

pub fn is_within(path: &RoomPath, scope: Option<&RoomPath>) -> bool {
    scope.is_none_or(|scope| path.is_within(scope))
}
