//! Carries the protocol's messages back to the client of one POST.

use std::sync::Arc;
use std::time::Instant;

use axum::http::HeaderMap;
use parking_lot::Mutex;
use serde_json::Value;
use specsmith_http::Peer;
use tokio::sync::{mpsc, oneshot};

use crate::context::Delivery;
use crate::protocol::{Connection, Ending, Outlet, Request};
use crate::{Context, User};

/// Notifications are dropped once a slow client has left half this many unread.
pub const MAX_UNREAD_EVENTS: usize = 256;

/// A client without a session cancels by hanging up.
pub struct CancelOnDrop(pub Arc<Connection>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel_all();
    }
}

/// A message for the client, with its error code if it has one.
pub type Outgoing = (String, Option<i32>, Delivery);

#[derive(Clone)]
pub enum Replies {
    /// The response alone, as the body.
    Json(Arc<Mutex<Option<oneshot::Sender<Outgoing>>>>),
    Stream(mpsc::Sender<Outgoing>),
}

#[derive(Clone)]
pub struct Exchange {
    pub replies: Replies,
    pub starts_inline: bool,
    pub is_remote: bool,
    pub peer: Peer,
    pub user: Option<User>,
    pub headers: Arc<HeaderMap>,
    pub started: Instant,
}

impl Outlet for Exchange {
    fn deliver(&self, message: String, code: Option<i32>, delivery: Delivery) {
        let outgoing = (message, code, delivery);
        match &self.replies {
            Replies::Json(sender) => drop(sender.lock().take().map(|sender| sender.send(outgoing))),
            Replies::Stream(sender) => drop(sender.try_send(outgoing)),
        }
    }

    fn user(&self) -> Option<&User> {
        self.user.as_ref()
    }

    fn introduce(&self, context: &mut Context, request: &Request) {
        // Each call of a batch can have a trace of its own, in its `_meta`.
        let peer =
            self.peer.clone().with_traceparent(request.meta("traceparent").and_then(Value::as_str));
        context.traceparent = peer.traceparent.map(Arc::from);
        context.is_remote = self.is_remote;
        context.user = self.user.clone();
        context.headers = Some(self.headers.clone());
    }

    fn log(&self, ending: Ending<'_>) {
        match ending {
            Ending::Refused(code) => self.peer.log_refusal(None, Some(code)),
            Ending::Called { name, outcome, context } => {
                let peer = self.peer.clone().with_traceparent(context.traceparent());
                peer.log_call(name, outcome, self.started);
            }
        }
    }

    fn is_streamed(&self) -> bool {
        matches!(self.replies, Replies::Stream(_))
    }

    fn starts_inline(&self) -> bool {
        self.starts_inline
    }

    fn notify(&self, message: String) {
        // Half the room stays free, so the response always fits.
        if let Replies::Stream(sender) = &self.replies
            && sender.capacity() > MAX_UNREAD_EVENTS / 2
        {
            self.respond(message, None);
        }
    }
}
