//! Waits for the first of several sessions to stop running.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use specsmith_mcp::{Context, Result};
use tokio::time::sleep;

use crate::api::SessionState;
use crate::{Sessions, watcher};

/// A program can stop for input without printing anything.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The pause between checks. A flood of output changes a terminal far more often than it changes
/// its state.
const PAUSE: Duration = Duration::from_millis(10);

/// The ids of those that are not running, once there is one. Empty if the time ran out.
pub async fn first_of(
    sessions: &Sessions,
    wanted: &[String],
    timeout: Duration,
    context: &Context,
) -> Result<Vec<String>> {
    let watched = wanted.iter().map(|one| sessions.find(one)).collect::<Result<Vec<_>>>()?;
    let deadline = watcher::deadline(context, timeout);
    loop {
        let mut changes: Vec<_> =
            watched.iter().map(|session| session.terminal().changes()).collect();
        let stopped = watched.iter().filter(|session| session.state() != SessionState::Running);
        let stopped: BTreeSet<_> = stopped.map(|session| session.id().to_owned()).collect();
        let stopped = Vec::from_iter(stopped);
        let left = deadline.saturating_duration_since(Instant::now());
        if !stopped.is_empty() || left.is_zero() {
            return Ok(stopped);
        }
        let mut next: Vec<Pin<Box<_>>> =
            changes.iter_mut().map(|one| Box::pin(one.changed())).collect();
        let any_change =
            poll_fn(|task| match next.iter_mut().any(|one| one.as_mut().poll(task).is_ready()) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            });
        tokio::select! {
            () = context.cancelled() => return Ok(stopped),
            () = any_change => sleep(PAUSE).await,
            () = sleep(left.min(POLL_INTERVAL)) => {}
        }
    }
}
