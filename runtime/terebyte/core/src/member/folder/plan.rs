//! Decides the step for each file that may differ. Planning changes neither side.

use std::collections::HashSet;
use std::io;
use std::sync::OnceLock;

use specsmith_mcp::Result;
use terebyte_rooms::{MEMBER, Page, RoomPath, Version};

use super::agreed::UNSAVED;
use super::disk::Seen;
use super::mapping::is_hidden;
use super::pass::{Direction, Failure, Pass};
use super::report::Kind;
use super::stamp::Digest;
use super::survey::{Pair, Stored};
use super::transfer::digest_of;

pub enum Step {
    /// Saves the disk's bytes in the room.
    Send,
    /// Writes the room's bytes to the disk. If `trash` is set, the room does not have the old
    /// bytes, so they are copied to the trash.
    Fetch {
        trash: bool,
    },
    Merge(Box<Merge>),
    /// A conflict. The disk's bytes keep the file's name, and the room's are saved at this path.
    KeepBoth(RoomPath),
    DeleteInRoom,
    DeleteOnDisk {
        trash: bool,
    },
}

pub struct Merge {
    pub merged: Vec<u8>,
    pub on_disk: Vec<u8>,
    pub seen: Seen,
    pub in_room: Digest,
}

/// A pair, with the digests and the step that planning works out for it.
struct Candidate {
    pair: Pair,
    /// `on_disk` and `in_room` stay empty if the sizes already show that the files differ. `Err`
    /// marks a failure that has been reported.
    on_disk: OnceLock<Result<Seen, ()>>,
    in_room: OnceLock<Result<Digest, ()>>,
    step: OnceLock<Step>,
}

impl Pass<'_> {
    pub fn plan(&self, pairs: Vec<Pair>) -> Result<Vec<(Pair, Step)>> {
        let candidates: Vec<_> = pairs.into_iter().map(|pair| self.candidate(pair)).collect();
        self.hash_on_disk(&candidates)?;
        self.hash_in_room(&candidates)?;
        let mut diverged = Vec::new();
        for candidate in &candidates {
            match self.decide(candidate)? {
                Decision::Take(step) => drop(candidate.step.set(step)),
                Decision::Diverged(stored) => diverged.push((candidate, stored)),
                Decision::Done => {}
            }
        }
        let size =
            |(candidate, stored): &(&Candidate, &Stored)| candidate.size().max(stored.content.size);
        self.in_batches(&diverged, size, |batch| {
            batch.iter().try_for_each(|(candidate, stored)| {
                let step = self.reconcile(&candidate.pair, stored, candidate.digest());
                let step = self.settle(&candidate.pair, step)?.flatten();
                let _set_only_here = step.map(|step| candidate.step.set(step));
                Ok(())
            })
        })?;
        let mut steps = Vec::new();
        for Candidate { pair, step, .. } in candidates {
            match step.into_inner() {
                Some(Step::Fetch { .. }) if self.is_protected(&pair)? => {
                    let why = "an agent saved it, and its place is hidden or ignored";
                    self.note(Kind::Withheld, &pair, why.to_owned());
                }
                step => steps.extend(step.map(|step| (pair, step))),
            }
        }
        Ok(steps)
    }

    /// The versions that are newer than the agreed one, newest first.
    pub fn unseen_versions(&self, pair: &Pair, most: usize) -> Result<Vec<Version>> {
        let seen = pair.agreed.as_ref().map_or(0, |agreed| agreed.version);
        let latest = pair.stored.as_ref().map_or(0, |stored| stored.version);
        let page = Page::backwards(0, most.min(latest.saturating_sub(seen) as usize));
        self.job.open.read(|room| Ok(room.versions(&pair.path, page)?))
    }

    /// Whether the room's file must not be written to the disk. Programs run what they find in
    /// hidden and ignored places, so an agent's text is never written there. Every new version is
    /// checked, because an undo or a restore can put an agent's text into a version by the member.
    pub fn is_protected(&self, pair: &Pair) -> Result<bool> {
        if self.job.mapping.only.is_some() || !(pair.is_ignored || is_hidden(&pair.relative)) {
            return Ok(false);
        }
        Ok(self.unseen_versions(pair, usize::MAX)?.iter().any(|version| version.author != MEMBER))
    }

    fn candidate(&self, pair: Pair) -> Candidate {
        let (on_disk, in_room, step) = Default::default();
        let candidate = Candidate { pair, on_disk, in_room, step };
        if let Some((found, agreed)) =
            candidate.pair.found.as_ref().zip(candidate.pair.agreed.as_ref())
            && agreed.stamp == Some(found.stamp)
        {
            let _empty_so_far = candidate.on_disk.set(Ok((agreed.digest, agreed.stamp)));
        }
        candidate
    }

    /// Hashes each file on disk that has the same size as the agreed file or the room's.
    fn hash_on_disk(&self, candidates: &[Candidate]) -> Result<()> {
        let to_hash = candidates.iter().filter_map(|candidate @ Candidate { pair, .. }| {
            let found = pair.found.as_ref().filter(|found| !found.is_link)?;
            let agreed = pair.agreed.as_ref().map(|agreed| agreed.digest.size);
            let sizes = [agreed, candidate.changed_in_room().map(|stored| stored.content.size)];
            (candidate.on_disk.get().is_none() && sizes.contains(&Some(found.stamp.size)))
                .then_some((candidate, found))
        });
        self.in_batches(
            &to_hash.collect::<Vec<_>>(),
            |(_, found)| found.stamp.size,
            |batch| {
                let mut disk = self.disk()?;
                batch.iter().try_for_each(|(candidate, found)| {
                    let read = disk.read(found, |file| Ok(io::copy(file, &mut io::sink())?));
                    let seen = self.settle(&candidate.pair, read)?.map(|(_, seen)| seen);
                    let _set_only_here = candidate.on_disk.set(seen.ok_or(()));
                    Ok(())
                })
            },
        )
    }

    /// Hashes the room's file if both sides have changed and now have the same size, since they may
    /// have the same bytes.
    fn hash_in_room(&self, candidates: &[Candidate]) -> Result<()> {
        let to_hash = candidates.iter().filter_map(|candidate| {
            let (content, digest) = (&candidate.changed_in_room()?.content, candidate.digest()?);
            (!candidate.is_same_on_disk() && content.size == digest.size)
                .then_some((candidate, content))
        });
        self.in_batches(
            &to_hash.collect::<Vec<_>>(),
            |(_, content)| content.size,
            |batch| {
                self.download_batch(
                    batch,
                    |(_, content)| content,
                    |(candidate, content), source| {
                        if let (Some(found), 2..) = (&candidate.pair.found, content.parts.len()) {
                            let same =
                                self.settle(&candidate.pair, self.digest_if_same(found, content))?;
                            let _unset_if_they_differ = same
                                .ok_or(())
                                .transpose()
                                .map(|digest| candidate.in_room.set(digest));
                            return Ok(());
                        }
                        let digest = self.settle(&candidate.pair, digest_of(source))?;
                        let _set_only_here = candidate.in_room.set(digest.ok_or(()));
                        Ok(())
                    },
                )
            },
        )
    }

    fn decide<'a>(
        &self,
        candidate @ Candidate { pair, .. }: &'a Candidate,
    ) -> Result<Decision<'a>> {
        use Decision::{Diverged, Done, Take};
        use Direction::{Both, Get, Put};
        let seen = match (candidate.on_disk.get(), candidate.in_room.get()) {
            (Some(Err(())), _) | (_, Some(Err(()))) => return Ok(Done),
            (seen, _) => seen.and_then(|seen| seen.ok()),
        };
        let (direction, is_same_on_disk) = (self.job.direction, candidate.is_same_on_disk());
        let is_unsaved = pair.agreed.as_ref().is_some_and(|agreed| agreed.version == UNSAVED);
        let Some(stored) = &pair.stored else {
            let is_deleted = direction == Both && is_same_on_disk && self.was_deleted(pair)?;
            return Ok(Take(if is_deleted {
                Step::DeleteOnDisk { trash: is_unsaved }
            } else {
                Step::Send
            }));
        };
        let is_same_in_room = candidate.changed_in_room().is_none();
        if pair.found.as_ref().is_none_or(|found| found.is_link) {
            let is_deleted = direction == Both && is_same_in_room;
            return Ok(Take(if is_deleted {
                Step::DeleteInRoom
            } else {
                Step::Fetch { trash: false }
            }));
        }
        let are_equal = |(digest, _): &Seen| {
            is_same_on_disk && is_same_in_room || candidate.in_room.get() == Some(&Ok(*digest))
        };
        if let Some(seen) = seen.filter(are_equal) {
            let mut outcome = self.outcome();
            outcome.updates.push(pair.agree(stored.version, seen));
            outcome.report.unchanged += 1;
            return Ok(Done);
        }
        Ok(match (direction, is_same_on_disk, is_same_in_room) {
            (Put { force: true }, ..) | (Put { .. } | Both, _, true) => Take(Step::Send),
            (Get { version: Some(_) }, ..) => {
                Take(Step::Fetch { trash: is_unsaved || !is_same_on_disk })
            }
            (Get { .. }, _, true) => {
                self.note(Kind::NewerOnDisk, pair, String::new());
                Done
            }
            (Get { .. } | Both, true, _) => Take(Step::Fetch { trash: is_unsaved }),
            _ => Diverged(stored),
        })
    }

    /// Whether the file was deleted in the room after the agreed version, as opposed to being
    /// missing for another reason.
    fn was_deleted(&self, pair: &Pair) -> Result<bool> {
        let hidden = self.job.open.read(|room| Ok(room.file_or_hidden(&pair.path)?))?;
        let versions = hidden.zip(pair.agreed.as_ref());
        Ok(versions.is_some_and(|(file, agreed)| file.latest.number > agreed.version))
    }

    /// Fails rather than delete files in the room if the local folder has been emptied, replaced or
    /// unmounted. Hidden files do not count, since `rm *` leaves them.
    pub fn check_not_emptied(&self, steps: &[(Pair, Step)]) -> Result<()> {
        let visible = || steps.iter().filter(|(pair, _)| !is_hidden(&pair.relative));
        let deleted: Vec<_> =
            visible().filter(|(_, step)| matches!(step, Step::DeleteInRoom)).collect();
        if deleted.is_empty() {
            return Ok(());
        }
        let stamps = deleted.iter().filter_map(|(pair, _)| pair.agreed.as_ref()?.stamp);
        let gone: HashSet<_> = stamps.map(|stamp| stamp.identity()).collect();
        let mut present = visible().filter_map(|(pair, _)| pair.found.as_ref());
        let is_renamed =
            present.any(|found| deleted.len() == 1 || gone.contains(&found.stamp.identity()));
        let root = &self.job.mapping.root;
        let remains = |relative: &_| !is_hidden(relative) && root.join(relative).is_file();
        match is_renamed || self.agreements().any(|agreed| remains(&agreed.relative))? {
            true => Ok(()),
            false => Err(self.job.emptied()),
        }
    }

    /// Records a failure that affects only this file, and returns `None` for it. Only a fatal
    /// failure is returned as an error.
    pub fn settle<T>(&self, pair: &Pair, result: Result<T, Failure>) -> Result<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(Failure::Fatal(error)) => return Err(error),
            Err(Failure::Changed) => self.outcome().changed.push((pair.path.clone(), pair.shown())),
            Err(Failure::File(why)) => self.note(Kind::Failed, pair, why),
        }
        Ok(None)
    }
}

enum Decision<'a> {
    Take(Step),
    /// The two sides differ, and the step depends on the file's history.
    Diverged(&'a Stored),
    Done,
}

impl Candidate {
    /// The room's file, if it is not the agreed version.
    fn changed_in_room(&self) -> Option<&Stored> {
        let agreed = self.pair.agreed.as_ref().map(|agreed| agreed.version);
        self.pair.stored.as_ref().filter(|stored| Some(stored.version) != agreed)
    }

    fn digest(&self) -> Option<Digest> {
        self.on_disk.get()?.ok().map(|(digest, _)| digest)
    }

    fn is_same_on_disk(&self) -> bool {
        self.pair.agreed.as_ref().is_some_and(|agreed| Some(agreed.digest) == self.digest())
    }

    fn size(&self) -> u64 {
        self.pair.found.as_ref().map_or(0, |found| found.stamp.size)
    }
}
