//! Matches up each file's states on disk, in the room and as last agreed, and keeps the files that
//! may differ.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{mem, panic, thread};

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Content, DoorId, File, Page, Room, RoomPath};

use super::agreed::{Agreed, Update};
use super::disk::Seen;
use super::ignored::{Filter, Reason};
use super::mapping::folders_above;
use super::partial::is_resumable;
use super::pass::{Direction, Pass};
use super::report::Kind;
use super::scope::Scope;
use super::walk::{Found, Listing, Walk};

/// For more paths than this, one scan of the room is quicker than a query for each.
const MAX_QUERIED_PATHS: usize = 2000;

/// One file's three states, of which at least one exists.
pub struct Pair {
    pub key: String,
    pub path: RoomPath,
    /// Where the file is on disk, or would be.
    pub relative: PathBuf,
    pub found: Option<Found>,
    pub stored: Option<Stored>,
    pub agreed: Option<Agreed>,
    /// Whether the file would stay out of a room. Only `get` has such pairs.
    pub is_ignored: bool,
}

pub struct Stored {
    pub version: u64,
    pub author: DoorId,
    pub content: Content,
}

type RoomFiles = HashMap<String, (RoomPath, Stored)>;
type Known = (RoomFiles, HashMap<String, Agreed>);

impl Pair {
    /// The update that records that the room's `version` and the file on disk have the same bytes.
    pub fn agree(&self, version: u64, (digest, stamp): Seen) -> Update {
        let new = Agreed { relative: self.relative.clone(), version, digest, stamp };
        let mut update = Update { new: Some(new), ..self.forget() };
        update.old.take_if(|old| *old == self.relative);
        update
    }

    pub fn forget(&self) -> Update {
        let old = self.agreed.as_ref().map(|agreed| agreed.relative.clone());
        Update { key: self.key.clone(), old, new: None, unsaved: None }
    }
}

impl Pass<'_> {
    /// The pairs are sorted by key.
    pub fn survey(&self, scope: &Scope) -> Result<Vec<Pair>> {
        let mut filter = Filter::on_disk(&self.job.mapping.root);
        let (mut listing, (mut stored, mut agreed)) = self.gather(scope, &mut filter)?;
        self.note_left_out(&mut listing, &agreed);
        let mut pairs = Vec::new();
        let mut unchanged = 0;
        for (key, found) in mem::take(&mut listing.files) {
            let (stored, agreed) = (stored.remove(&key), agreed.remove(&key));
            let path = match (&stored, &agreed) {
                (Some((_, stored)), Some(agreed))
                    if agreed.stamp == Some(found.stamp) && agreed.version == stored.version =>
                {
                    unchanged += 1;
                    continue;
                }
                (Some((path, _)), _) => path.clone(),
                (None, _) if matches!(self.job.direction, Direction::Get { .. }) => continue,
                (None, _) => self.path_of(&found)?,
            };
            let (relative, stored) = (found.relative.clone(), stored.map(|(_, stored)| stored));
            let found = Some(found);
            pairs.push(Pair { key, path, relative, found, stored, agreed, is_ignored: false });
        }
        self.outcome().report.unchanged += unchanged;
        if !matches!(self.job.direction, Direction::Put { .. }) {
            for (key, (path, stored)) in stored {
                let (relative, agreed) =
                    (self.spelling(&path, &key, &listing), agreed.remove(&key));
                let stored = Some(stored);
                let (found, is_ignored) = (None, false);
                pairs.push(Pair { key, path, relative, found, stored, agreed, is_ignored });
            }
        }
        if self.job.direction == Direction::Both {
            let forget = |(key, agreed): (String, Agreed)| Update {
                key,
                old: Some(agreed.relative),
                new: None,
                unsaved: None,
            };
            let gone = agreed.into_iter().filter(|(key, _)| exclusion_of(key, &listing).is_none());
            self.outcome().updates.extend(gone.map(forget));
        }
        pairs.sort_unstable_by(|one, other| one.key.cmp(&other.key));
        pairs.retain_mut(|pair| self.may_transfer(pair, &listing, &mut filter));
        self.postpone_aliases(&mut pairs, &listing);
        if let Some(mut disk) = self.disk.clone().filter(|_| self.may_delete_drafts()) {
            listing.drafts.retain(|draft| !is_resumable(&self.job.mapping.root.join(draft)));
            listing.drafts.iter().for_each(|draft| drop(disk.remove_draft(draft)));
        }
        Ok(pairs)
    }

    fn may_delete_drafts(&self) -> bool {
        !self.job.is_dry_run && !matches!(self.job.direction, Direction::Put { .. })
    }

    /// Walks the disk while another thread reads the database.
    fn gather(&self, scope: &Scope, filter: &mut Filter) -> Result<(Listing, Known)> {
        let mapping = &self.job.mapping;
        let walk = |scope, filter| {
            let (home, listing) = (self.job.home.as_path(), Listing::default());
            Walk { mapping, scope, home, filter, listing }.run().map_err(|why| {
                Error::new(format!("Cannot read {}: {why}.", mapping.root.display()))
            })
        };
        let load = || -> Result<_> {
            let roots = scope.roots().filter(|roots| roots.len() <= MAX_QUERIED_PATHS);
            let mut stored = self.job.open.read(|room| self.stored(room, roots.as_deref()))?;
            let mut agreed = self.agreements().load(roots.as_deref())?;
            stored.retain(|key, _| scope.covers(key));
            agreed.retain(|key, _| scope.covers(key));
            Ok((stored, agreed))
        };
        if matches!(self.job.direction, Direction::Get { .. }) {
            // Walk only the wanted paths, since the folder may be far larger than what is written
            // into it.
            let known = load()?;
            let wanted = known.0.values().map(|(path, _)| path.clone()).collect();
            return Ok((walk(&wanted, None)?, known));
        }
        thread::scope(|threads| {
            let loading = threads.spawn(load);
            let listing = walk(scope, Some(filter))?;
            Ok((listing, loading.join().unwrap_or_else(|why| panic::resume_unwind(why))?))
        })
    }

    fn stored(&self, room: &Room, roots: Option<&[&RoomPath]>) -> Result<RoomFiles> {
        let (place, mut files) = (self.job.mapping.place.as_ref(), Vec::new());
        match (place.filter(|_| self.job.mapping.only.is_some()), roots) {
            (Some(path), _) => files.extend(room.file_or_hidden(path)?),
            (None, None) => files = room.files(place, Page::ALL)?,
            (None, Some(roots)) => {
                for top in roots {
                    files.extend(room.file(top)?);
                    files.extend(room.files(Some(top), Page::ALL)?);
                }
            }
        }
        let mut stored = HashMap::with_capacity(files.len());
        for File { path, mut latest } in files {
            if let Direction::Get { version: Some(number) } = self.job.direction {
                latest = room.version(&path, number)?.unwrap_or(latest);
            }
            let (version, author) = (latest.number, latest.author);
            if let Some(content) = latest.content {
                stored.insert(path.key(), (path, Stored { version, author, content }));
            }
        }
        Ok(stored)
    }

    /// Reports the files that are left out. If two names on disk map to one path in the room, the
    /// one that was synced before is still the one that is synced.
    fn note_left_out(&self, listing: &mut Listing, agreed: &HashMap<String, Agreed>) {
        let mut left_out = mem::take(&mut listing.invalid_names);
        for (key, mut clashing) in mem::take(&mut listing.name_clashes) {
            let Some(chosen) = listing.files.get_mut(&key) else { continue };
            if agreed.get(&key).is_some_and(|agreed| agreed.relative == clashing.relative) {
                mem::swap(chosen, &mut clashing);
            }
            let reason = Reason::Twin(chosen.relative.display().to_string());
            left_out.push((clashing.relative.display().to_string(), reason));
        }
        if !matches!(self.job.direction, Direction::Get { .. }) {
            left_out.extend(listing.excluded.values().cloned());
            let faults = left_out.iter().filter(|(_, reason)| reason.is_fault());
            let mut outcome = self.outcome();
            outcome
                .failed
                .extend(faults.filter_map(|(path, _)| self.job.mapping.path_of(path).ok()));
            outcome.report.leave_out(left_out);
        }
    }

    /// Whether the pair's location on disk allows it to be transferred. If not, this reports why.
    fn may_transfer(&self, pair: &mut Pair, listing: &Listing, filter: &mut Filter) -> bool {
        let is_get = matches!(self.job.direction, Direction::Get { .. });
        let Some(stored) = pair.stored.as_ref().filter(|_| is_get || pair.found.is_none()) else {
            return true;
        };
        let relative = pair.relative.to_string_lossy();
        let excluded = exclusion_of(&pair.key, listing).filter(|_| pair.found.is_none());
        let is_named = self.job.mapping.only.is_some();
        let reason = match excluded {
            Some((_, reason)) => reason.clone(),
            None if is_named => return true,
            None => match filter.check(&relative, stored.content.size) {
                None => return true,
                Some((_, Reason::Own)) => Reason::Own,
                Some(_) if is_get => {
                    pair.is_ignored = true;
                    return true;
                }
                Some((_, reason)) => reason,
            },
        };
        let is_changed_in_room =
            pair.agreed.as_ref().is_none_or(|agreed| agreed.version != stored.version);
        if is_get && excluded.is_some() {
            self.note(Kind::Failed, pair, reason.to_string());
        } else if is_get || is_changed_in_room {
            self.note(Kind::Withheld, pair, reason.to_string());
        }
        false
    }

    /// Some file systems give a folder a second name, such as `GIT~1` for `.git`. So nothing is
    /// written into a folder that exists but that the walk did not find. If the folder was only
    /// created after the walk, the next round finds it.
    fn postpone_aliases(&self, pairs: &mut Vec<Pair>, listing: &Listing) {
        let mut checked = HashMap::new();
        pairs.retain(|pair| {
            let relative = pair.relative.to_str().filter(|_| pair.found.is_none());
            let folders = folders_above(&pair.key).zip(folders_above(relative.unwrap_or_default()));
            let unseen = folders.take_while(|(key, _)| !listing.folders.contains_key(*key)).last();
            let is_alias = unseen.is_some_and(|(_, folder)| {
                let exists = || self.job.mapping.root.join(folder).is_dir();
                *checked.entry(folder.to_owned()).or_insert_with(exists)
            });
            if is_alias {
                self.outcome().changed.push((pair.path.clone(), pair.shown()));
            }
            !is_alias
        });
    }

    fn path_of(&self, found: &Found) -> Result<RoomPath> {
        let mapping = &self.job.mapping;
        match mapping.place.as_ref().filter(|_| mapping.only.is_some()) {
            Some(path) => Ok(path.clone()),
            None => Ok(mapping.path_of(&found.relative.to_string_lossy())?),
        }
    }

    /// The path on disk for a room's file. It reuses the spelling of any folders that already exist
    /// there.
    fn spelling(&self, path: &RoomPath, key: &str, listing: &Listing) -> PathBuf {
        let mapping = &self.job.mapping;
        if let Some(name) = &mapping.only {
            return name.into();
        }
        let folders = folders_above(key).zip(folders_above(path.as_str()));
        let mut existing = folders.filter_map(|(key, spelled)| {
            Some([listing.folders.get(key)?, &path.as_str()[spelled.len()..]].concat())
        });
        existing.next().unwrap_or_else(|| mapping.inside(path.as_str()).to_owned()).into()
    }
}

/// The excluded path that is `key` or contains it, with the reason.
fn exclusion_of<'a>(key: &str, listing: &'a Listing) -> Option<&'a (String, Reason)> {
    [key].into_iter().chain(folders_above(key)).find_map(|place| listing.excluded.get(place))
}
