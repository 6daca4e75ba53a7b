//! Syncs a folder continuously. It examines only what the operating system or the relay says has
//! changed, so an idle folder costs almost nothing however large it is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{mem, thread};

use parking_lot::Mutex;
use specsmith_mcp::{Error, Result};
use terebyte_rooms::{EventKind, RoomPath};

use super::ignored::is_rules_file;
use super::inbox::{Inbox, REMOVAL_PAUSE};
use super::pass::Job;
use super::report::{Kind, Report};
use super::scope::Scope;
use crate::member::{Member, RoomStatus, Watch};

/// Network drives report no changes made elsewhere, so the whole folder is surveyed this often.
const RESCAN_INTERVAL: Duration = Duration::from_secs(300);
/// How often the folder is surveyed if the operating system cannot watch it at all.
const POLL_INTERVAL: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const MAX_RETRY: Duration = Duration::from_secs(15);

/// What a watcher reports to its owner.
pub enum SyncEvent {
    /// The first pass has ended, or the first after a problem.
    Started(Report),
    /// A later pass has something to list, or has cleared an earlier failure.
    Changed(Report),
    /// Syncing has stopped for now. The watcher keeps retrying.
    Problem(Error),
    Warning(String),
}

/// Dropping this stops the watcher and waits for its thread.
pub struct FolderWatcher {
    inbox: Arc<Inbox>,
    thread: Option<thread::JoinHandle<()>>,
}

struct Worker<F> {
    job: Job,
    inbox: Arc<Inbox>,
    on_event: F,
    /// What the relay last reported about the room. `last_status` is what this worker last saw of
    /// that.
    status: Arc<Mutex<RoomStatus>>,
    last_status: Option<RoomStatus>,
    /// The position up to which the room's log has been examined.
    position: u64,
    has_started: bool,
    has_warned: bool,
    reported: HashSet<(Kind, String)>,
    reported_failures: Vec<(String, String)>,
    /// The postponed and the failed paths are added to the next pass.
    postponed: Vec<RoomPath>,
    failed: Vec<RoomPath>,
}

impl FolderWatcher {
    pub(in crate::member) fn start(
        member: &Member,
        mut job: Job,
        on_event: impl FnMut(SyncEvent) + Send + 'static,
    ) -> Result<Self> {
        let inbox = Arc::<Inbox>::default();
        let [for_job, for_room] = [inbox.clone(), inbox.clone()];
        job.may_delete = Box::new(move || for_job.removals_have_paused());
        let on_change = move || for_room.post(|signals| signals.has_room_changes = true);
        let worker = Worker {
            status: Watch::new(member.clone(), on_change).start(&job.open)?,
            last_status: None,
            job,
            inbox: inbox.clone(),
            on_event,
            position: 0,
            has_started: false,
            has_warned: false,
            reported: HashSet::new(),
            reported_failures: Vec::new(),
            postponed: Vec::new(),
            failed: Vec::new(),
        };
        let thread = thread::Builder::new().name("folder".into()).spawn(|| worker.run())?;
        Ok(Self { inbox, thread: Some(thread) })
    }
}

impl Drop for FolderWatcher {
    fn drop(&mut self) {
        self.inbox.stop();
        let _a_panic_has_been_printed = self.thread.take().map(thread::JoinHandle::join);
    }
}

impl<F: FnMut(SyncEvent)> Worker<F> {
    fn run(mut self) {
        let (mut retry, mut problem) = (FIRST_RETRY, None);
        while !self.is_stopped() {
            let Err(error) = self.watch_and_sync() else { continue };
            if mem::take(&mut self.has_started) {
                (retry, problem) = (FIRST_RETRY, None);
            }
            if problem.replace(error.clone()).as_ref() != Some(&error) && !self.is_stopped() {
                (self.on_event)(SyncEvent::Problem(error));
            }
            self.inbox.sleep(retry);
            retry = MAX_RETRY.min(retry * 2);
        }
    }

    /// Watches and syncs the folder. Returns when it is stopped, or when the folder itself has
    /// changed and needs a new watcher.
    fn watch_and_sync(&mut self) -> Result<()> {
        self.job.open_disk()?;
        let watcher = self.inbox.watch(&self.job.mapping.root);
        if let Err(why) = &watcher
            && !mem::replace(&mut self.has_warned, true)
        {
            (self.on_event)(SyncEvent::Warning(format!(
                "The system cannot watch this folder ({why}), so changes on disk are looked for \
                 every {} seconds.",
                POLL_INTERVAL.as_secs()
            )));
        }
        let interval = if watcher.is_ok() { RESCAN_INTERVAL } else { POLL_INTERVAL };
        let mut rescan_at = Instant::now();
        while !self.is_stopped() {
            let soon = (!self.postponed.is_empty()).then(|| Instant::now() + REMOVAL_PAUSE / 4);
            let signals = self.inbox.take(soon.map_or(rescan_at, |soon| soon.min(rescan_at)));
            if signals.paths.contains(Path::new("")) {
                break;
            }
            let mut scope = match signals.needs_rescan || Instant::now() >= rescan_at {
                true => Scope::everything(),
                false => self.scope_of(&signals.paths),
            };
            // A long poll also ends when nothing is new. Refresh only if the status has changed, so
            // as not to restart a local relay that the user stopped.
            let status = self.status.lock().clone();
            if self.last_status.replace(status.clone()) != Some(status) || scope.is_everything() {
                self.job.open.refresh()?;
            }
            self.add_room_changes(&mut scope)?;
            let is_whole = scope.is_everything();
            if !scope.is_empty() || !self.postponed.is_empty() && self.inbox.removals_have_paused()
            {
                self.pass(scope)?;
            }
            if is_whole {
                rescan_at = Instant::now() + interval;
            }
        }
        Ok(())
    }

    fn pass(&mut self, mut scope: Scope) -> Result<()> {
        let mapping = &self.job.mapping;
        scope.extend(self.postponed.drain(..).chain(self.failed.drain(..)));
        self.inbox.left_out.lock().retain(|path| {
            let path = path.to_str().and_then(|path| mapping.path_of(path).ok());
            path.is_some_and(|path| !scope.covers(&path.key()))
        });
        let outcome = self.job.run_over(scope, &|_| {}, &self.inbox.is_stopped)?;
        (self.postponed, self.failed) = (outcome.postponed, outcome.failed);
        let mut report = outcome.report;
        let left_out = report.list(Kind::LeftOut).iter().map(|(path, _)| PathBuf::from(path));
        self.inbox.left_out.lock().extend(left_out);
        report.drop_repeats(&mut self.reported);
        let failures = report.list(Kind::Failed).to_vec();
        let has_news = mem::replace(&mut self.reported_failures, failures)
            != self.reported_failures
            || report.has_more_than_failures();
        match mem::replace(&mut self.has_started, true) {
            _ if self.is_stopped() => {}
            false => (self.on_event)(SyncEvent::Started(report)),
            true if has_news => (self.on_event)(SyncEvent::Changed(report)),
            true => {}
        }
        Ok(())
    }

    fn scope_of(&self, paths: &HashSet<PathBuf>) -> Scope {
        let mut scope = Scope::default();
        for path in paths {
            // A change to an ignore file affects its whole folder. A name that a room cannot have
            // also needs a walk of its folder, since only a walk reports it.
            let named = path.ancestors().skip(usize::from(is_rules_file(path)));
            let mut named = named.take_while(|path| path.parent().is_some());
            match named.find_map(|path| self.job.mapping.path_of(path.to_str()?).ok()) {
                Some(path) => scope.extend([path]),
                None => return Scope::everything(),
            }
        }
        scope
    }

    /// Adds the files that have been saved, moved, deleted or purged in the room since the last look.
    fn add_room_changes(&mut self, scope: &mut Scope) -> Result<()> {
        let place = self.job.mapping.place.as_ref().map(|place| place.key() + "/");
        let is_inside =
            |path: &RoomPath| place.as_ref().is_none_or(|place| path.key().starts_with(place));
        self.position = self.job.open.read(|room| {
            let length = room.ledger().length;
            let first = if scope.is_everything() { length } else { self.position };
            for position in first..length {
                let paths: Vec<_> = match room.event(position)?.map(|event| event.kind) {
                    Some(EventKind::Saved { files, .. }) => {
                        files.into_iter().map(|file| file.path).collect()
                    }
                    Some(EventKind::Approved { saved, .. }) => vec![saved.path],
                    Some(EventKind::Moved { files, .. }) => {
                        files.into_iter().flat_map(|file| [file.from, file.to]).collect()
                    }
                    Some(EventKind::Erased { files }) => {
                        files.into_iter().map(|file| file.path).collect()
                    }
                    _ => continue,
                };
                scope.extend(paths.into_iter().filter(is_inside));
            }
            Ok(length)
        })?;
        Ok(())
    }

    fn is_stopped(&self) -> bool {
        self.inbox.is_stopped.load(Relaxed)
    }
}
