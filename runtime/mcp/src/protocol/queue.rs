//! Bounds the calls under way, and orders them where the spec asks for it.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::Fault;
use crate::CallOrder;

/// A call takes one slot and one more for each `SLOT_BYTES`: 16,384 small calls, or 256 MiB.
const SLOTS: usize = 16_384;
const SLOT_BYTES: usize = 16 << 10;

pub struct Queue {
    slots: Arc<Semaphore>,
    order: CallOrder,
    /// Closes when the latest call is over.
    last: Mutex<Option<oneshot::Receiver<()>>>,
}

/// A call's place in the queue. Dropping it lets the next call run.
pub struct Place {
    previous: Option<oneshot::Receiver<()>>,
    _next: Option<oneshot::Sender<()>>,
    _slots: OwnedSemaphorePermit,
}

impl Queue {
    pub fn new(order: CallOrder) -> Arc<Self> {
        Arc::new(Self { slots: Arc::new(Semaphore::new(SLOTS)), order, last: Mutex::default() })
    }

    /// Not async, so that places follow arrival and not the scheduler.
    pub fn join(&self, size: usize) -> Result<Place, Fault> {
        let needed = 1 + (size / SLOT_BYTES) as u32;
        let slots = self.slots.clone().try_acquire_many_owned(needed).map_err(|_| {
            let words = "Too many calls are waiting, so this one did not run. \
                         Send it again once some are answered.";
            Fault::new(Fault::BUSY, words)
        })?;
        let mut place = Place { previous: None, _next: None, _slots: slots };
        if self.order == CallOrder::InOrder {
            let (over, when_over) = oneshot::channel();
            place.previous =
                self.last.lock().unwrap_or_else(PoisonError::into_inner).replace(when_over);
            place._next = Some(over);
        }
        Ok(place)
    }

    pub fn is_crowded(&self) -> bool {
        self.slots.available_permits() < SLOTS - 64
    }
}

impl Place {
    pub async fn turn(&mut self) {
        if let Some(previous) = self.previous.take() {
            let _closed = previous.await;
        }
    }
}
