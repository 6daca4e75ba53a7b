//! Saves that wait for the member's review.

use std::collections::HashMap;

use super::Judge;
use crate::error::ensure;
use crate::tables::{Key, Store, Table};
use crate::{Content, DoorId, EventKind, Moved, Page, Refusal, Result, Review, RoomPath};

impl Store<'_> {
    pub fn pending(&self, author: DoorId, path: &RoomPath) -> Result<Option<Review>> {
        self.get(of_file(author, path))?.map_or(Ok(None), |id| self.get(Table::Review.at(id)))
    }
}

impl Judge<'_, '_> {
    pub(super) fn propose(
        &mut self,
        path: &RoomPath,
        base: u64,
        content: &Content,
        is_blind: bool,
    ) -> Result<EventKind> {
        let (author, revision, time) = (self.header.door, self.header.position, self.header.time);
        let path = self.store.spelling(path)?;
        let mut id = revision;
        if !is_blind {
            let latest = self.store.file_or_hidden(&path)?.map_or(0, |file| file.latest.number);
            ensure(base <= latest, Refusal::Stale { path: path.clone(), latest })?;
            self.check_place(&path)?;
            id = self.store.pending(author, &path)?.map_or(id, |earlier| earlier.id);
            self.store.put(of_file(author, &path), &id);
        }
        let review =
            Review { id, revision, author, path, base, content: content.clone(), time, is_blind };
        self.store.put(Table::Review.at(id), &review);
        Ok(EventKind::Proposed { review: id, path: review.path, size: content.size })
    }

    pub(super) fn approve(
        &mut self,
        id: u64,
        revision: u64,
        base: u64,
        content: &Content,
    ) -> Result<EventKind> {
        let review = self.close_review(id, revision)?;
        let (path, base) = match review.is_blind {
            true => (self.free_path(&review.path)?, 0),
            false => (review.path, base),
        };
        let saved = self.add_version(&path, base, Some(content), review.author)?;
        Ok(EventKind::Approved { review: id, proposer: review.author, saved })
    }

    pub(super) fn reject(&mut self, id: u64, revision: u64, note: String) -> Result<EventKind> {
        let review = self.close_review(id, revision)?;
        Ok(EventKind::Rejected { review: id, proposer: review.author, path: review.path, note })
    }

    fn close_review(&mut self, id: u64, revision: u64) -> Result<Review> {
        let review: Review =
            self.store.get(Table::Review.at(id))?.ok_or(Refusal::NoSuchReview(id))?;
        ensure(review.revision == revision, Refusal::ReviewChanged(id))?;
        self.remove_review(&review);
        Ok(review)
    }

    pub(super) fn remove_review(&mut self, review: &Review) {
        self.store.remove(Table::Review.at(review.id));
        self.store.remove(of_file(review.author, &review.path));
    }

    /// Pending reviews follow their files.
    pub(super) fn move_reviews(&mut self, moved: &[Moved]) -> Result<()> {
        let targets: HashMap<_, _> = moved.iter().map(|file| (file.from.key(), &file.to)).collect();
        let mut following = Vec::new();
        for review in self.store.scan::<Review>(Table::Review.key(), Page::ALL)? {
            if let Some(to) = targets.get(&review.path.key()).filter(|_| !review.is_blind) {
                self.remove_review(&review);
                following.push(Review { path: (*to).clone(), ..review });
            }
        }
        for review in following {
            let is_free = self.store.pending(review.author, &review.path)?.is_none();
            ensure(is_free, Refusal::Invalid("a save to the new path is waiting for review"))?;
            self.store.put(of_file(review.author, &review.path), &review.id);
            self.store.put(Table::Review.at(review.id), &review);
        }
        Ok(())
    }
}

fn of_file(author: DoorId, path: &RoomPath) -> Key {
    Table::ReviewOfFile.at(author).bytes(path.key())
}
