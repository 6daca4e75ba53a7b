//! A queue of appends for each room, so that a fast writer cannot starve a slow one.
//!
//! A change that loses a race keeps its place while its author rebuilds it, and later changes wait
//! for it. Each relay has its own queues, so at most one change from each relay is racing. Only
//! fairness depends on this: the store alone decides what is appended.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use terebyte_rooms::{DoorId, RoomId};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::wire::MAX_TURN_WAIT;

/// How long later changes wait for one that is being rebuilt.
const GRACE: Duration = Duration::from_secs(1);
/// If the log does not grow for this long, the changes at the front may have been abandoned, so
/// every waiting change is told to rebuild.
const STALL: Duration = Duration::from_secs(6);
/// How long a change keeps its place while none of its requests is in progress.
const RETENTION: Duration = Duration::from_secs(15);
/// A change that loses this many races goes to the back of the queue.
const MAX_TURNS: u32 = 16;
const MAX_QUEUE_LENGTH: usize = 256;

/// A door and its operation id.
pub(super) type Change = (DoorId, Vec<u8>);

#[derive(Clone, Default)]
pub(super) struct Queues(Arc<Mutex<HashMap<RoomId, Vec<Waiter>>>>);

struct Waiter {
    change: Change,
    /// When its last request ended, or `None` while one is in progress.
    idle_since: Option<Instant>,
    turns: u32,
    /// The log's length, and when this change first saw that length.
    progress: Option<(u64, Instant)>,
    wakeup: Arc<Notify>,
}

/// A request's position in a queue. Dropping it leaves the queue, unless `keep` was called.
pub(super) struct Ticket {
    queues: Queues,
    room: RoomId,
    change: Change,
    wakeup: Arc<Notify>,
    had_turn: bool,
    is_kept: bool,
}

impl Queues {
    pub fn join(&self, room: RoomId, change: Change) -> Ticket {
        let (mut queues, wakeup) = (self.0.lock(), Arc::new(Notify::new()));
        let queue = queues.entry(room).or_default();
        queue.retain(Waiter::is_retained);
        if let Some(waiter) = queue.iter_mut().find(|waiter| waiter.change == change) {
            (waiter.idle_since, waiter.wakeup) = (None, wakeup.clone());
        } else if queue.len() < MAX_QUEUE_LENGTH {
            queue.push(Waiter {
                change: change.clone(),
                idle_since: None,
                turns: 0,
                progress: None,
                wakeup: wakeup.clone(),
            });
        }
        Ticket { queues: self.clone(), room, change, wakeup, had_turn: false, is_kept: false }
    }

    /// Removes the changes that were never retried, and returns how many have a request in
    /// progress.
    pub fn sweep(&self) -> usize {
        let mut queues = self.0.lock();
        queues.retain(|_, queue| {
            queue.retain(Waiter::is_retained);
            !queue.is_empty()
        });
        queues.values().flatten().filter(|waiter| waiter.idle_since.is_none()).count()
    }
}

impl Waiter {
    fn is_retained(&self) -> bool {
        self.idle_since.is_none_or(|idle_since| idle_since.elapsed() < RETENTION)
    }
}

impl Ticket {
    /// Waits for this change's turn, for at most [`MAX_TURN_WAIT`]. Returns whether it had to wait.
    pub async fn wait(&mut self) -> bool {
        let (deadline, mut has_waited) = (Instant::now() + MAX_TURN_WAIT, false);
        while let Some(until) = self.blocked_until(deadline) {
            if Instant::now() >= deadline {
                return true;
            }
            let _look_again = timeout_at(until.min(deadline), self.wakeup.notified()).await;
            has_waited = true;
        }
        self.had_turn = true;
        has_waited
    }

    /// Whether the change should keep waiting instead of being rebuilt, now that the log has
    /// `length` entries.
    pub fn should_stay(&self, length: u64) -> bool {
        let mut queues = self.queues.0.lock();
        let mut queue = queues.get_mut(&self.room).into_iter().flatten();
        let Some(waiter) = queue.find(|waiter| waiter.change == self.change) else { return false };
        waiter.progress.take_if(|(seen, _)| *seen != length);
        let (_, since) = *waiter.progress.get_or_insert((length, Instant::now()));
        !self.had_turn && since.elapsed() < STALL
    }

    /// Keeps the position for the change's next attempt.
    pub fn keep(&mut self) {
        self.is_kept = true;
    }

    fn blocked_until(&self, deadline: Instant) -> Option<Instant> {
        let (queues, now) = (self.queues.0.lock(), Instant::now());
        let queue = queues.get(&self.room)?;
        let ahead = &queue[..queue.iter().position(|waiter| waiter.change == self.change)?];
        let blocks = |waiter: &Waiter| match waiter.idle_since {
            None => Some(deadline),
            Some(idle_since) => Some(idle_since + GRACE).filter(|until| *until > now),
        };
        ahead.iter().filter_map(blocks).max()
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut queues = self.queues.0.lock();
        let Some(queue) = queues.get_mut(&self.room) else { return };
        // A retry of this request may have taken over its place.
        let own = queue.iter().position(|waiter| Arc::ptr_eq(&waiter.wakeup, &self.wakeup));
        let Some(own) = own else { return };
        queue[own].idle_since = Some(Instant::now());
        queue[own].turns += u32::from(self.had_turn);
        if !self.is_kept || queue[own].turns >= MAX_TURNS {
            queue.remove(own);
        }
        match queue.iter().find(|waiter| waiter.idle_since.is_none()) {
            Some(next) => next.wakeup.notify_one(),
            None if queue.is_empty() => drop(queues.remove(&self.room)),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use terebyte_rooms::Hash;

    use super::*;

    #[test]
    fn a_loser_comes_back_ahead_of_later_changes_until_it_has_wasted_its_turns() {
        let (queues, far) = (Queues::default(), Instant::now() + RETENTION * 100);
        let join = |room: &[u8], door| queues.join(Hash::of(room), (door, vec![0]));
        let is_first = |ticket: &Ticket| ticket.blocked_until(far).is_none();
        let (mut loser, later) = (join(b"a", 1), join(b"a", 2));
        assert!(is_first(&join(b"b", 3)));
        for _ in 0..MAX_TURNS {
            assert!(is_first(&loser) && !is_first(&later));
            (loser.had_turn, loser.is_kept) = (true, true);
            drop(loser);
            loser = join(b"a", 1);
        }
        assert!(is_first(&later) && !is_first(&loser));
        drop((loser, later));
        assert!(queues.0.lock().is_empty());
    }

    #[test]
    fn a_change_that_finds_the_queue_full_races_without_a_place() {
        let (queues, far) = (Queues::default(), Instant::now() + RETENTION * 100);
        let join = |door| queues.join(Hash::of(b"a"), (door, vec![0]));
        let waits = |ticket: &Ticket| ticket.blocked_until(far).is_some();
        let mut queued: Vec<_> = (0..256).map(join).collect();
        let late = join(256);
        assert!(waits(&queued[255]) && !waits(&late) && !late.should_stay(0));
        drop(late);
        assert_eq!(queues.sweep(), 256);
        queued.pop();
        assert!(waits(&join(256)));
    }
}
