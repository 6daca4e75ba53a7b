//! The steps that change the disk.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specsmith_mcp::Result;

use super::disk::{Disk, EXECUTE_BITS, OWNER_ONLY, Seen, TRASH};
use super::draft::Draft;
use super::pass::{Direction, Failure, Pass};
use super::plan::Step;
use super::report::Kind;
use super::stamp::Digest;
use super::survey::{Pair, Stored};
use super::transfer::Source;

/// Up to this many files are flushed one by one.
pub const MAX_FILES_FLUSHED_SINGLY: usize = 32;
/// Progress is recorded after every this many files, so that a kill wastes little work.
const FILES_PER_CHECKPOINT: usize = 25_000;
const READ_WRITE_BITS: u32 = 0o666;

impl Pass<'_> {
    pub fn fetch(&self, steps: &[(Pair, Step)]) -> Result<()> {
        let is_get = matches!(self.job.direction, Direction::Get { .. });
        let (mut removals, mut writes) = (Vec::new(), Vec::new());
        for (pair, step) in steps {
            match (step, &pair.stored) {
                (Step::DeleteOnDisk { .. }, _) => removals.push((pair, step)),
                (Step::Fetch { .. }, Some(stored)) => writes.push((pair, step, stored)),
                (Step::Merge(_) | Step::KeepBoth(_), Some(stored)) if is_get => {
                    writes.push((pair, step, stored));
                }
                _ => {}
            }
        }
        if self.job.is_dry_run {
            removals.iter().for_each(|(pair, step)| self.note_done(pair, step, 0));
            writes.iter().for_each(|(pair, step, at)| self.note_done(pair, step, at.content.size));
            return Ok(());
        }
        let disk = match removals.len() + writes.len() {
            0 => return Ok(()),
            1..=MAX_FILES_FLUSHED_SINGLY => self.disk()?,
            _ => self.disk()?.for_many_files(),
        };
        let checkpoint = |done: Result<()>| {
            if let Err(error) = disk.flush() {
                self.outcome().updates.clear();
                return Err(error.into());
            }
            self.remember().and(done)
        };
        // Deletions go first, since a new file may take the name of a folder that they empty.
        if !removals.is_empty() {
            let mut disk = disk.clone();
            checkpoint(removals.iter().try_for_each(|(pair, step)| {
                self.settle(pair, self.remove(&mut disk, pair, step)).map(drop)
            }))?;
        }
        self.meter.expect(writes.iter().map(|(.., stored)| stored.content.size).sum());
        let write_batch = |batch: &[&(&Pair, &Step, &Stored)]| {
            let mut disk = disk.clone();
            self.download_batch(
                batch,
                |(.., stored)| &stored.content,
                |(pair, step, stored), source| {
                    self.settle(pair, self.write(&mut disk, pair, step, stored, source)).map(drop)
                },
            )
        };
        writes.chunks(FILES_PER_CHECKPOINT).try_for_each(|writes| {
            checkpoint(self.in_batches(writes, |(.., stored)| stored.content.size, write_batch))
        })
    }

    fn remove(&self, disk: &mut Disk, pair: &Pair, step: &Step) -> Result<(), Failure> {
        let trash = self.trash_for(pair, step);
        disk.remove(pair.found.as_ref().ok_or(Failure::Changed)?, trash.as_deref())?;
        self.note_trash(pair, trash);
        self.note_done(pair, step, 0);
        self.outcome().updates.push(pair.forget());
        Ok(())
    }

    fn write(
        &self,
        disk: &mut Disk,
        pair: &Pair,
        step: &Step,
        stored: &Stored,
        source: Source,
    ) -> Result<(), Failure> {
        let download = |folder, must_flush| {
            self.download_draft(pair, &stored.content, source, folder, must_flush)
        };
        // After a merge or a conflict, the room's version is recorded as agreed, so the file on
        // disk counts as a local edit of it.
        let seen = match step {
            Step::Merge(merge) => {
                self.write_over(disk, pair, step, |folder, _| {
                    Draft::filled(folder, |file| Ok(file.write_all(&merge.merged)?))
                })?;
                (merge.in_room, None)
            }
            Step::KeepBoth(copy) => {
                let beside = pair.relative.with_file_name(copy.name());
                (disk.write_draft(&beside, None, OWNER_ONLY, download)?.0, None)
            }
            _ => self.write_over(disk, pair, step, download)?,
        };
        self.note_done(pair, step, stored.content.size);
        self.outcome().updates.push(match self.job.direction {
            Direction::Get { version: Some(_) } => pair.forget(),
            _ => pair.agree(stored.version, seen),
        });
        Ok(())
    }

    /// `sync` preserves a file's read and write permissions. A file from a room is never made
    /// executable.
    fn write_over(
        &self,
        disk: &mut Disk,
        pair: &Pair,
        step: &Step,
        make: impl FnOnce(Arc<File>, bool) -> Result<(Draft, Digest), Failure>,
    ) -> Result<Seen, Failure> {
        let regular = pair.found.as_ref().filter(|found| !found.is_link);
        let old = regular.and_then(|found| disk.metadata(&found.relative).ok());
        let old_mode = old.map_or(OWNER_ONLY, |old| old.mode());
        let mode = match self.job.direction {
            Direction::Both => old_mode & READ_WRITE_BITS,
            _ => OWNER_ONLY,
        };
        let trash = self.trash_for(pair, step);
        let old = pair.found.as_ref().map(|found| (found, trash.as_deref()));
        let seen = disk.write_draft(&pair.relative, old, mode, make)?;
        self.note_trash(pair, trash);
        if old_mode & EXECUTE_BITS != 0 {
            self.note(Kind::NotExecutable, pair, String::new());
        }
        Ok(seen)
    }

    fn trash_for(&self, pair: &Pair, step: &Step) -> Option<PathBuf> {
        use Step::{DeleteOnDisk, Fetch, Merge};
        matches!(step, Fetch { trash: true } | DeleteOnDisk { trash: true } | Merge(_)).then(|| {
            let time = self.began.strftime("%Y-%m-%d %H.%M.%S%.3f").to_string();
            Path::new(TRASH).join(time).join(&pair.relative)
        })
    }

    fn note_trash(&self, pair: &Pair, trash: Option<PathBuf>) {
        if let Some(trash) = trash {
            self.note(Kind::Trashed, pair, trash.display().to_string());
        }
    }
}
