//! Live updates, on a thread that no read or save waits for.

use std::convert::Infallible;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use terebyte_relay::MAX_WAIT;

use crate::{Error, Replica};

const POLL_INTERVAL: Duration = Duration::from_secs(15);
/// A busy room's entries are fetched in batches, about this far apart. Otherwise each entry would
/// cost every reader a request and a flush, and the reader's next save would wait for those.
const BATCH_INTERVAL: Duration = Duration::from_secs(1);
/// A call with no wait would restart a local relay that the user has stopped.
const MIN_WAIT: Duration = Duration::from_millis(1);

/// Keeps a replica up to date until it is dropped, or the door is revoked.
pub struct Following {
    _stop: Sender<Infallible>,
}

impl Replica {
    pub fn follow(&self) -> Following {
        let (stop, stopped) = mpsc::channel();
        let replica = self.clone();
        let follower = thread::Builder::new().name("live updates".into());
        if let Err(error) = follower.spawn(move || replica.follow_until(&stopped)) {
            tracing::warn!("No live updates: {error}");
        }
        Following { _stop: stop }
    }

    fn follow_until(&self, stopped: &Receiver<Infallible>) {
        let (mut wait, mut pause) = (MAX_WAIT, Duration::ZERO);
        while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let began = Instant::now();
            let outcome = self.wait_for_change(wait);
            let rest = POLL_INTERVAL.saturating_sub(began.elapsed());
            (wait, pause) = match outcome {
                Err(Error::Relay(terebyte_relay::Error::DoorClosed) | Error::Destroyed) => return,
                Ok(true) => (MAX_WAIT, BATCH_INTERVAL.mul_f64(0.5 + fastrand::f64())),
                Ok(false) if wait == MIN_WAIT => (MAX_WAIT, Duration::ZERO),
                // If the call returned early with nothing, a proxy probably does not allow long
                // polls, so wait out the rest of the interval.
                Ok(false) => (MAX_WAIT, rest),
                Err(error) => {
                    tracing::debug!("Live updates fall back to polling: {error}");
                    (MIN_WAIT, rest)
                }
            };
        }
    }
}
