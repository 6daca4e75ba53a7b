//! What has happened in the fleet lately, and the signal that something has changed.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use specsmith_mcp::Error;
use tokio::sync::watch;

/// Beyond this many lines, the oldest are dropped.
const MAX_LINES: usize = 1000;
/// How long a background task waits before it retries after a database error.
const STORAGE_RETRY: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct LogLine {
    pub time: Timestamp,
    pub text: String,
}

/// A handle; its clones share one log.
#[derive(Clone, Default)]
pub struct Log {
    lines: watch::Sender<VecDeque<LogLine>>,
    changes: watch::Sender<()>,
}

impl Log {
    pub fn add(&self, text: impl AsRef<str>) {
        let text = specsmith_mcp::cli::escape(text.as_ref()).replace('\n', " ");
        tracing::info!("{text}");
        self.lines.send_modify(|lines| {
            if lines.len() == MAX_LINES {
                lines.pop_front();
            }
            lines.push_back(LogLine { time: Timestamp::now(), text });
        });
        self.notify_watchers();
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.lines.borrow().iter().cloned().collect()
    }

    /// Notifies the fleet's watchers of a change, without adding a line to the log.
    pub fn notify_watchers(&self) {
        self.changes.send_replace(());
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub async fn back_off(&self, storage_failure: Error) {
        self.add(storage_failure.message());
        tokio::time::sleep(STORAGE_RETRY).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_forgets_its_oldest_lines() {
        let (log, events) = (Log::default(), Vec::from_iter((0..1002).map(|n| n.to_string())));
        events.iter().for_each(|event| log.add(event));
        assert_eq!(Vec::from_iter(log.lines().into_iter().map(|line| line.text)), events[2..]);
    }
}
