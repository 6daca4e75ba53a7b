//! The socket that tells a page when to fetch again.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ws::{Message, WebSocket};
use serde_json::Value;
use specsmith_mcp::Result;
use specsmith_pages::Admission;

use super::{App, keys};

/// Polling catches the changes that no relay announces, such as a new room or a lock set from the
/// command line.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub fn router(app: Arc<App>, admission: Admission) -> Router {
    Router::new().route("/live", admission.route(move |socket| send_updates(app.clone(), socket)))
}

async fn send_updates(app: Arc<App>, mut socket: WebSocket) {
    let (mut changes, mut last_sent) = (app.changes.subscribe(), Value::Null);
    while let Ok(state) = app.clone().blocking(poll).await {
        if state != last_sent && socket.send(Message::text(state.to_string())).await.is_err() {
            return;
        }
        last_sent = state;
        tokio::select! {
            _ = changes.changed() => {}
            () = tokio::time::sleep(POLL_INTERVAL) => {}
            received = socket.recv() => if !matches!(received, Some(Ok(_))) { return },
        }
    }
}

fn poll(app: &App) -> Result<Value> {
    // Errors are ignored here. The page gets them when it requests the room.
    let rooms = app.rooms.poll().unwrap_or_default();
    let mut state = keys::describe(&app.member)?;
    state["rooms"] = serde_json::to_value(rooms)?;
    state["folders"] = app.resume_folders();
    Ok(state)
}
