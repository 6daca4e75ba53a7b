//! Waiting on a terminal for as long as a call may.

use std::time::{Duration, Instant};

use specsmith_mcp::Context;
use specsmith_terminal::{State, Terminal};
use tokio::sync::watch;
use tokio::time::sleep_until;

/// Longer than any real wait, and short enough to add to an `Instant`.
const FOREVER: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Wakes on a terminal's changes, until a deadline or the caller's cancellation.
pub struct Watcher<'a> {
    terminal: &'a Terminal,
    changes: watch::Receiver<()>,
    context: &'a Context,
    deadline: Instant,
}

/// The time `span` after `start`, for a span of any length.
pub fn after(start: Instant, span: Duration) -> Instant {
    start + span.min(FOREVER)
}

/// When a call that asked for `timeout` must stop waiting.
pub fn deadline(context: &Context, timeout: Duration) -> Instant {
    after(Instant::now(), context.longest_wait(timeout))
}

impl<'a> Watcher<'a> {
    pub fn new(terminal: &'a Terminal, context: &'a Context, deadline: Instant) -> Self {
        Self { terminal, changes: terminal.changes(), context, deadline }
    }

    pub fn has_time(&self) -> bool {
        Instant::now() < self.deadline && !self.context.is_cancelled()
    }

    /// Sleeps until the terminal changes or `wake_at` comes. False once the wait is over.
    pub async fn next(&mut self, wake_at: Option<Instant>) -> bool {
        if Instant::now() >= self.deadline {
            return false;
        }
        let wake_at = wake_at.map_or(self.deadline, |wake_at| wake_at.min(self.deadline));
        tokio::select! {
            biased;
            () = self.context.cancelled() => false,
            changed = self.changes.changed() => changed.is_ok(),
            () = sleep_until(wake_at.into()) => true,
        }
    }

    /// Waits until `condition` holds or the program exits, but not past `limit`. Gives the last state.
    pub async fn until(&mut self, limit: Instant, condition: impl Fn(&State) -> bool) -> State {
        loop {
            let state = self.terminal.state();
            let is_over = condition(&state) || state.exit.is_some() || Instant::now() >= limit;
            if is_over || !self.next(Some(limit)).await {
                return state;
            }
        }
    }
}
