//! Purging files, pruning old versions and destroying a room. None of these can be undone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use specsmith_mcp::{Error, Result};
use terebyte_relay::Error::NoSuchRoom;
use terebyte_rooms::{
    Action, Departure, Draft, Erasure, EventKind, File, MAX_FILES_IN_SAVE, Page, Room, RoomPath,
    Time, Version,
};

use super::api::{self, ErrorCode};
use super::open_room::OpenRoom;
use super::{Member, files, rooms};
use crate::plural::count;
use crate::{moves, now};

const CANNOT_TAKE_BACK: &str = "It cannot take back what an agent or its AI provider has read, or \
    copies in backups and in folders on disk, such as a synced folder and its .terebyte-trash.";
const NAMES_STAY: &str = "Names, sizes and times stay in the room's activity.";
/// How many other files with the same bytes a message names.
const MAX_NAMED: usize = 10;

/// Whether the member has agreed, and to what.
#[derive(Clone, Copy)]
pub struct Consent {
    pub yes: bool,
    pub dry_run: bool,
    /// The length of the log when the member was shown the plan.
    pub as_of: Option<u64>,
}

/// Which versions `prune` erases.
#[derive(Clone, Copy)]
pub struct Pruning {
    pub keep: u64,
    pub older_than: Option<Duration>,
    pub deleted: bool,
}

#[derive(Default)]
struct Plan {
    /// By the key of each path.
    files: BTreeMap<String, Erasure>,
    versions: u64,
    /// The position of the latest entry that saved or moved any of the files.
    last_change: u64,
    /// The length of the log when it was made.
    position: u64,
}

pub fn purge(open: &OpenRoom, path: &RoomPath, consent: Consent) -> Result<api::Erased> {
    let plan = open.read(|room| plan_purge(room, path))?;
    if plan.files.is_empty() {
        return purge_again(open, path, &plan, consent);
    }
    let copies = open.read(|room| copies(room, &plan))?;
    let what = |versions| match plan.files.len() {
        1 if plan.files.contains_key(&path.key()) => format!("“{path}” ({versions})"),
        files => format!("“{path}” ({}, {versions})", count(files, "file")),
    };
    let limits = format!("{copies} {CANNOT_TAKE_BACK} {NAMES_STAY}");
    let question =
        format!("This erases {} for good.{limits}", what(count(plan.versions, "version")));
    if !consent.allows(&question, plan.last_change)? {
        return Ok(plan.describe(question));
    }
    let (versions, freed) = execute(open, &plan)?;
    let message =
        format!("Purged {}.{}{limits}", what(count(versions, "version")), describe_freed(freed));
    Ok(api::Erased { versions, freed, ..plan.describe(message) })
}

/// Finishes a purge that may have been interrupted after the files were removed from the room but
/// before their blobs were freed.
fn purge_again(
    open: &OpenRoom,
    path: &RoomPath,
    plan: &Plan,
    consent: Consent,
) -> Result<api::Erased> {
    let (absent, was_purged) = open.read(|room| {
        let departures = room.departures(path)?;
        let mut was_purged = !departures.is_empty();
        for Departure { to, position, .. } in departures {
            was_purged &= to.map(|to| room.follow(&to, position)).transpose()?.flatten().is_none();
        }
        let absent = match moves::whereabouts(room, path)? {
            Some(whereabouts) => {
                ErrorCode::NotFound.error(format!("Nothing was purged. {whereabouts}"))
            }
            None => files::absent(room, path),
        };
        Ok((absent, was_purged))
    })?;
    let freed = if consent.dry_run { None } else { execute(open, plan)?.1 };
    if !was_purged {
        return Err(absent);
    }
    let message = format!("“{path}” has been purged already.{}", describe_freed(freed));
    Ok(api::Erased { freed, ..plan.describe(message) })
}

pub fn prune(
    open: &OpenRoom,
    path: Option<&RoomPath>,
    pruning: Pruning,
    consent: Consent,
) -> Result<api::Erased> {
    let plan = open.read(|room| plan_prune(room, path, pruning))?;
    let what = |versions| {
        let purged = plan.files.values().filter(|file| file.keep_from.is_none()).count();
        let deleted = match purged {
            0 => String::new(),
            purged => format!(", including all of {}", count(purged, "deleted file")),
        };
        format!(
            "{} of {}{deleted}",
            count(versions, "old version"),
            count(plan.files.len(), "file")
        )
    };
    let nothing = "There is no old version to erase.";
    let question = match plan.versions {
        0 => nothing.to_owned(),
        versions => format!(
            "This erases {} for good. They can no longer be read or restored, and the changes that \
             replaced them cannot be undone. {CANNOT_TAKE_BACK}",
            what(versions)
        ),
    };
    let consent = Consent { yes: consent.yes || plan.versions == 0, ..consent };
    if !consent.allows(&question, plan.last_change)? {
        return Ok(plan.describe(question));
    }
    let (versions, freed) = execute(open, &plan)?;
    let done =
        if versions == 0 { nothing.to_owned() } else { format!("Erased {}.", what(versions)) };
    Ok(api::Erased { versions, freed, ..plan.describe(done + &describe_freed(freed)) })
}

pub fn destroy(member: &Member, typed: &str, consent: Consent) -> Result<api::Erased> {
    let open = rooms::find(member, typed)?;
    // A room that no longer syncs can be destroyed all the same.
    let is_current = open.replica.pin()?.is_some() && open.replica.sync().is_ok();
    let seen = open.read(|room| {
        let name = room.name()?.unwrap_or_default();
        Ok((name, room.file_count(None)?, rooms::open_doors(room), room.ledger().length))
    });
    let (name, files, doors, position) = seen.unwrap_or_else(|_| (typed.to_owned(), 0, 0, 0));
    let holds = match is_current {
        true => format!(
            "its {}, every version, its board and {}",
            count(files, "file"),
            count(doors, "open door")
        ),
        false => "all that it holds".to_owned(),
    };
    let question =
        format!("This destroys the room “{name}” for good, with {holds}. {CANNOT_TAKE_BACK}");
    let erased = |message, freed| api::Erased { message, files, versions: 0, freed, position };
    if !consent.allows(&question, position.saturating_sub(1))? {
        return Ok(erased(question, None));
    }
    let (replica, size) = (&open.replica, size_on_relay(&open));
    let message = match replica
        .relay
        .call(|relay| relay.destroy(&replica.identity, replica.access().room))
    {
        Ok(()) => {
            replica.sweep().map_err(|why| {
                Error::new(format!("“{name}” is destroyed, but its space is not yet free. {why}"))
            })?;
            format!("Destroyed the room “{name}”.{} {CANNOT_TAKE_BACK}", describe_freed(size))
        }
        Err(crate::Error::Relay(NoSuchRoom)) => format!(
            "“{name}” is not on its relay, {}, so it was removed only from this computer.",
            replica.access().relay
        ),
        Err(error) => return Err(error.into()),
    };
    rooms::forget(member, &open)?;
    Ok(erased(message, size))
}

impl Consent {
    /// Fails unless the member has confirmed the current plan. Returns false for a dry run.
    fn allows(self, question: &str, last_change: u64) -> Result<bool> {
        if !self.dry_run && !self.yes {
            let why = format!("{question}\nNothing was erased. To go ahead, add --yes.");
            return Err(ErrorCode::Unconfirmed.error(why));
        }
        if self.as_of.is_some_and(|shown| last_change >= shown) {
            let why =
                "Nothing was erased, because it has changed since you were asked. Look again.";
            return Err(ErrorCode::Superseded.error(why));
        }
        Ok(!self.dry_run)
    }
}

impl Plan {
    fn add(&mut self, path: RoomPath, keep_from: Option<u64>, versions: usize, changed: u64) {
        self.files.entry(path.key()).or_insert(Erasure { path, keep_from });
        self.versions += versions as u64;
        self.last_change = self.last_change.max(changed);
    }

    fn describe(&self, message: String) -> api::Erased {
        let (files, versions) = (self.files.len() as u64, self.versions);
        api::Erased { message, files, versions, freed: None, position: self.position }
    }
}

/// The files at or below `path`, deleted ones included.
fn files_at(room: &Room, path: Option<&RoomPath>) -> Result<Vec<File>> {
    let mut files = room.files(path, Page::ALL)?;
    files.extend(room.hidden_files(path, Page::ALL)?);
    files.extend(path.map(|path| room.file_or_hidden(path)).transpose()?.flatten());
    Ok(files)
}

fn plan_purge(room: &Room, path: &RoomPath) -> Result<Plan> {
    let mut plan = Plan { position: room.ledger().length, ..Plan::default() };
    for file in files_at(room, Some(path))? {
        let versions = room.versions(&file.path, Page::ALL)?.len();
        plan.add(file.path, None, versions, file.latest.position);
    }
    for review in room.reviews(Page::ALL)?.into_iter().filter(|each| each.path.is_within(path)) {
        plan.add(review.path, None, 1, review.revision);
    }
    Ok(plan)
}

fn plan_prune(room: &Room, path: Option<&RoomPath>, pruning: Pruning) -> Result<Plan> {
    let files = files_at(room, path)?;
    if let Some(path) = path.filter(|_| files.is_empty()) {
        return Err(files::absent(room, path));
    }
    let age = pruning.older_than.map(|age| Time::try_from(age.as_millis()).unwrap_or(Time::MAX));
    let is_recent = |version: &Version| age.is_some_and(|age| now() - version.time < age);
    let mut bases: HashMap<_, Vec<u64>> = HashMap::new();
    for review in room.reviews(Page::ALL)? {
        bases.entry(review.path.key()).or_default().push(review.base);
    }
    let mut plan = Plan { position: room.ledger().length, ..Plan::default() };
    for File { path, latest } in files {
        let (all, bases) = (room.versions(&path, Page::ALL)?, bases.get(&path.key()));
        if pruning.deleted && latest.content.is_none() && !is_recent(&latest) && bases.is_none() {
            plan.add(path, None, all.len(), latest.position);
            continue;
        }
        let newest =
            all.iter().rev().filter(|each| each.content.is_some()).take(pruning.keep as usize);
        let kept = newest.chain(all.iter().filter(|each| is_recent(each))).map(|each| each.number);
        let bases = bases.into_iter().flatten().copied().filter(|base| *base > 0);
        let keep_from = kept.chain(bases).min().unwrap_or(latest.number);
        match all.partition_point(|version| version.number < keep_from) {
            0 => {}
            old => plan.add(path, Some(keep_from), old, latest.position),
        }
    }
    Ok(plan)
}

/// A sentence that names the other files which share blobs with the purged ones. The relay keeps
/// those blobs.
fn copies(room: &Room, plan: &Plan) -> Result<String> {
    let (mut purged, mut copies) = (HashSet::new(), BTreeSet::new());
    let is_purged = |path: &RoomPath| plan.files.contains_key(&path.key());
    room.visit_contents(|path, content| {
        purged.extend(content.parts.iter().copied().filter(|_| is_purged(path)));
    })?;
    room.visit_contents(|path, content| {
        if content.parts.iter().any(|blob| purged.contains(blob)) && !is_purged(path) {
            copies.insert(format!("“{path}”"));
        }
    })?;
    let named = Vec::from_iter(copies.iter().take(MAX_NAMED).cloned()).join(", ");
    Ok(match copies.len() {
        0 => String::new(),
        1..=MAX_NAMED => format!(" A copy stays in {named} until you purge that too."),
        all => format!(
            " A copy stays in {named} and {} more until you purge them too.",
            all - MAX_NAMED
        ),
    })
}

/// Erases what `plan` lists. Returns how many versions were erased and, if the relay reports it,
/// how many bytes were freed.
fn execute(open: &OpenRoom, plan: &Plan) -> Result<(u64, Option<u64>)> {
    let (before, mut erased) = (size_on_relay(open), 0);
    let files: Vec<_> = plan.files.values().cloned().collect();
    let outcome = files.chunks(MAX_FILES_IN_SAVE).try_for_each(|batch| {
        let event = open.submit(|room| {
            // Since the plan was made, a file may have been moved away and another saved at its
            // path.
            for Erasure { path, .. } in batch {
                if room.last_departure(path)?.is_some_and(|left| left.position >= plan.position) {
                    return Err(Error::new(format!("“{path}” has just been moved. Look again.")));
                }
            }
            Ok(Draft::Act(Action::Erase { files: batch.to_vec() }))
        })?;
        if let EventKind::Erased { files } = event.kind {
            erased += files.iter().map(|file| file.versions).sum::<u64>();
        }
        Ok(())
    });
    match outcome.and_then(|()| Ok(open.replica.free_unused()?)) {
        Err(why) if erased > 0 => Err(Error::new(format!(
            "{} left the room, but the relay may still hold the bytes. Run the same command again \
             to finish. {why}",
            count(erased, "version")
        ))),
        outcome => outcome.map(|()| {
            (erased, before.zip(size_on_relay(open)).map(|(old, new)| old.saturating_sub(new)))
        }),
    }
}

fn size_on_relay(open: &OpenRoom) -> Option<u64> {
    rooms::usage(open).and_then(|usage| rooms::size_in(&usage, open))
}

fn describe_freed(freed: Option<u64>) -> String {
    let freed = freed.filter(|bytes| *bytes > 0);
    freed.map(|bytes| format!(" The relay freed {}.", count(bytes, "byte"))).unwrap_or_default()
}
