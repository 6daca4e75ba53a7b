//! The windows that are open on the fleet.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::extract::WebSocketUpgrade;
use axum::routing::get;
use initech_core::Fleet;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::alert::AlertTracker;
use crate::window::wire;

pub struct Windows {
    pub fleet: Arc<Fleet>,
    pub banner: Option<String>,
    /// What the last window to close had seen of each agent, so that the next one marks what has
    /// happened since.
    pub(super) last_seen: Mutex<BTreeMap<String, AlertTracker>>,
    /// The ids of the open windows. The last is the active window: the one used most recently,
    /// whose panes set the sizes of the agents' terminals.
    open: watch::Sender<Vec<u64>>,
    next_id: AtomicU64,
    has_stopped: watch::Sender<bool>,
}

/// One window's entry in the list, which it leaves on drop.
pub struct Membership {
    pub windows: Arc<Windows>,
    id: u64,
}

impl Windows {
    pub fn new(fleet: Arc<Fleet>, banner: Option<String>) -> Arc<Self> {
        let (last_seen, open, next_id, has_stopped) = Default::default();
        Arc::new(Self { fleet, banner, last_seen, open, next_id, has_stopped })
    }

    /// Serve this only on the owner-only socket, since a window can do everything that the user
    /// can.
    pub fn router(self: &Arc<Self>) -> Router {
        let windows = Arc::clone(self);
        let open = async move |upgrade: WebSocketUpgrade| {
            // A paste is one message, of whatever size the person's terminal has sent.
            let upgrade = upgrade.max_frame_size(usize::MAX).max_message_size(usize::MAX);
            upgrade.read_buffer_size(4096).on_upgrade(async move |socket| {
                // An error means that the window has gone.
                let _ = super::serve(socket, windows).await;
            })
        };
        Router::new().route(wire::PATH, get(open))
    }

    /// Fires when a window opens, closes or becomes the active one.
    pub fn subscribe(&self) -> watch::Receiver<Vec<u64>> {
        self.open.subscribe()
    }

    /// Tells every window that the fleet has stopped, and waits until they have been told.
    pub async fn close_all(&self) {
        self.has_stopped.send_replace(true);
        let _ = self.subscribe().wait_for(Vec::is_empty).await;
    }

    pub(super) async fn stopped(&self) {
        let _ = self.has_stopped.subscribe().wait_for(|has_stopped| *has_stopped).await;
    }

    pub(super) fn join(self: &Arc<Self>) -> Membership {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.open.send_modify(|open| open.push(id));
        Membership { windows: Arc::clone(self), id }
    }
}

impl Membership {
    pub fn is_active(&self) -> bool {
        self.windows.open.borrow().last() == Some(&self.id)
    }

    /// Makes this the active window. Returns whether another window was active before.
    pub fn activate(&self) -> bool {
        self.windows.open.send_if_modified(|open| {
            let is_taken = open.last() != Some(&self.id);
            open.sort_by_key(|id| *id == self.id);
            is_taken
        })
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.windows.open.send_modify(|open| open.retain(|id| *id != self.id));
    }
}
