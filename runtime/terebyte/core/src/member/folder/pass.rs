//! One run over a folder, from the survey to the report.

use std::io::{self, ErrorKind};
use std::mem;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use jiff::ZonedDateTime;
use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Error, Result};
use terebyte_relay::Error::{MissingBlob, TooLarge};
use terebyte_rooms::{Fault, RoomPath};

use super::agreed::{Agreements, Update};
use super::disk::{self, Disk};
use super::ignored::is_rules_file;
use super::mapping::Mapping;
use super::plan::Step;
use super::report::{Kind, Report};
use super::scope::Scope;
use super::survey::Pair;
use crate::Replica;
use crate::member::open_room::OpenRoom;
use crate::member::progress::{Meter, Progress};
use crate::member::{Member, rooms};

/// How many times a file is tried if it keeps changing during a pass.
const MAX_ATTEMPTS: usize = 5;
/// The error code for a synced folder that has vanished or been emptied.
pub const EMPTIED: &str = "folder_emptied";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// `force` saves over what has changed in the room.
    Put {
        force: bool,
    },
    Get {
        version: Option<u64>,
    },
    Both,
}

/// What to transfer, and in which direction.
pub struct Job {
    pub open: OpenRoom,
    pub mapping: Mapping,
    pub(super) direction: Direction,
    pub(super) home: PathBuf,
    pub is_dry_run: bool,
    /// Called after the survey. If it returns false, deletions in the room are postponed.
    pub(super) may_delete: Box<dyn Fn() -> bool + Send + Sync>,
}

/// One round of a run. The steps are its methods, in the modules beside this one.
pub struct Pass<'a> {
    pub job: &'a Job,
    pub replica: &'a Replica,
    /// `None` for a folder that does not exist yet.
    pub disk: Option<Disk>,
    pub meter: &'a Meter<'a>,
    pub began: ZonedDateTime,
    outcome: &'a Mutex<Outcome>,
}

#[derive(Default)]
pub struct Outcome {
    pub report: Report,
    /// New agreed states that hold on both sides but are not yet in the database.
    pub updates: Vec<Update>,
    /// The files that changed during this round, each with its name for the report.
    pub changed: Vec<(RoomPath, String)>,
    /// Merges and conflicted copies that the room has, and the disk does not yet.
    pub follow_up: Vec<(RoomPath, String)>,
    pub postponed: Vec<RoomPath>,
    pub failed: Vec<RoomPath>,
}

/// Why a step was not taken.
pub enum Failure {
    /// One side changed meanwhile, so the file needs a new plan.
    Changed,
    /// This file cannot be transferred, but the pass continues with the others.
    File(String),
    Fatal(Error),
}

impl Job {
    pub fn new(
        member: &Member,
        open: OpenRoom,
        mapping: Mapping,
        direction: Direction,
    ) -> Result<Self> {
        let home = member.settings.home.path().canonicalize()?;
        let writes_one_file = mapping.only.is_some() && matches!(direction, Direction::Get { .. });
        if mapping.root.starts_with(&home) && !writes_one_file {
            return Err(Error::new(format!(
                "{} holds terebyte's own keys and state. Name a place outside it.",
                home.display()
            )));
        }
        Ok(Self {
            open,
            mapping,
            direction,
            home,
            is_dry_run: false,
            may_delete: Box::new(|| true),
        })
    }

    pub fn run(&self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report> {
        Ok(self.run_over(Scope::everything(), progress, &AtomicBool::new(false))?.report)
    }

    pub(super) fn run_over(
        &self,
        mut scope: Scope,
        progress: &(dyn Fn(Progress) + Sync),
        stop: &AtomicBool,
    ) -> Result<Outcome> {
        let (disk, meter) = (self.open_disk()?, &Meter::new(progress, stop));
        let (outcome, replica) = (&Mutex::default(), &self.open.replica);
        let pass = || {
            let (disk, began) = (disk.clone(), ZonedDateTime::now());
            Pass { job: self, replica, disk, meter, began, outcome }
        };
        let mut steps = pass().prepare(&scope)?;
        // A new ignore file decides what else may be written, so it is fetched before the rest.
        let is_new_rule = |(pair, step): &(Pair, Step)| {
            matches!(step, Step::Fetch { .. }) && is_rules_file(&pair.relative)
        };
        if !self.is_dry_run && self.mapping.only.is_none() && steps.iter().any(is_new_rule) {
            steps.retain(is_new_rule);
            *outcome.lock() = Outcome::default();
            pass().fetch(&steps)?;
            let fetched = outcome.lock().report.list(Kind::Fetched).len() as u64;
            steps = pass().prepare(&scope)?;
            let report = &mut outcome.lock().report;
            report.unchanged = report.unchanged.saturating_sub(fetched);
        }
        for attempt in 1..=MAX_ATTEMPTS {
            pass().take(steps)?;
            scope = outcome.lock().take_unfinished(self.direction, attempt == MAX_ATTEMPTS);
            if scope.is_empty() {
                break;
            }
            steps = pass().prepare(&scope)?;
        }
        let mut outcome = mem::take(&mut *outcome.lock());
        outcome.report.finish(self);
        Ok(outcome)
    }

    /// If the folder has vanished or been emptied, forgets its agreed states so that the next run
    /// fills it again.
    pub fn forget_if_emptied(&mut self) -> Result<()> {
        let was_dry_run = mem::replace(&mut self.is_dry_run, true);
        let planned = self.run(&|_| {});
        self.is_dry_run = was_dry_run;
        match planned {
            Err(error) if error.code() == EMPTIED => Ok(self.agreements().forget_all()?),
            planned => planned.map(drop),
        }
    }

    pub(super) fn emptied(&self) -> Error {
        let (root, room) = (self.mapping.root.display(), rooms::id_of(&self.open));
        let place = self.mapping.place.as_ref().map_or("/", RoomPath::as_str);
        let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
        let words = format!("{room} {} {}", quoted(place), quoted(&root.to_string()));
        let what = if self.mapping.root.exists() { "has been emptied" } else { "is gone" };
        Error::with_code(
            EMPTIED,
            format!(
                "{root} {what}, so nothing was changed or deleted. If it is on a drive, connect \
                 that. To fetch its files again, run `terebyte member get {words} \
                 --force`. To delete them in the room, use `terebyte member delete`."
            ),
        )
    }

    pub(super) fn open_disk(&self) -> Result<Option<Disk>> {
        let root = &self.mapping.root;
        let cannot = |why| Error::new(format!("Cannot use {}: {why}.", root.display()));
        if !root.try_exists().map_err(cannot)? {
            if self.direction == Direction::Both && self.agreements().any(|_| true)? {
                return Err(self.emptied());
            }
            if self.is_dry_run {
                return Ok(None);
            }
            disk::create_root(root).map_err(cannot)?;
        }
        let disk = Disk::open(root).map_err(cannot)?;
        if self.mapping.only.is_none() {
            disk.lock();
        }
        Ok(Some(disk))
    }

    fn agreements(&self) -> Agreements<'_> {
        let (cache, room) = (&self.open.session.cache, self.open.replica.access().room);
        Agreements { cache, room, mapping: &self.mapping }
    }
}

impl Pass<'_> {
    fn prepare(&self, scope: &Scope) -> Result<Vec<(Pair, Step)>> {
        let steps = self.plan(self.survey(scope)?)?;
        self.check_not_emptied(&steps).map(|()| steps)
    }

    fn take(&self, steps: Vec<(Pair, Step)>) -> Result<()> {
        let steps = &self.apply_moves(steps)?;
        if !matches!(self.job.direction, Direction::Get { .. }) {
            self.send(steps)?;
        }
        self.fetch(steps)?;
        self.remember()
    }

    pub fn remember(&self) -> Result<()> {
        let updates = mem::take(&mut self.outcome().updates);
        if self.job.is_dry_run { Ok(()) } else { Ok(self.agreements().store(updates)?) }
    }

    pub fn agreements(&self) -> Agreements<'_> {
        self.job.agreements()
    }

    pub fn disk(&self) -> Result<Disk> {
        self.disk.clone().ok_or_else(|| self.job.emptied())
    }

    pub fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock()
    }

    pub fn note(&self, kind: Kind, pair: &Pair, detail: String) {
        let mut outcome = self.outcome();
        outcome.failed.extend((kind == Kind::Failed).then(|| pair.path.clone()));
        outcome.report.add(kind, pair.shown(), detail);
    }

    /// Reports a step that was taken, or that a dry run would take.
    pub fn note_done(&self, pair: &Pair, step: &Step, bytes: u64) {
        let (kind, detail) = match step {
            Step::Send => (Kind::Sent, String::new()),
            Step::Fetch { .. } => (Kind::Fetched, String::new()),
            Step::Merge(_) => (Kind::Merged, String::new()),
            Step::KeepBoth(copy) => (Kind::Conflict, format!("the room's is “{}”", copy.name())),
            Step::DeleteInRoom => (Kind::DeletedInRoom, String::new()),
            Step::DeleteOnDisk { .. } => (Kind::DeletedOnDisk, String::new()),
        };
        let report = &mut self.outcome().report;
        report.bytes += bytes;
        report.add(kind, pair.shown(), detail);
    }
}

impl Outcome {
    /// The files that need another round. After the last round they count as failed.
    fn take_unfinished(&mut self, direction: Direction, is_last: bool) -> Scope {
        let mut unfinished = mem::take(&mut self.changed);
        let follow_up = mem::take(&mut self.follow_up);
        unfinished.extend(follow_up.into_iter().filter(|_| direction == Direction::Both));
        if is_last {
            for (path, shown) in unfinished.drain(..) {
                let why = "it kept changing; try again when it has been written completely";
                self.report.add(Kind::Failed, shown, why.to_owned());
                self.failed.push(path);
            }
        }
        unfinished.into_iter().map(|(path, _)| path).collect()
    }
}

impl Pair {
    pub fn shown(&self) -> String {
        self.relative.to_string_lossy().into_owned()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Fatal(Error::new(
                "The disk is full, so not every file was written. Free some space and try again.",
            )),
            _ => Self::File(error.to_string()),
        }
    }
}

impl From<rustix::io::Errno> for Failure {
    fn from(error: rustix::io::Errno) -> Self {
        io::Error::from(error).into()
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        use crate::Error::{Destination, Relay, Source, Untrusted};
        match error {
            Source(error) | Destination(error) => error.into(),
            Untrusted(Fault::BadPart) | Relay(MissingBlob(_) | TooLarge { .. }) => {
                Self::File(error.to_string())
            }
            error => Self::Fatal(error.into()),
        }
    }
}
