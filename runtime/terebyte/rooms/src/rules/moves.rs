//! Moving files, with their versions, claims and pending reviews.

use super::Judge;
use crate::error::ensure;
use crate::tables::Table;
use crate::{EventKind, File, Move, Moved, Refusal, Result, RoomPath, Version};

/// A file that has been removed from its old path and not yet added at its new one.
struct Detached {
    file: File,
    versions: Vec<Version>,
    oldest_kept: Option<u64>,
}

impl Judge<'_, '_> {
    /// Removes all the files before it adds any, so that files can swap names and a folder can
    /// change the case of its name.
    pub(super) fn move_files(&mut self, files: &[Move], undoes: Option<u64>) -> Result<EventKind> {
        ensure(self.terms.is_none_or(|terms| !terms.review), Refusal::UnderReview)?;
        self.note_undo(undoes)?;
        let detached: Vec<_> = files.iter().map(|each| self.detach(each)).collect::<Result<_>>()?;
        let moved = detached.into_iter().zip(files).map(|(file, each)| self.attach(file, &each.to));
        let moved: Vec<_> = moved.collect::<Result<_>>()?;
        self.move_claims(&moved)?;
        self.move_reviews(&moved)?;
        Ok(EventKind::Moved { files: moved, undoes })
    }

    fn detach(&mut self, Move { from, to }: &Move) -> Result<Detached> {
        let file = self.store.file(from)?.ok_or_else(|| Refusal::NoSuchFile(from.clone()))?;
        if !self.is_member() {
            self.require_unheld(from)?;
            self.require_unheld(to)?;
        }
        let oldest_kept = self.store.get(Table::OldestKept.of(from))?;
        let versions = self.remove_file(&file, Some(to.clone()))?;
        Ok(Detached { file, versions, oldest_kept })
    }

    fn attach(&mut self, detached: Detached, to: &RoomPath) -> Result<Moved> {
        let Detached { file: File { path: from, latest }, versions, oldest_kept } = detached;
        match self.store.file_or_hidden(to)? {
            Some(File { path, latest: Version { content: None, .. } }) => {
                return Err(Refusal::TakenByDeleted(path).into());
            }
            Some(taken) => return Err(Refusal::Taken(taken.path).into()),
            None => self.check_place(to)?,
        }
        let to = self.store.spelling(to)?;
        ensure(to.as_str() != from.as_str(), Refusal::Taken(from.clone()))?;
        self.set_listed(&to, true)?;

        // Folder sync identifies a version by its path and number, so a path must never reuse a
        // number.
        let number = latest.number.max(self.store.last_number_used(&to)?) + 1;
        let (author, time, position) = (self.header.door, self.header.time, self.header.position);
        let latest = Version { number, author, time, position, content: latest.content };
        for version in versions.iter().chain([&latest]) {
            self.store.put(Table::Version.all_of(&to).number(version.number), version);
        }
        if let Some(oldest_kept) = oldest_kept {
            self.store.put(Table::OldestKept.of(&to), &oldest_kept);
        }
        self.store.put(Table::File.of(&to), &File { path: to.clone(), latest });
        Ok(Moved { from, to, version: number })
    }
}
