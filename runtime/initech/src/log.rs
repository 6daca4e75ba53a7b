//! What has happened in the fleet lately.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;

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
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if lines.len() == LINES_KEPT {
            lines.pop_front();
        }
        lines.push_back(LogLine { time: Timestamp::now(), text });
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}
