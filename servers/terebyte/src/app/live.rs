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
const LOOK_AGAIN: Duration = Duration::from_secs(1);

pub fn router(app: Arc<App>, admission: Admission) -> Router {
    Router::new().route("/live", admission.route(move |socket| converse(app.clone(), socket)))
}

async fn converse(app: Arc<App>, mut socket: WebSocket) {
    let (mut changes, mut told) = (app.changes.subscribe(), Value::Null);
    while let Ok(news) = app.clone().blocking(look).await {
        if news != told && socket.send(Message::text(news.to_string())).await.is_err() {
            return;
        }
        told = news;
        tokio::select! {
            _ = changes.changed() => {}
            () = tokio::time::sleep(LOOK_AGAIN) => {}
            heard = socket.recv() => if !matches!(heard, Some(Ok(_))) { return },
        }
    }
}

fn look(app: &App) -> Result<Value> {
    // Errors are ignored here. The page gets them when it requests the room.
    let rooms = app.rooms.look().unwrap_or_default();
    let mut news = keys::describe(&app.member)?;
    news["rooms"] = serde_json::to_value(rooms)?;
    news["folders"] = app.resume_folders();
    Ok(news)
}
