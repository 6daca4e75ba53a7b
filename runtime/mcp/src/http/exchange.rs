//! Carries the protocol's messages back to the client of one POST.

use std::sync::Arc;
use std::time::Instant;

use axum::http::HeaderMap;
use serde_json::Value;
use specsmith_http::Peer;
use tokio::sync::mpsc;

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

#[derive(Clone)]
pub struct Exchange {
    pub sender: mpsc::Sender<(String, Option<i32>, Delivery)>,
    pub is_streamed: bool,
    pub is_remote: bool,
    pub peer: Peer,
    pub user: Option<User>,
    pub headers: Arc<HeaderMap>,
    pub started: Instant,
}

impl Outlet for Exchange {
    fn deliver(&self, message: String, code: Option<i32>, delivery: Delivery) {
        let _gone = self.sender.try_send((message, code, delivery));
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
        self.is_streamed
    }

    fn notify(&self, message: String) {
        // Half the room stays free, so the response always fits.
        if self.is_streamed && self.sender.capacity() > MAX_UNREAD_EVENTS / 2 {
            self.respond(message, None);
        }
    }
}
