//! Waking the polls that wait for a change.

use tokio::sync::Notify;
use tokio::sync::futures::Notified;

/// Rooms and slots are hashed to 256 topics. This gives a notifier a fixed size, at the cost of
/// some spurious wake-ups.
#[derive(Clone, Copy)]
pub(crate) struct Topic(pub(super) u8);

impl Topic {
    /// The hash is the same on every relay.
    pub fn of(name: impl ToString) -> Self {
        Self(name.to_string().bytes().fold(0, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte)))
    }
}

pub(crate) struct Notifier(Box<[Notify; 256]>);

impl Notifier {
    pub fn new() -> Self {
        Self(Box::new(std::array::from_fn(|_| Notify::new())))
    }

    /// Resolves at the first wake after this call. Call it before reading the store, so that no
    /// change is missed in between.
    pub fn listen(&self, topic: Topic) -> Notified<'_> {
        self.0[usize::from(topic.0)].notified()
    }

    pub fn wake(&self, topic: Topic) {
        self.0[usize::from(topic.0)].notify_waiters();
    }

    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    pub fn wake_all(&self) {
        self.0.iter().for_each(Notify::notify_waiters);
    }
}
