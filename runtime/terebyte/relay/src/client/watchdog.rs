//! Telling a slow line from a dead relay, while a large body travels.
//!
//! Buffers along the way take megabytes at once, and then nothing is heard until the last byte has
//! arrived. So no time limit on the socket can be both short and fair. Instead, a thread asks the
//! relay for a sign of life every few seconds, and closes the sockets if there is none.

use std::convert::Infallible;
use std::io::{self, Read};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use ureq::Agent;

use super::address::{Address, Kind, NO_ANSWER, Silence};
use crate::wire::{MAX_LANES, transfer_time};

/// The connections to one address.
pub(super) struct Sockets {
    pub agent: Agent,
    lanes: AtomicU32,
    /// Why they were all closed.
    pub verdict: OnceLock<Silence>,
}

/// One exchange's share of the line.
pub(super) struct Lane {
    sockets: Arc<Sockets>,
    /// The most exchanges that it has been seen to share the line with, itself included.
    peak: AtomicU32,
}

/// A body, which is watched until this is dropped.
pub(super) struct Watched<'a> {
    bytes: &'a [u8],
    has_moved: Arc<AtomicBool>,
    _stop: Sender<Infallible>,
}

pub(super) struct Watchdog {
    lane: Arc<Lane>,
    url: String,
    size: usize,
    /// How long the relay may hold the request once it has all of it.
    wait: Duration,
    /// How long it may be silent, once it has been heard from.
    patience: Duration,
    has_moved: Arc<AtomicBool>,
}

impl Sockets {
    pub fn new(agent: Agent) -> Self {
        Self { agent, lanes: AtomicU32::new(0), verdict: OnceLock::new() }
    }
}

impl Lane {
    pub fn take(sockets: &Arc<Sockets>) -> Self {
        let peak = AtomicU32::new(sockets.lanes.fetch_add(1, Relaxed) + 1);
        Self { sockets: sockets.clone(), peak }
    }

    /// The most that `bytes` may take on this share of the slowest line.
    pub fn time_for(&self, bytes: usize) -> Duration {
        let lanes = self.sockets.lanes.load(Relaxed);
        transfer_time(bytes) * self.peak.fetch_max(lanes, Relaxed).max(lanes).min(MAX_LANES)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.sockets.lanes.fetch_sub(1, Relaxed);
    }
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.has_moved.store(true, Relaxed);
        self.bytes.read(buffer)
    }
}

impl Watchdog {
    /// The relay must first be heard from within `patience`.
    pub fn start<'a>(
        address: &Address,
        lane: Arc<Lane>,
        bytes: &'a [u8],
        wait: Duration,
        patience: Duration,
    ) -> io::Result<Watched<'a>> {
        let ((stop, stopped), has_moved) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let watchdog = Self {
            lane,
            url: format!("{}/health", address.url),
            size: bytes.len(),
            wait,
            patience: address.patience,
            has_moved: has_moved.clone(),
        };
        thread::Builder::new().name("watchdog".into()).spawn(move || {
            if let Some(cause) = watchdog.watch(&stopped, patience) {
                let sockets = &watchdog.lane.sockets;
                sockets.verdict.get_or_init(|| Silence::timed_out(cause));
                sockets.agent.clone().shutdown();
            }
        })?;
        Ok(Watched { bytes, has_moved, _stop: stop })
    }

    /// Gives the reason to give up, unless the exchange ends first. It adds up its own waits and
    /// does not read the clock, so the time for which the process is suspended does not count.
    fn watch(&self, stopped: &Receiver<Infallible>, first: Duration) -> Option<&'static str> {
        let (mut spent, mut left, tick) = (Duration::ZERO, first, first.min(self.patience / 4));
        let goes_on = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        while goes_on(tick) {
            // The first buffers fill even if the relay hangs, so only later reads count.
            self.has_moved.store(false, Relaxed);
            let (limit, started) = (left.saturating_sub(tick).max(tick), Instant::now());
            let is_alive = self.probe(limit) || self.has_moved.load(Relaxed);
            let round = tick + started.elapsed().min(limit);
            left = if is_alive { self.patience } else { left.saturating_sub(round) };
            spent += round;
            let is_late = spent > self.patience + self.wait + self.lane.time_for(self.size);
            if (left.is_zero() || is_late) && goes_on(Duration::ZERO) {
                return Some(if is_alive { "the line to it is too slow" } else { NO_ANSWER });
            }
        }
        None
    }

    /// Any answer will do, even a proxy's: if its relay were gone, it would end the exchange.
    fn probe(&self, limit: Duration) -> bool {
        let (request, started) = (self.lane.sockets.agent.get(&self.url), Instant::now());
        match request.config().timeout_global(Some(limit)).build().call() {
            Ok(reply) => {
                // Reading it to its end keeps the connection for the next probe.
                let _unread = reply.into_body().with_config().limit(1024).read_to_vec();
                true
            }
            Err(error @ ureq::Error::Timeout(_)) => {
                Silence::after(error, started, limit).kind != Kind::TimedOut
            }
            Err(_) => false,
        }
    }
}
