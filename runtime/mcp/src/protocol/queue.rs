//! Bounds the calls under way, orders them where the spec asks for it, and ends them at a stop.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::Fault;
use crate::{CallOrder, MAX_STOP_TIME};

/// A call takes one slot and one more for each `SLOT_BYTES`: 16,384 small calls, or 256 MiB.
const SLOTS: usize = 16_384;
const SLOT_BYTES: usize = 16 << 10;
/// How many calls of a paced queue run at once. It bounds the replies that can still come after the
/// client stops reading.
const MAX_RUNNING: usize = 1024;

pub struct Queue {
    slots: Arc<Semaphore>,
    order: CallOrder,
    /// Closes when the latest call is over.
    last: Mutex<Option<oneshot::Receiver<()>>>,
    pace: Option<Pace>,
    /// Cancelling this refuses new calls, and cancels those under way.
    pub stop: CancellationToken,
}

/// Holds calls back while their client leaves replies unread.
#[derive(Clone)]
struct Pace {
    running: Arc<Semaphore>,
    unread: watch::Receiver<usize>,
    max_unread: usize,
}

/// A call's share of the queue. Dropping it lets the next call run.
pub struct Permit {
    previous: Option<oneshot::Receiver<()>>,
    _next: Option<oneshot::Sender<()>>,
    _slots: OwnedSemaphorePermit,
    pace: Option<Pace>,
    _running: Option<OwnedSemaphorePermit>,
}

impl Queue {
    pub fn new(order: CallOrder) -> Arc<Self> {
        Self::with_pace(order, None, CancellationToken::new())
    }

    /// A queue for one client. No call starts while `max_unread` bytes of its replies are unread.
    pub fn paced(
        order: CallOrder,
        unread: watch::Receiver<usize>,
        max_unread: usize,
        stop: CancellationToken,
    ) -> Arc<Self> {
        let running = Arc::new(Semaphore::new(MAX_RUNNING));
        Self::with_pace(order, Some(Pace { running, unread, max_unread }), stop)
    }

    fn with_pace(order: CallOrder, pace: Option<Pace>, stop: CancellationToken) -> Arc<Self> {
        let slots = Arc::new(Semaphore::new(SLOTS));
        Arc::new(Self { slots, order, last: Mutex::default(), pace, stop })
    }

    /// This is not async, so calls keep the order in which they arrived.
    pub fn join(&self, size: usize) -> Result<Permit, Fault> {
        let needed = 1 + (size / SLOT_BYTES) as u32;
        let slots = self.slots.clone().try_acquire_many_owned(needed).map_err(|_| {
            if self.stop.is_cancelled() {
                return Fault::stopping();
            }
            let words = "Too many calls are waiting, so this one did not run. \
                         Send it again once some are answered.";
            Fault::new(Fault::BUSY, words)
        })?;
        let pace = self.pace.clone();
        let mut permit =
            Permit { previous: None, _next: None, _slots: slots, pace, _running: None };
        if self.order == CallOrder::InOrder {
            let (over, when_over) = oneshot::channel();
            permit.previous = self.last.lock().replace(when_over);
            permit._next = Some(over);
        }
        Ok(permit)
    }

    /// Stops, and gives whether every call ended within [`MAX_STOP_TIME`].
    pub async fn shut_down(&self) -> bool {
        self.stop.cancel();
        tokio::time::timeout(MAX_STOP_TIME, self.emptied()).await.is_ok()
    }

    /// Resolves once no call is under way. No new one can join while this waits.
    pub async fn emptied(&self) {
        let _all = self.slots.acquire_many(SLOTS as u32).await;
    }

    pub fn is_crowded(&self) -> bool {
        self.slots.available_permits() < SLOTS - 64
    }
}

impl Permit {
    pub async fn turn(&mut self) {
        if let Some(previous) = self.previous.take() {
            let _closed = previous.await;
        }
        if let Some(Pace { running, mut unread, max_unread }) = self.pace.take() {
            self._running = running.acquire_owned().await.ok();
            if *unread.borrow() >= max_unread {
                let _ = unread.wait_for(|unread| *unread < max_unread).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn calls_wait_while_replies_are_unread_or_many_run() {
        let unread = watch::Sender::new(10);
        let queue = Queue::paced(CallOrder::Concurrent, unread.subscribe(), 10, Default::default());
        let start = || {
            let mut permit = queue.join(0).ok().unwrap();
            Box::pin(async move {
                permit.turn().await;
                permit
            })
        };
        let mut first = start();
        assert!((&mut first).now_or_never().is_none());
        unread.send_replace(9);
        let first = first.now_or_never().unwrap();

        let _others: Vec<_> = (1..MAX_RUNNING).map(|_| start().now_or_never().unwrap()).collect();
        let mut last = start();
        assert!((&mut last).now_or_never().is_none());
        drop(first);
        assert!(last.now_or_never().is_some());
    }
}
