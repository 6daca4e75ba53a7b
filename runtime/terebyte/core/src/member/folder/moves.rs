//! Handles renames on either side, and files that were purged from the room.
//!
//! Planning sees one path at a time, so a rename looks like a deletion and a new file. This module
//! pairs those two steps and does a move instead. If the move fails, the two steps are taken as
//! planned.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use specsmith_mcp::Result;
use terebyte_rooms::{Action, Draft, EventKind, MEMBER, Move, Page, Room, RoomPath};

use super::agreed::{Agreed, UNSAVED, Update};
use super::disk::{Disk, Seen};
use super::fetch::MAX_FILES_FLUSHED_SINGLY;
use super::mapping::is_hidden;
use super::pass::{Direction, Pass};
use super::plan::Step;
use super::report::Kind;
use super::survey::Pair;
use super::walk::Found;
use crate::moves;

/// A step is `None` once it has been taken or dropped.
type Steps = [(Pair, Option<Step>)];

/// What has happened to a file in the room since the disk last agreed with it.
enum RoomChange {
    Purged,
    Moved {
        to: RoomPath,
        /// Whether an agent has moved or changed it since.
        by_agent: bool,
        /// Whether the member has deleted it since.
        is_deleted: bool,
        /// The version to record as agreed at its new path.
        version: u64,
    },
}

impl Pass<'_> {
    /// Applies the moves on each side to the other, and returns the steps that remain.
    pub fn apply_moves(&self, steps: Vec<(Pair, Step)>) -> Result<Vec<(Pair, Step)>> {
        let mut steps: Vec<_> = steps.into_iter().map(|(pair, step)| (pair, Some(step))).collect();
        self.follow_room(&mut steps)?;
        if self.job.direction == Direction::Both {
            self.follow_disk(&mut steps)?;
        }
        Ok(steps.into_iter().filter_map(|(pair, step)| Some((pair, step?))).collect())
    }

    /// Deals with each file on disk whose counterpart in the room has been moved or purged.
    fn follow_room(&self, steps: &mut Steps) -> Result<()> {
        let (fates, place_is_gone) = self.job.open.read(|room| {
            let mut fates = Vec::new();
            for (index, (pair, _)) in steps.iter().enumerate() {
                fates.extend(room_change(room, pair)?.map(|room_change| (index, room_change)));
            }
            let place = self.job.mapping.place.as_ref();
            Ok((fates, place.is_some() && room.file_count(place)? == 0))
        })?;
        if fates.is_empty() {
            return Ok(());
        }
        let indexes: HashMap<_, _> =
            steps.iter().enumerate().map(|(index, (pair, _))| (pair.key.clone(), index)).collect();
        let just_agreed: HashSet<_> = self
            .outcome()
            .updates
            .iter()
            .filter(|it| it.new.is_some())
            .map(|it| it.key.clone())
            .collect();
        let mut disk = self.disk()?;
        if fates.len() > MAX_FILES_FLUSHED_SINGLY {
            disk = disk.for_many_files();
        }
        for (index, room_change) in fates {
            let planned = steps[index].1.take();
            let pair = &steps[index].0;
            let RoomChange::Moved { to, by_agent, is_deleted, version } = room_change else {
                steps[index].1 = self.after_purge(pair, planned);
                continue;
            };
            if self.job.direction != Direction::Both || pair.stored.is_some() {
                steps[index].1 = planned;
                continue;
            }
            let target = indexes.get(&to.key()).copied();
            let is_synced_here = target.is_some() || just_agreed.contains(&to.key());
            let is_visible = !is_hidden(Path::new(self.job.mapping.inside(to.as_str())));
            // An agent may not delete a file or change a hidden one, so an agent's move must not
            // have either effect on the disk.
            let stays = match by_agent {
                true if is_hidden(&pair.relative) => true,
                true if !is_deleted => !(is_synced_here && is_visible),
                _ => place_is_gone,
            };
            let free = target.filter(|target| {
                matches!(&steps[*target], (Pair { found: None, .. }, Some(Step::Fetch { .. })))
            });
            if let Some(target) = free.filter(|_| !stays)
                && self.rename_on_disk(&mut disk, pair, &steps[target].0, version, by_agent)
            {
                steps[target].1 = None;
            } else if !is_as_agreed(&mut disk, pair) {
                steps[index].1 = Some(Step::Send);
            } else if stays {
                self.note(Kind::KeptOnDisk, pair, format!("moved to “{to}”"));
            } else {
                steps[index].1 = Some(Step::DeleteOnDisk { trash: version == UNSAVED });
            }
        }
        Ok(disk.flush()?)
    }

    /// The disk's copy of a purged file may be the only one, so it is never discarded. It may hold
    /// the secret for which the file was purged, so it is sent again only if the member names it or
    /// uses `--force`.
    fn after_purge(&self, pair: &Pair, planned: Option<Step>) -> Option<Step> {
        let is_named = self.job.mapping.only.is_some();
        match (self.job.direction, &pair.stored) {
            (Direction::Put { force }, _) if force || is_named => planned,
            (Direction::Put { .. }, _) | (_, None) => {
                self.note(
                    Kind::KeptOnDisk,
                    pair,
                    "purged; to send it again, put it by name".into(),
                );
                None
            }
            (_, Some(_)) => match self.is_protected(pair) {
                Ok(false) => Some(Step::Fetch { trash: true }),
                _ => {
                    self.note(Kind::KeptOnDisk, pair, "purged, and an agent saved another".into());
                    None
                }
            },
        }
    }

    /// Renames a file on disk, and returns whether that succeeded. If either side has edited the
    /// file, the next round transfers the edit.
    fn rename_on_disk(
        &self,
        disk: &mut Disk,
        old: &Pair,
        new: &Pair,
        version: u64,
        by_agent: bool,
    ) -> bool {
        let Some((found, agreed)) = old.found.as_ref().zip(old.agreed.as_ref()) else {
            return false;
        };
        if !self.job.is_dry_run {
            match disk.rename(found, &new.relative, !by_agent) {
                Ok(true) => self.note(Kind::NotExecutable, new, String::new()),
                Ok(false) => {}
                Err(_) => return false,
            }
            let agreed = Agreed { relative: new.relative.clone(), version, stamp: None, ..*agreed };
            let mut outcome = self.outcome();
            outcome.updates.extend([old.forget(), Update { new: Some(agreed), ..new.forget() }]);
            outcome.follow_up.push((new.path.clone(), new.shown()));
        }
        self.note(Kind::MovedOnDisk, old, format!("to “{}”", new.shown()));
        true
    }

    /// Moves each file in the room whose bytes have left one path on disk and appeared at another.
    fn follow_disk(&self, steps: &mut Steps) -> Result<()> {
        let renames = self.find_renames(steps)?;
        if renames.is_empty() {
            return Ok(());
        }
        // Some editors move a file away for a moment while they save it.
        if !(self.job.may_delete)() {
            for (_, new, _) in renames {
                steps[new].1 = None;
                self.outcome().postponed.push(steps[new].0.path.clone());
            }
            return Ok(());
        }
        let paths = |(old, new, _): &(usize, usize, Seen)| Move {
            from: steps[*old].0.path.clone(),
            to: steps[*new].0.path.clone(),
        };
        let (all, mut renames) = (renames.iter().map(paths).collect::<Vec<_>>(), &renames[..]);
        for batch in moves::batches(&all) {
            let Some(renamed) = renames.split_off(..batch.len()) else { break };
            let agreed =
                renamed.iter().map(|(old, ..)| steps[*old].0.stored.as_ref().map(|at| at.version));
            let Some(versions) = self.move_in_room(batch, &agreed.collect::<Vec<_>>())? else {
                continue;
            };
            for (&(old, new, seen), version) in renamed.iter().zip(versions) {
                (steps[old].1, steps[new].1) = (None, None);
                let (old, new) = (&steps[old].0, &steps[new].0);
                self.note(Kind::MovedInRoom, old, format!("to “{}”", new.shown()));
                self.outcome().updates.extend([old.forget(), new.agree(version, seen)]);
            }
            self.remember()?;
        }
        Ok(())
    }

    /// Matches deletions with new files that have the same bytes. Returns the indexes of the two
    /// steps, and the new file's digest and stamp.
    fn find_renames(&self, steps: &Steps) -> Result<Vec<(usize, usize, Seen)>> {
        let (mut by_hash, mut by_inode) = (HashMap::<_, Vec<usize>>::new(), HashMap::new());
        let mut sizes = HashSet::new();
        for (index, (pair, step)) in steps.iter().enumerate().rev() {
            if let (Some(Step::DeleteInRoom), Some(agreed)) = (step, &pair.agreed)
                && !self.job.mapping.root.join(&pair.relative).is_file()
            {
                sizes.insert(agreed.digest.size);
                by_inode.extend(agreed.stamp.map(|stamp| (stamp.identity(), index)));
                // All empty files have the same hash, so only the inode can show that one was
                // renamed.
                if agreed.digest.size > 0 {
                    by_hash.entry(agreed.digest.hash).or_default().push(index);
                }
            }
        }
        if sizes.is_empty() {
            return Ok(Vec::new());
        }
        let mut new_files = Vec::new();
        self.job.open.read(|room| {
            for (index, (pair, step)) in steps.iter().enumerate() {
                if let (Some(Step::Send), Some(found)) = (step, &pair.found)
                    && sizes.contains(&found.stamp.size)
                    && room.file_or_hidden(&pair.path)?.is_none()
                    && room.folder(&pair.path)?.is_none()
                {
                    new_files.push((by_inode.get(&found.stamp.identity()).copied(), index, found));
                }
            }
            Ok(())
        })?;
        // Match by inode first, so that files with the same bytes each keep their own history.
        new_files.sort_by_key(|(same_inode, ..)| same_inode.is_none());
        let (mut disk, mut renames, mut taken) = (self.disk()?, Vec::new(), HashSet::new());
        for (same_inode, new, found) in new_files {
            let Some(seen @ (digest, _)) = hash(&mut disk, found) else { continue };
            let is_same = |old: &usize| {
                steps[*old].0.agreed.as_ref().is_some_and(|agreed| agreed.digest == digest)
            };
            let alike = std::iter::from_fn(|| by_hash.get_mut(&digest.hash)?.pop());
            let old =
                same_inode.filter(is_same).into_iter().chain(alike).find(|old| taken.insert(*old));
            renames.extend(old.map(|old| (old, new, seen)));
        }
        Ok(renames)
    }

    /// Returns each file's new version, or `None` if the room refuses the move or a file is no
    /// longer at the version in `agreed`.
    fn move_in_room(&self, batch: &[Move], agreed: &[Option<u64>]) -> Result<Option<Vec<u64>>> {
        use crate::Error::{Busy, Refused};
        if self.job.is_dry_run {
            return Ok(Some(vec![0; batch.len()]));
        }
        let draft = |room: &Room| {
            for (Move { from, .. }, agreed) in batch.iter().zip(agreed) {
                if room.file(from)?.map(|file| file.latest.number) != *agreed {
                    return Err(Busy);
                }
            }
            Ok((Draft::Act(Action::Move { files: batch.to_vec(), undoes: None }), None))
        };
        match self
            .replica
            .submit_synced(&[], draft)
            .map(|submitted| submitted.event.map(|event| event.kind))
        {
            Ok(Some(EventKind::Moved { files, .. })) => {
                Ok(Some(files.iter().map(|file| file.version).collect()))
            }
            Ok(_) | Err(Busy | Refused(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

fn room_change(room: &Room, pair: &Pair) -> Result<Option<RoomChange>> {
    let Some(agreed) = pair.agreed.as_ref().filter(|_| pair.found.is_some()) else {
        return Ok(None);
    };
    let departure = match (agreed.version, &pair.stored) {
        (agreed, Some(stored)) if agreed == stored.version => None,
        (UNSAVED, _) if room.file_or_hidden(&pair.path)?.is_some() => None,
        (UNSAVED, _) => room.last_departure(&pair.path)?,
        (agreed, _) => room.departure_of(&pair.path, agreed)?,
    };
    let Some(departure) = departure else { return Ok(None) };
    let Some(to) = room.follow(&pair.path, departure.position - 1)? else {
        return Ok(Some(RoomChange::Purged));
    };
    if to == pair.path {
        return Ok(None);
    }
    let all = room.versions(&to, Page::ALL)?;
    let mut since = all.iter().filter(|version| version.position >= departure.position);
    let by_agent = since.any(|version| version.author != MEMBER);
    // Each move adds a version with the same content, which need not be fetched.
    let agreed_content =
        all.iter().find(|version| version.number == agreed.version).map(|it| &it.content);
    let same = all.iter().rfind(|version| Some(&version.content) == agreed_content);
    let is_deleted = all.last().is_some_and(|version| version.content.is_none());
    Ok(Some(RoomChange::Moved {
        to,
        by_agent,
        is_deleted,
        version: same.map_or(UNSAVED, |version| version.number),
    }))
}

fn is_as_agreed(disk: &mut Disk, pair: &Pair) -> bool {
    pair.found.as_ref().zip(pair.agreed.as_ref()).is_some_and(|(found, agreed)| {
        agreed.stamp == Some(found.stamp)
            || hash(disk, found).is_some_and(|(digest, _)| digest == agreed.digest)
    })
}

/// Returns `None` if the file cannot be read. Its planned step then reports the error.
fn hash(disk: &mut Disk, found: &Found) -> Option<Seen> {
    disk.read(found, |file| Ok(io::copy(file, &mut io::sink())?)).ok().map(|(_, seen)| seen)
}
