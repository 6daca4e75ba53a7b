//! Purging files and pruning their old versions. Later entries free the blobs.

use std::collections::HashMap;

use super::Judge;
use crate::error::ensure;
use crate::tables::Table;
use crate::{Erased, Erasure, EventKind, Page, Refusal, Result, Review, RoomPath, Version};

impl Judge<'_, '_> {
    pub(super) fn erase(&mut self, files: &[Erasure]) -> Result<EventKind> {
        let mut reviews: HashMap<_, Vec<Review>> =
            files.iter().map(|file| (file.path.key(), Vec::new())).collect();
        ensure(reviews.len() == files.len(), Refusal::Invalid("it names a file twice"))?;
        for review in self.store.scan::<Review>(Table::Review.key(), Page::ALL)? {
            if let Some(of_file) = reviews.get_mut(&review.path.key()) {
                of_file.push(review);
            }
        }
        let erase = |Erasure { path, keep_from }: &Erasure| match keep_from {
            None => self.purge(path, &reviews[&path.key()]),
            Some(keep_from) => self.prune(path, *keep_from, &reviews[&path.key()]),
        };
        Ok(EventKind::Erased { files: files.iter().map(erase).collect::<Result<_>>()? })
    }

    fn purge(&mut self, path: &RoomPath, reviews: &[Review]) -> Result<Erased> {
        let (mut path, mut versions) = (path.clone(), reviews.len());
        for review in reviews {
            self.remove_review(review);
        }
        if let Some(file) = self.store.file_or_hidden(&path)? {
            versions += self.remove_file(&file, None)?.len();
            path = file.path;
        }
        ensure(versions > 0, Refusal::NoSuchFile(path.clone()))?;
        Ok(Erased { path, versions: versions as u64, is_purged: true })
    }

    fn prune(&mut self, path: &RoomPath, keep_from: u64, reviews: &[Review]) -> Result<Erased> {
        let file = self.store.file_or_hidden(path)?;
        let file = file.ok_or_else(|| Refusal::NoSuchFile(path.clone()))?;
        ensure(
            keep_from <= file.latest.number,
            Refusal::Invalid("pruning keeps the newest version"),
        )?;
        ensure(
            reviews.iter().all(|review| !(1..keep_from).contains(&review.base)),
            Refusal::Invalid("a pending review is based on one of those versions"),
        )?;
        let all: Vec<Version> = self.store.scan(Table::Version.all_of(path), Page::ALL)?;
        let old = all.partition_point(|version| version.number < keep_from);
        for version in &all[..old] {
            self.store.remove(Table::Version.all_of(path).number(version.number));
        }
        if let Some(oldest_kept) = all.get(old).filter(|_| old > 0) {
            self.store.put(Table::OldestKept.of(path), &oldest_kept.number);
        }
        Ok(Erased { path: file.path, versions: old as u64, is_purged: false })
    }
}
