//! The steps that change the room.
//!
//! `put` saves no file until all have reached the relay. `sync` saves them in groups, each while
//! the next is on its way, so that a long run that is cut short keeps what it has sent.

use std::collections::HashSet;
use std::sync::mpsc::{Receiver, sync_channel};
use std::{mem, panic, thread};

use parking_lot::Mutex;
use specsmith_mcp::{Error, Result};
use terebyte_relay::MAX_BUNDLED_BYTES;
use terebyte_rooms::{
    Action, Content, Draft, EventKind, MAX_FILES_IN_SAVE, Part, Refusal, Room, RoomPath, Save,
    Saved,
};

use super::agreed::{UNSAVED, Update};
use super::disk::Seen;
use super::ignored::{Reason, is_rules_file};
use super::mapping::folders_above;
use super::pass::{Direction, Failure, Pass};
use super::path_check::PathCheck;
use super::plan::Step;
use super::report::Kind;
use super::survey::Pair;
use crate::Replica;
use crate::member::{batches, files};

/// More files than this would only push each other out of the cache.
pub const MAX_CACHED_FILES: usize = 100;

const MAX_GROUP_BYTES: u64 = 256 << 20;
/// A file of up to this size may be sent in the same request as its entry. A thousand of them fit
/// in one bundle.
const MAX_ENCLOSED_PART_BYTES: usize = MAX_BUNDLED_BYTES / MAX_FILES_IN_SAVE;

type Planned<'a> = &'a (Pair, Step);

/// One new version.
struct Outgoing<'a> {
    pair: &'a Pair,
    step: &'a Step,
    save: Save,
    /// What was read from disk, if this version is made of it.
    seen: Option<Seen>,
    /// Its only part, if that will be sent in the same request as the entry.
    enclosed: Option<Part>,
}

impl Pass<'_> {
    pub fn send(&self, steps: &[(Pair, Step)]) -> Result<()> {
        let (deletions, uploads) = self.sort_out(steps)?;
        if self.job.is_dry_run {
            deletions.iter().chain(&uploads).for_each(|planned| self.note_step(planned));
            return Ok(());
        }
        self.meter.expect(uploads.iter().map(|planned| size_of(planned)).sum());
        let mut replica = self.replica.clone();
        replica.caches_uploads = uploads.len() <= MAX_CACHED_FILES;
        let total = deletions.len() + uploads.len();
        let (mut first, mut last) = order(&deletions, &uploads);
        let groups = if self.job.direction == Direction::Both {
            in_groups(&uploads)
        } else {
            vec![&uploads[..]]
        };
        let ((arrived, to_save), mut saved) = (sync_channel(1), (0, None));
        let outcome = thread::scope(|scope| {
            let saving = scope.spawn(|| self.save_all(to_save, &mut saved));
            let sent = groups.iter().enumerate().try_for_each(|(index, group)| {
                let mut outgoing = mem::take(&mut first);
                outgoing.extend(self.upload(&replica, group)?);
                if index + 1 == groups.len() {
                    outgoing.append(&mut last);
                }
                // This fails only if the saving thread has failed, and that error is the one
                // reported.
                arrived.send(outgoing).map_err(|_| Error::new("Saving has stopped."))
            });
            drop(arrived);
            saving.join().unwrap_or_else(|why| panic::resume_unwind(why)).and(sent)
        });
        outcome.map_err(|why| batches::cut_short(why, saved.0, total, saved.1.as_ref()))
    }

    /// Keeps `saved` at the number of files that have been saved, and the last of them.
    fn save_all(
        &self,
        groups: Receiver<Vec<Outgoing>>,
        saved: &mut (usize, Option<RoomPath>),
    ) -> Result<()> {
        for group in groups {
            for batch in
                batches::of(&group, |Outgoing { save, .. }| (&save.path, save.content.as_ref()))
            {
                self.commit(batch)?;
                *saved = (saved.0 + batch.len(), batch.last().map(|last| last.save.path.clone()));
            }
        }
        Ok(())
    }

    /// Returns the deletions that should still be made, and the uploads whose paths are free in the
    /// room.
    fn sort_out<'a>(
        &self,
        steps: &'a [(Pair, Step)],
    ) -> Result<(Vec<Planned<'a>>, Vec<Planned<'a>>)> {
        let (mut deletions, mut uploads, mut is_waiting) = (Vec::new(), Vec::new(), false);
        let may_delete = (self.job.may_delete)();
        for planned @ (pair, step) in steps {
            match step {
                Step::DeleteInRoom if !may_delete => {
                    is_waiting = true;
                    self.outcome().postponed.push(pair.path.clone());
                }
                // Some editors move a file away for a moment while they save it.
                Step::DeleteInRoom if self.job.mapping.root.join(&pair.relative).is_file() => {
                    self.settle::<()>(pair, Err(Failure::Changed))?;
                }
                Step::DeleteInRoom => deletions.push(planned),
                Step::Send | Step::Merge(_) | Step::KeepBoth(_) => uploads.push(planned),
                Step::Fetch { .. } | Step::DeleteOnDisk { .. } => {}
            }
        }
        // While the deletion of an ignore file is postponed, so are the uploads, because it may
        // have excluded them.
        let is_rule_going = |(pair, step): &(Pair, Step)| {
            matches!(step, Step::DeleteInRoom) && is_rules_file(&pair.relative)
        };
        if is_waiting && steps.iter().any(is_rule_going) {
            self.outcome().postponed.extend(uploads.drain(..).map(|(pair, _)| pair.path.clone()));
        }
        let deleted = deletions.iter().map(|(pair, _)| pair.key.clone()).collect();
        let uploads = self.job.open.read(|room| {
            let (mut places, mut placed) = (PathCheck::new(room, deleted), Vec::new());
            for planned @ (pair, _) in uploads {
                let is_new = pair.stored.is_none();
                match is_new.then(|| places.take(&pair.path)).transpose()?.flatten() {
                    None => placed.push(planned),
                    Some(_) if is_waiting => self.outcome().postponed.push(pair.path.clone()),
                    Some(why) => {
                        self.note(Kind::Failed, pair, Reason::Taken(why.to_string()).to_string())
                    }
                }
            }
            Ok(placed)
        })?;
        Ok((deletions, uploads))
    }

    fn upload<'a>(&self, replica: &Replica, uploads: &[Planned<'a>]) -> Result<Vec<Outgoing<'a>>> {
        let arrived = Mutex::new(Vec::new());
        let encloses = replica.encloses_many_parts() && uploads.len() <= MAX_FILES_IN_SAVE;
        let send_load = |load: &[&Planned<'a>]| {
            let (mut disk, mut sent) = (self.disk()?, Vec::new());
            let (mut parts, mut bytes_in_parts) = (Vec::new(), 0);
            for &&planned @ (pair, step) in load {
                let Some(found) = &pair.found else { continue };
                let previous = pair.stored.as_ref().map(|stored| &stored.content);
                let mut enclosed = None;
                let mut seal = |bytes: &[u8]| {
                    let (content, mut new) = replica.seal(previous, bytes)?;
                    let is_small = |part: &mut Part| part.bytes.len() <= MAX_ENCLOSED_PART_BYTES;
                    if encloses && content.parts.len() == 1 {
                        enclosed = new.pop_if(is_small);
                    }
                    parts.extend(new);
                    bytes_in_parts += content.size;
                    Ok::<_, Failure>(content)
                };
                let mut upload = || match step {
                    Step::Merge(merge) => Ok((seal(&merge.merged)?, merge.seen)),
                    _ if load.len() > 1 => {
                        let (bytes, seen) = disk.read_bytes(found)?;
                        Ok((seal(&bytes)?, seen))
                    }
                    _ => disk.read(found, |file| {
                        Ok(replica.upload_over(previous, self.meter.wrap(file))?)
                    }),
                };
                let uploaded = self.settle(pair, upload())?;
                sent.extend(uploaded.map(|(content, seen)| (planned, content, seen, enclosed)));
            }
            replica.send(&parts)?;
            self.meter.advance(bytes_in_parts);
            arrived.lock().extend(sent);
            Ok(())
        };
        self.in_batches(uploads, |planned| size_of(planned), send_load)?;
        let mut arrived = arrived.into_inner();
        arrived.sort_unstable_by(|((one, _), ..), ((other, _), ..)| one.key.cmp(&other.key));
        let mut outgoing = Vec::with_capacity(arrived.len());
        for ((pair, step), content, seen, enclosed) in arrived {
            // The copy is saved first, so that the room's version still has a name if this process
            // is killed in between.
            if let (Step::KeepBoth(copy), Some(stored)) = (step, &pair.stored) {
                let save =
                    Save { path: copy.clone(), base: 0, content: Some(stored.content.clone()) };
                outgoing.push(Outgoing { pair, step, save, seen: None, enclosed: None });
            }
            outgoing.push(Outgoing {
                enclosed,
                ..Outgoing::new(pair, step, Some(content), Some(seen))
            });
        }
        Ok(outgoing)
    }

    /// Saves one change. A file that someone has saved since the survey is left for the next round.
    fn commit(&self, batch: &[Outgoing]) -> Result<()> {
        let mut batch: Vec<_> = batch.iter().collect();
        while !batch.is_empty() {
            let draft = |_: &Room| {
                let files = batch.iter().map(|outgoing| outgoing.save.clone()).collect();
                Ok::<_, crate::Error>((Draft::Act(Action::Save { files, undoes: None }), None))
            };
            let unsent: Vec<_> = batch.iter().flat_map(|outgoing| &outgoing.enclosed).collect();
            let refusal = match self.replica.submit_synced(&unsent, draft) {
                Ok(submitted) => {
                    let Some(EventKind::Saved { files, .. }) =
                        submitted.event.map(|event| event.kind)
                    else {
                        return Err(Error::new("The room did not take the change. Try again."));
                    };
                    batch
                        .iter()
                        .zip(files)
                        .for_each(|(outgoing, saved)| self.landed(outgoing, saved));
                    let updates = mem::take(&mut self.outcome().updates);
                    let stored = self.agreements().store(updates);
                    return stored.map_err(|why| crate::Error::SavedUnrecorded(why.into()).into());
                }
                Err(crate::Error::Refused(refusal)) => refusal,
                Err(error) => return Err(error.into()),
            };
            let (count, mut current) = (batch.len(), Vec::new());
            self.job.open.read(|room| {
                for outgoing in batch.drain(..) {
                    match outgoing.is_overtaken(room, &refusal)? {
                        true => drop(self.settle::<()>(outgoing.pair, Err(Failure::Changed))?),
                        false => current.push(outgoing),
                    }
                }
                Ok(())
            })?;
            if current.len() == count {
                return Err(crate::Error::Refused(refusal).into());
            }
            batch = current;
        }
        Ok(())
    }

    fn landed(&self, Outgoing { pair, step, seen, .. }: &Outgoing, saved: Saved) {
        let update = match (step, *seen) {
            (Step::DeleteInRoom, _) => pair.forget(),
            (Step::Merge(merge), Some(seen)) => {
                self.outcome().follow_up.push((saved.path, pair.shown()));
                Update { unsaved: Some(merge.on_disk.clone()), ..pair.agree(UNSAVED, seen) }
            }
            (_, Some(seen)) => pair.agree(saved.version, seen),
            (_, None) => return self.outcome().follow_up.push((saved.path, pair.shown())),
        };
        self.note_done(pair, step, saved.size.unwrap_or(0));
        self.outcome().updates.push(update);
    }

    fn note_step(&self, planned @ (pair, step): Planned) {
        self.note_done(pair, step, size_of(planned));
    }
}

impl<'a> Outgoing<'a> {
    fn new(pair: &'a Pair, step: &'a Step, content: Option<Content>, seen: Option<Seen>) -> Self {
        let save = Save { path: pair.path.clone(), base: base_of(pair), content };
        Self { pair, step, save, seen, enclosed: None }
    }

    /// Whether another writer has changed this file, or has blocked its path or the path of its
    /// conflicted copy.
    fn is_overtaken(&self, room: &Room, refusal: &Refusal) -> Result<bool> {
        let is_blocked = |path: &RoomPath| match refusal {
            Refusal::IsFolder(taken) => taken == path,
            Refusal::InsideFile(file) => path.key().starts_with(&format!("{}/", file.key())),
            Refusal::Stale { path: stale, .. } => stale == path,
            _ => false,
        };
        Ok(files::newest(room, &self.pair.path)? != base_of(self.pair)
            || is_blocked(&self.pair.path)
            || matches!(self.step, Step::KeepBoth(copy) if is_blocked(copy)))
    }
}

/// Splits the deletions into those that must precede the uploads, because they free a path for one,
/// and the rest. The rest follow the uploads, so that a renamed file is never missing from the
/// room.
fn order<'a>(
    deletions: &[Planned<'a>],
    uploads: &[Planned],
) -> (Vec<Outgoing<'a>>, Vec<Outgoing<'a>>) {
    let uploads = if deletions.is_empty() { &[] } else { uploads };
    let files: HashSet<_> = uploads.iter().map(|(pair, _)| pair.key.as_str()).collect();
    let folders: HashSet<_> = files.iter().flat_map(|key| folders_above(key)).collect();
    let deletions = deletions.iter().map(|(pair, step)| Outgoing::new(pair, step, None, None));
    deletions.partition(|Outgoing { pair, .. }| {
        folders.contains(pair.key.as_str())
            || folders_above(&pair.key).any(|key| files.contains(key))
    })
}

/// There is always at least one group.
fn in_groups<'a, 'p>(uploads: &'a [Planned<'p>]) -> Vec<&'a [Planned<'p>]> {
    let (mut groups, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (index, planned) in uploads.iter().enumerate() {
        if index - start == MAX_FILES_IN_SAVE || bytes >= MAX_GROUP_BYTES {
            groups.push(&uploads[start..index]);
            (start, bytes) = (index, 0);
        }
        bytes += size_of(planned);
    }
    groups.push(&uploads[start..]);
    groups
}

fn base_of(pair: &Pair) -> u64 {
    pair.stored.as_ref().map_or(0, |stored| stored.version)
}

fn size_of((pair, step): Planned) -> u64 {
    match step {
        Step::Merge(merge) => merge.merged.len() as u64,
        _ => pair.found.as_ref().map_or(0, |found| found.stamp.size),
    }
}
