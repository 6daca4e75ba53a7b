//! Collects change notifications from the disk and the room, and debounces them until a pass is
//! due.

use std::collections::{BTreeSet, HashSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::{Condvar, Mutex};

/// A save is often several writes, so a pass starts after `PAUSE` without a change, or at the
/// latest `MAX_DELAY` after the first change.
const PAUSE: Duration = Duration::from_millis(50);
const MAX_DELAY: Duration = Duration::from_millis(400);
/// Deletions wait until no file has been removed for this long. Otherwise a folder that is being
/// removed as a whole would look like one in which only some files were deleted.
pub const REMOVAL_PAUSE: Duration = Duration::from_millis(500);
/// Past this many changed paths, the whole folder is surveyed.
const MAX_PATHS: usize = 10_000;

#[derive(Default)]
pub struct Inbox {
    pub is_stopped: AtomicBool,
    /// The relative paths that are left out. Changes inside them, such as a build's output, are
    /// ignored.
    pub left_out: Mutex<BTreeSet<PathBuf>>,
    signals: Mutex<Signals>,
    arrived: Condvar,
    last_removal: Mutex<Option<Instant>>,
}

#[derive(Default)]
pub struct Signals {
    /// Relative paths. The empty one is the folder itself.
    pub paths: HashSet<PathBuf>,
    pub needs_rescan: bool,
    pub has_room_changes: bool,
    /// When the first and the last change on disk came.
    times: Option<(Instant, Instant)>,
}

impl Inbox {
    /// Watches the disk until the returned watcher is dropped.
    pub fn watch(self: &Arc<Self>, root: &Path) -> notify::Result<RecommendedWatcher> {
        let (inbox, prefix) = (self.clone(), root.to_owned());
        let record_change = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                for path in event.paths.iter().filter_map(|path| path.strip_prefix(&prefix).ok()) {
                    inbox.record_change(path, event.kind.is_remove());
                }
            }
            _ => inbox.post(|signals| signals.needs_rescan = true),
        };
        let config = Config::default().with_follow_symlinks(false);
        let mut watcher =
            RecommendedWatcher::new(record_change, config.with_event_kinds(EventKindMask::CORE))?;
        watcher.watch(root, RecursiveMode::Recursive).map(|()| watcher)
    }

    pub fn post(&self, change: impl FnOnce(&mut Signals)) {
        change(&mut self.signals.lock());
        self.arrived.notify_one();
    }

    pub fn stop(&self) {
        self.post(|_| self.is_stopped.store(true, Relaxed));
    }

    pub fn removals_have_paused(&self) -> bool {
        self.last_removal.lock().is_none_or(|time| time.elapsed() >= REMOVAL_PAUSE)
    }

    /// Waits until a pass is due, or else until `deadline`.
    pub fn take(&self, deadline: Instant) -> Signals {
        self.wait(|signals| signals.due().unwrap_or(deadline));
        mem::take(&mut *self.signals.lock())
    }

    pub fn sleep(&self, time: Duration) {
        let deadline = Instant::now() + time;
        self.wait(|_| deadline);
    }

    fn record_change(&self, path: &Path, is_removal: bool) {
        let left_out = self.left_out.lock();
        if path.ancestors().skip(1).any(|folder| left_out.contains(folder)) {
            return;
        }
        drop(left_out);
        let now = Instant::now();
        if is_removal {
            *self.last_removal.lock() = Some(now);
        }
        self.post(|signals| {
            signals.times = Some((signals.times.map_or(now, |(first, _)| first), now));
            match signals.paths.len() < MAX_PATHS || path.parent().is_none() {
                true => drop(signals.paths.insert(path.to_owned())),
                false => signals.needs_rescan = true,
            }
        });
    }

    fn wait(&self, deadline: impl Fn(&Signals) -> Instant) {
        let mut signals = self.signals.lock();
        while !self.is_stopped.load(Relaxed) {
            let deadline = deadline(&signals);
            if deadline <= Instant::now() {
                return;
            }
            self.arrived.wait_until(&mut signals, deadline);
        }
    }
}

impl Signals {
    fn due(&self) -> Option<Instant> {
        match self.times {
            Some((first, last)) => Some((last + PAUSE).min(first + MAX_DELAY)),
            None => (self.has_room_changes || self.needs_rescan).then(|| Instant::now() - PAUSE),
        }
    }
}
