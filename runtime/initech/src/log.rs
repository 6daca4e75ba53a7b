//! What has happened in the fleet lately.

use std::collections::VecDeque;

use jiff::Timestamp;
use parking_lot::Mutex;

const LINES_KEPT: usize = 1000;

#[derive(Clone, Debug)]
pub struct LogLine {
    pub time: Timestamp,
    pub text: String,
}

#[derive(Default)]
pub struct Log(Mutex<VecDeque<LogLine>>);

impl Log {
    pub fn add(&self, text: &str) {
        let text = specsmith_mcp::cli::escape(text).replace('\n', " ");
        tracing::info!("{text}");
        let mut lines = self.0.lock();
        if lines.len() == LINES_KEPT {
            lines.pop_front();
        }
        lines.push_back(LogLine { time: Timestamp::now(), text });
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.0.lock().iter().cloned().collect()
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
