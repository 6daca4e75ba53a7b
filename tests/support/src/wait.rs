use std::thread;
use std::time::{Duration, Instant};

/// How long any one wait lasts before its test fails. Generous, for a loaded machine.
pub const DEADLINE: Duration = Duration::from_secs(90);

/// Polls until `condition` holds. `what` completes "gave up waiting for …".
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Polls until `find` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, find: impl FnMut() -> Option<T>) -> T {
    match poll(DEADLINE, find) {
        Some(found) => found,
        None => panic!("gave up waiting for {what} after {DEADLINE:?}"),
    }
}

pub(crate) fn poll<T>(limit: Duration, mut find: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    let mut pause = Duration::from_millis(1);
    loop {
        let found = find();
        if found.is_some() || start.elapsed() > limit {
            return found;
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
}
