//! Counts the calls that wait. Each holds a connection, and some must stay free for the calls that
//! would end those waits.

use specsmith_mcp::Result;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::api::ErrorCode;

/// Whatever serves a daemon must allow more connections than this.
pub const MAX_WAITS: usize = 1024;

pub struct Waits(Semaphore);

impl Default for Waits {
    fn default() -> Self {
        Self(Semaphore::new(MAX_WAITS))
    }
}

impl Waits {
    /// Counts a call that may wait, until the result is dropped.
    pub fn admit(&self, may_wait: bool) -> Result<Option<SemaphorePermit<'_>>> {
        may_wait.then(|| self.0.try_acquire()).transpose().map_err(|_| {
            ErrorCode::TooManyWaits.error(format!(
                "{MAX_WAITS} calls are already waiting, so nothing was done. Call again later, or \
                 without waiting: with no timeout, or with wait=none."
            ))
        })
    }
}
