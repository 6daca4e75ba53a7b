//! Moves a terminal's output into its emulator, and sleeps until there is some. The owner runs a
//! pump on a thread for each terminal. While there is no owner, the keeper runs one.

use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::events::Events;
use crate::shared::Shared;
use crate::store::READ_BYTES;
use crate::{Exit, allocator};

/// How much is read before the program's queries are answered and waiting tasks are woken.
const BATCH_BYTES: usize = 16 << 10;
/// A few bytes can take long to emulate, so the lock is offered to readers between slices.
pub const SLICE_BYTES: usize = 256;
const MAX_LOCK_TIME: Duration = Duration::from_micros(500);
/// A batch of this size counts as a flood, during which waiting tasks are woken only once in each
/// `FLOOD_INTERVAL`.
const FLOOD_BYTES: usize = 512;
const FLOOD_INTERVAL: Duration = Duration::from_millis(4);
/// After this long without output, memory that a flood took is given back, in steps.
const COMPACT_DELAY: Duration = Duration::from_millis(500);
const COMPACT_INTERVAL: Duration = Duration::from_millis(5);
/// How much is read after the program exits. A PTY holds less, so any further output is from a
/// descendant.
const LAST_OUTPUT_BYTES: usize = 1 << 20;

pub struct Pump {
    pub shared: Arc<Shared>,
    events: Events,
    /// When the open synchronized update (mode 2026), if any, times out.
    sync_deadline: Option<Instant>,
    /// When to wake waiting tasks for the output of a flood.
    notify_at: Option<Instant>,
    compact_at: Option<Instant>,
    /// Some process still has the PTY's other end, and the terminal has not been handed over.
    is_open: bool,
}

impl Pump {
    pub fn new(shared: Arc<Shared>) -> Self {
        allocator::map_large_buffers();
        let emulator = shared.emulator();
        let (events, sync_deadline) = (emulator.events.clone(), emulator.sync_deadline());
        drop(emulator);
        Self { shared, events, sync_deadline, notify_at: None, compact_at: None, is_open: true }
    }

    /// Sleeps until there is work, one of `others` is readable, or `deadline` passes. Says which of
    /// `others` are readable.
    pub fn wait<const N: usize>(
        &self,
        others: [BorrowedFd; N],
        deadline: Option<Instant>,
    ) -> [bool; N] {
        let mut interest = PollFlags::IN;
        interest.set(PollFlags::OUT, !self.events.outbox().replies.is_empty());
        let pty = self.is_open.then(|| PollFd::new(&self.shared.master, interest));
        let deadlines = [deadline, self.sync_deadline, self.notify_at, self.compact_at];
        wait_for(others, pty, deadlines.into_iter().flatten().min())
    }

    /// Does all that is due, without blocking.
    pub fn work(&mut self) {
        self.read();
        let now = Instant::now();
        if self.sync_deadline.take_if(|deadline| *deadline <= now).is_some() {
            self.shared.emulator().end_sync();
            self.shared.changes.send_replace(());
        }
        if self.notify_at.take_if(|due| *due <= now).is_some() {
            self.shared.changes.send_replace(());
        }
        self.write_replies();
        if self.compact_at.take_if(|due| *due <= now).is_some()
            && let Some(journal) = &mut *self.shared.journal.lock()
        {
            journal.compact(&mut self.shared.emulator());
            self.compact_at = journal.needs_compacting().then(|| now + COMPACT_INTERVAL);
            if self.compact_at.is_none() {
                allocator::release_free_pages();
            }
        }
    }

    /// Shows the program's last output, and only then its exit.
    pub fn end(&mut self, exit: Exit) {
        for _ in 0..LAST_OUTPUT_BYTES / BATCH_BYTES {
            if self.read() == 0 {
                break;
            }
        }
        let mut emulator = self.shared.emulator();
        emulator.end_sync();
        emulator.exit = Some(exit);
        drop(emulator);
        self.shared.changes.send_replace(());
    }

    /// Feeds the emulator what is waiting, up to a batch, and says how much that was.
    fn read(&mut self) -> usize {
        let shared = self.shared.clone();
        let mut guard = shared.journal.lock();
        let Some(journal) = &mut *guard else {
            self.is_open = false;
            return 0;
        };
        let (mut buffer, mut filled) = ([0; READ_BYTES], 0);
        shared.is_reading.store(true, Ordering::SeqCst);
        while self.is_open && filled < BATCH_BYTES {
            if journal.is_checkpoint_due(self.sync_deadline.is_some()) {
                journal.checkpoint(&mut shared.emulator());
            }
            match journal.read(shared.master.as_fd(), &mut buffer) {
                Ok([]) => self.is_open = false,
                Ok(bytes) => {
                    // Each read is parsed at once. A PTY buffers little, and the program refills it
                    // while we parse.
                    self.feed(bytes);
                    filled += bytes.len();
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => self.is_open = false,
            }
        }
        shared.is_reading.store(false, Ordering::SeqCst);
        if filled >= FLOOD_BYTES {
            self.notify_at.get_or_insert_with(|| Instant::now() + FLOOD_INTERVAL);
        } else if filled > 0 {
            self.notify_at = None;
            shared.changes.send_replace(());
        }
        if filled > 0 {
            journal.note_output_time();
            self.compact_at = journal.needs_compacting().then(|| Instant::now() + COMPACT_DELAY);
        }
        // Otherwise a flood would take the lock again before a waiting resize woke.
        parking_lot::MutexGuard::unlock_fair(guard);
        filled
    }

    fn feed(&mut self, bytes: &[u8]) {
        if self.shared.emulator_with_backlog().defer(bytes) {
            return;
        }
        let mut slices = bytes.chunks(SLICE_BYTES);
        while slices.len() > 0 {
            let mut emulator = self.shared.emulator();
            let unlock_at = Instant::now() + MAX_LOCK_TIME;
            for slice in slices.by_ref() {
                emulator.feed(slice);
                // `feed` has just read the clock.
                if emulator.last_output >= Some(unlock_at) {
                    break;
                }
            }
            self.sync_deadline = emulator.sync_deadline();
        }
    }

    fn write_replies(&self) {
        let journal = self.shared.journal.lock();
        let replies = &mut self.events.outbox().replies;
        let Some(journal) = &*journal else { return replies.clear() };
        // This is recorded before the write. If we died in between, losing an answer is better than
        // sending it twice, which the program would read as typed input.
        journal.note_answered();
        if !replies.is_empty() {
            match rustix::io::write(&self.shared.master, replies) {
                Ok(count) => drop(replies.drain(..count)),
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(_) => replies.clear(),
            }
        }
    }
}

/// Sleeps until one of `fds` is readable, `extra` is ready or `deadline` passes.
pub fn wait_for<const N: usize>(
    fds: [BorrowedFd; N],
    extra: Option<PollFd>,
    deadline: Option<Instant>,
) -> [bool; N] {
    let mut all: Vec<_> =
        fds.iter().map(|fd| PollFd::new(fd, PollFlags::IN)).chain(extra).collect();
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = left.and_then(|left| Timespec::try_from(left).ok());
    let is_ok = poll(&mut all, timeout.as_ref()).is_ok();
    std::array::from_fn(|index| is_ok && !all[index].revents().is_empty())
}
