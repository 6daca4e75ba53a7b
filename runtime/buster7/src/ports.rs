//! The ports that a session serves. Finding them reads the system's tables, so a viewer, which
//! describes sessions many times a second, gets the last answer for a while.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use specsmith_terminal::Terminal;

const MAX_AGE: Duration = Duration::from_secs(1);
const MAX_PORTS: usize = 32;

#[derive(Default)]
pub struct Ports(Mutex<Option<(Instant, Vec<u64>)>>);

impl Ports {
    pub fn of(&self, terminal: &Terminal) -> Vec<u64> {
        let mut last = self.0.lock();
        last.take_if(|(time, _)| time.elapsed() > MAX_AGE);
        let look = || {
            (Instant::now(), terminal.ports().into_iter().take(MAX_PORTS).map(u64::from).collect())
        };
        last.get_or_insert_with(look).1.clone()
    }

    /// Makes the next answer a current one.
    pub fn forget(&self) {
        *self.0.lock() = None;
    }
}
