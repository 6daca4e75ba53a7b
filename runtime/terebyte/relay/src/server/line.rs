//! Taking turns at a room's head, so that a quick writer cannot starve a slow one.
//!
//! A change that loses a race keeps its place while its author builds it again, and later changes
//! wait for it. Each relay has its own lines, so at most one change from each is racing. Only
//! fairness depends on this: the store alone decides what is appended.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use terebyte_rooms::{DoorId, RoomId};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::wire::MAX_TURN_WAIT;

/// How long later changes wait for one that is being built again.
const GRACE: Duration = Duration::from_secs(1);
/// If the head stays put for this long, those ahead may have given up, so all may build again.
const STALL: Duration = Duration::from_secs(6);
/// How long a place is kept.
const MEMORY: Duration = Duration::from_secs(15);
/// A change that wastes this many turns goes to the back.
const MAX_TURNS: u32 = 16;
const MAX_LINE_LENGTH: usize = 256;

/// A door and its operation id.
pub(super) type Change = (DoorId, Vec<u8>);

#[derive(Clone, Default)]
pub(super) struct Lines(Arc<Mutex<HashMap<RoomId, Vec<Place>>>>);

struct Place {
    change: Change,
    /// When its last request ended, unless one is under way.
    left: Option<Instant>,
    turns: u32,
    /// The log's length, and since when this change has waited at it.
    progress: Option<(u64, Instant)>,
    call: Arc<Notify>,
}

/// A request's hold on its place. Dropping it gives the place up, unless it is to be kept.
pub(super) struct Ticket {
    lines: Lines,
    room: RoomId,
    change: Change,
    call: Arc<Notify>,
    had_turn: bool,
    is_kept: bool,
}

impl Lines {
    pub fn join(&self, room: RoomId, change: Change) -> Ticket {
        let (mut lines, call) = (self.0.lock(), Arc::new(Notify::new()));
        let line = lines.entry(room).or_default();
        line.retain(Place::is_remembered);
        if let Some(place) = line.iter_mut().find(|place| place.change == change) {
            (place.left, place.call) = (None, call.clone());
        } else if line.len() < MAX_LINE_LENGTH {
            line.push(Place {
                change: change.clone(),
                left: None,
                turns: 0,
                progress: None,
                call: call.clone(),
            });
        }
        Ticket { lines: self.clone(), room, change, call, had_turn: false, is_kept: false }
    }

    /// Forgets the changes that never came back, and counts those that wait or are at the head.
    pub fn sweep(&self) -> usize {
        let mut lines = self.0.lock();
        lines.retain(|_, line| {
            line.retain(Place::is_remembered);
            !line.is_empty()
        });
        lines.values().flatten().filter(|place| place.left.is_none()).count()
    }
}

impl Place {
    fn is_remembered(&self) -> bool {
        self.left.is_none_or(|left| left.elapsed() < MEMORY)
    }
}

impl Ticket {
    /// Waits for its turn, or for [`MAX_TURN_WAIT`]. Says whether it had to wait.
    pub async fn wait(&mut self) -> bool {
        let (deadline, mut has_waited) = (Instant::now() + MAX_TURN_WAIT, false);
        while let Some(until) = self.blocked_until(deadline) {
            if Instant::now() >= deadline {
                return true;
            }
            let _look_again = timeout_at(until.min(deadline), self.call.notified()).await;
            has_waited = true;
        }
        self.had_turn = true;
        has_waited
    }

    /// Whether it should go on waiting rather than be built again, now that the log has `length`.
    pub fn should_stay(&self, length: u64) -> bool {
        let mut lines = self.lines.0.lock();
        let mut line = lines.get_mut(&self.room).into_iter().flatten();
        let Some(place) = line.find(|place| place.change == self.change) else { return false };
        place.progress.take_if(|(seen, _)| *seen != length);
        let (_, since) = *place.progress.get_or_insert((length, Instant::now()));
        !self.had_turn && since.elapsed() < STALL
    }

    /// Keeps the place for the change's next attempt.
    pub fn keep(&mut self) {
        self.is_kept = true;
    }

    fn blocked_until(&self, deadline: Instant) -> Option<Instant> {
        let (lines, now) = (self.lines.0.lock(), Instant::now());
        let line = lines.get(&self.room)?;
        let ahead = &line[..line.iter().position(|place| place.change == self.change)?];
        let blocks = |place: &Place| match place.left {
            None => Some(deadline),
            Some(left) => Some(left + GRACE).filter(|until| *until > now),
        };
        ahead.iter().filter_map(blocks).max()
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut lines = self.lines.0.lock();
        let Some(line) = lines.get_mut(&self.room) else { return };
        // A repeat of this request may have taken the place over.
        let own = line.iter().position(|place| Arc::ptr_eq(&place.call, &self.call));
        let Some(own) = own else { return };
        line[own].left = Some(Instant::now());
        line[own].turns += u32::from(self.had_turn);
        if !self.is_kept || line[own].turns >= MAX_TURNS {
            line.remove(own);
        }
        match line.iter().find(|place| place.left.is_none()) {
            Some(next) => next.call.notify_one(),
            None if line.is_empty() => drop(lines.remove(&self.room)),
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
        let (lines, far) = (Lines::default(), Instant::now() + MEMORY * 100);
        let join = |room: &[u8], door| lines.join(Hash::of(room), (door, vec![0]));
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
        assert!(lines.0.lock().is_empty());
    }

    #[test]
    fn a_change_that_finds_the_line_full_races_without_a_place() {
        let (lines, far) = (Lines::default(), Instant::now() + MEMORY * 100);
        let join = |door| lines.join(Hash::of(b"a"), (door, vec![0]));
        let waits = |ticket: &Ticket| ticket.blocked_until(far).is_some();
        let mut placed: Vec<_> = (0..256).map(join).collect();
        let late = join(256);
        assert!(waits(&placed[255]) && !waits(&late) && !late.should_stay(0));
        drop(late);
        assert_eq!(lines.sweep(), 256);
        placed.pop();
        assert!(waits(&join(256)));
    }
}
