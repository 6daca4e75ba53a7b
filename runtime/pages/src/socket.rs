//! Authenticates WebSockets. A browser cannot set a header on one, so the first message has the token.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};
use serde::Deserialize;
use specsmith_http::is_foreign_origin;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::Access;

/// A larger message closes the socket.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
const MAX_SIGN_IN_TIME: Duration = Duration::from_secs(10);
const MAX_CLOSE_TIME: Duration = Duration::from_secs(2);
/// Further sockets get 503. Those that have not sent a token yet count too.
const MAX_SOCKETS: usize = 64;

/// Close codes. After 4401 a page must sign in again, and after 4408 it only reconnects.
const WRONG_TOKEN: (u16, &str) = (4401, "The token is missing or wrong.");
const TOO_LATE: (u16, &str) = (4408, "No token came in time.");

/// How a WebSocket route authenticates its clients.
#[derive(Clone)]
pub enum Admission {
    Token(Access),
    /// For an owner-only Unix socket, where any token passes.
    Owner,
}

#[derive(Deserialize)]
struct FirstMessage {
    token: String,
}

impl Admission {
    /// A route that gives each admitted socket to `handle`, until its token is revoked.
    pub fn route<F: Future<Output = ()> + Send + 'static>(
        self,
        handle: impl Fn(WebSocket) -> F + Clone + Send + Sync + 'static,
    ) -> MethodRouter {
        let permits = Arc::new(Semaphore::new(MAX_SOCKETS));
        get(move |headers: HeaderMap, upgrade: WebSocketUpgrade| async move {
            if is_foreign_origin(&headers) {
                return StatusCode::FORBIDDEN.into_response();
            }
            let Ok(permit) = permits.try_acquire_owned() else {
                let why = format!("{MAX_SOCKETS} viewers are connected. Close one.\n");
                return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
            };
            let upgrade =
                upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
            upgrade.on_upgrade(move |mut socket| async move {
                match timeout(MAX_SIGN_IN_TIME, first_text(&mut socket)).await {
                    Ok(Some(first)) => match self.admitted(&first) {
                        Some(token) => tokio::select! {
                            () = handle(socket) => {}
                            () = self.revoked(&token) => {}
                        },
                        None => close(socket, WRONG_TOKEN).await,
                    },
                    Ok(None) => {}
                    Err(_) => close(socket, TOO_LATE).await,
                }
                drop(permit);
            })
        })
    }

    /// The token in the first message, if it is valid.
    fn admitted(&self, first: &str) -> Option<String> {
        let FirstMessage { token } = serde_json::from_str(first).ok()?;
        match self {
            Self::Token(access) => access.admits(&token).then_some(token),
            Self::Owner => Some(token),
        }
    }

    async fn revoked(&self, token: &str) {
        match self {
            Self::Token(access) => access.revoked(token).await,
            Self::Owner => std::future::pending().await,
        }
    }
}

async fn first_text(socket: &mut WebSocket) -> Option<String> {
    Some(socket.recv().await?.ok()?.to_text().unwrap_or_default().to_owned())
}

/// Keeps reading until the peer hangs up. Closing with unread bytes would reset the connection, and
/// the peer would not see the close code.
async fn close(mut socket: WebSocket, (code, reason): (u16, &str)) {
    let handshake = async {
        let _ = socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await;
        while let Some(Ok(_)) = socket.recv().await {}
    };
    let _ = timeout(MAX_CLOSE_TIME, handshake).await;
}
