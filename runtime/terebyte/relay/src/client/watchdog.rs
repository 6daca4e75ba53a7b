//! Distinguishes a slow link from a dead relay while a large body is being sent.
//!
//! Network buffers accept megabytes at once, and then nothing comes back until the last byte has
//! arrived. So any socket timeout is either too short for a slow link or too long for a dead relay.
//! Instead, a thread requests `/health` every few seconds, and closes the sockets if it gets no
//! answer.

use std::convert::Infallible;
use std::io::{self, Read};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use ureq::Agent;

use super::address::{Address, FailureKind, NO_ANSWER, TransportError, total_length};
use crate::wire::{MAX_SHARED_TRANSFERS, transfer_time};

/// The connections to one address.
pub(super) struct Sockets {
    pub agent: Agent,
    exchanges: AtomicU32,
    /// Why they were all closed.
    pub close_reason: OnceLock<TransportError>,
}

/// Counts one request among those that share the link, so that its time limit can grow with their
/// number.
pub(super) struct Share {
    sockets: Arc<Sockets>,
    /// The largest number of concurrent requests seen so far, including this one.
    peak: AtomicU32,
}

/// A request body. The watchdog runs until this is dropped.
pub(super) struct Watched<'a> {
    /// What is left of the piece that is being read, and the pieces after it.
    piece: &'a [u8],
    later_pieces: &'a [&'a [u8]],
    has_moved: Arc<AtomicBool>,
    _stop: Sender<Infallible>,
}

pub(super) struct Watchdog {
    share: Arc<Share>,
    url: String,
    size: usize,
    /// How long the relay may hold the request once it has all of it.
    wait: Duration,
    /// How long the relay may be silent after its first sign of life.
    timeout: Duration,
    has_moved: Arc<AtomicBool>,
}

impl Sockets {
    pub fn new(agent: Agent) -> Self {
        Self { agent, exchanges: AtomicU32::new(0), close_reason: OnceLock::new() }
    }
}

impl Share {
    pub fn take(sockets: &Arc<Sockets>) -> Self {
        let peak = AtomicU32::new(sockets.exchanges.fetch_add(1, Relaxed) + 1);
        Self { sockets: sockets.clone(), peak }
    }

    /// The time allowed for `bytes`, given this request's share of the slowest supported link.
    pub fn time_for(&self, bytes: usize) -> Duration {
        let exchanges = self.sockets.exchanges.load(Relaxed);
        transfer_time(bytes)
            * self.peak.fetch_max(exchanges, Relaxed).max(exchanges).min(MAX_SHARED_TRANSFERS)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.sockets.exchanges.fetch_sub(1, Relaxed);
    }
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.has_moved.store(true, Relaxed);
        let mut filled = self.piece.read(buffer)?;
        while filled < buffer.len()
            && let Some(next) = self.later_pieces.split_off_first()
        {
            self.piece = next;
            filled += self.piece.read(&mut buffer[filled..])?;
        }
        Ok(filled)
    }
}

impl Watchdog {
    /// Starts the watchdog's thread. The relay's first sign of life must come within `timeout`.
    pub fn start<'a>(
        address: &Address,
        share: Arc<Share>,
        pieces: &'a [&'a [u8]],
        wait: Duration,
        timeout: Duration,
    ) -> io::Result<Watched<'a>> {
        let ((stop, stopped), has_moved) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let watchdog = Self {
            share,
            url: format!("{}/health", address.url),
            size: total_length(pieces),
            wait,
            timeout: address.timeout,
            has_moved: has_moved.clone(),
        };
        thread::Builder::new().name("watchdog".into()).spawn(move || {
            if let Some(cause) = watchdog.watch(&stopped, timeout) {
                let sockets = &watchdog.share.sockets;
                sockets.close_reason.get_or_init(|| TransportError::timed_out(cause));
                sockets.agent.clone().shutdown();
            }
        })?;
        Ok(Watched { piece: &[], later_pieces: pieces, has_moved, _stop: stop })
    }

    /// Returns the reason to give up, or `None` if the request ends first. It adds up its own waits
    /// instead of reading the clock, so time for which the process is suspended does not count.
    fn watch(&self, stopped: &Receiver<Infallible>, first: Duration) -> Option<&'static str> {
        let (mut spent, mut left, tick) = (Duration::ZERO, first, first.min(self.timeout / 4));
        let goes_on = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        while goes_on(tick) {
            // The first buffers fill even if the relay hangs, so only later reads count.
            self.has_moved.store(false, Relaxed);
            let (limit, started) = (left.saturating_sub(tick).max(tick), Instant::now());
            let is_alive = self.probe(limit) || self.has_moved.load(Relaxed);
            let round = tick + started.elapsed().min(limit);
            left = if is_alive { self.timeout } else { left.saturating_sub(round) };
            spent += round;
            let is_late = spent > self.timeout + self.wait + self.share.time_for(self.size);
            if (left.is_zero() || is_late) && goes_on(Duration::ZERO) {
                return Some(if is_alive { "the connection to it is too slow" } else { NO_ANSWER });
            }
        }
        None
    }

    /// Whether the relay answers within `limit`. Even a proxy's answer counts, because a proxy
    /// whose relay was gone would end the request itself.
    fn probe(&self, limit: Duration) -> bool {
        let (request, started) = (self.share.sockets.agent.get(&self.url), Instant::now());
        match request.config().timeout_global(Some(limit)).build().call() {
            Ok(reply) => {
                // Reading it to its end keeps the connection for the next probe.
                let _unread = reply.into_body().with_config().limit(1024).read_to_vec();
                true
            }
            Err(error @ ureq::Error::Timeout(_)) => {
                TransportError::after(error, started, limit).kind != FailureKind::TimedOut
            }
            Err(_) => false,
        }
    }
}
