//! A drop of files: announced, sent alone or in batches, and then saved together.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::routing::{delete, post, put};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use specsmith_mcp::{Error, Result};
use terebyte_core::member::{Picked, Upload};

use super::{App, Input, Reply, streams};

/// Just under a day, after which the relay deletes blobs that no save refers to.
pub const LIFETIME: Duration = Duration::from_secs(23 * 60 * 60);
/// The most files that the app adds at once, and the most bytes in their list.
const MAX_FILES: usize = 100_000;
const MAX_LIST_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
struct Announcement {
    room: String,
    /// The folder in the room that the files go into.
    #[serde(default)]
    folder: String,
    files: Vec<Picked>,
}

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/uploads", post(begin).layer(DefaultBodyLimit::max(MAX_LIST_BYTES)))
        .route("/uploads/{upload}", delete(cancel))
        .route("/uploads/{upload}/commit", post(commit))
        .route("/uploads/{upload}/{indexes}", put(send))
}

async fn begin(State(app): State<Arc<App>>, Input(list): Input<Announcement>) -> Reply {
    let begin = move |app: &App| {
        let upload = app.member.begin_upload(&list.room, &list.folder, &list.files)?;
        let wanted = upload.wanted();
        if wanted.len() > MAX_FILES {
            let why = format!("Nothing was saved: add at most {MAX_FILES} files at a time.");
            return Err(Error::invalid_arguments(why));
        }
        let left_out = upload.left_out().map(|(path, why)| json!({"path": path, "why": why}));
        let left_out: Vec<_> = left_out.collect();
        Ok(
            json!({"upload": app.uploads.put(upload.into()), "wanted": wanted, "left_out": left_out}),
        )
    };
    app.blocking(begin).await.map(Json)
}

/// `indexes` lists the files in the body, separated by commas.
async fn send(
    State(app): State<Arc<App>>,
    Path((name, indexes)): Path<(String, String)>,
    body: Body,
) -> Reply {
    let send = move |app: &App| {
        streams::read(body, |body| {
            let indexes: Result<Vec<usize>, _> = indexes.split(',').map(str::parse).collect();
            let why = "The address must end in file numbers, separated by commas.";
            find(app, &name)?.send(&indexes.map_err(|_| Error::invalid_arguments(why))?, body)
        })
    };
    app.blocking(send).await?;
    Ok(Json(json!({})))
}

async fn commit(State(app): State<Arc<App>>, Path(name): Path<String>) -> Reply {
    let save = move |app: &App| {
        let done = find(app, &name)?.commit()?;
        app.uploads.take(&name);
        Ok(json!(done))
    };
    app.blocking(save).await.map(Json)
}

async fn cancel(State(app): State<Arc<App>>, Path(name): Path<String>) -> Reply {
    app.uploads.take(&name);
    Ok(Json(json!({})))
}

fn find(app: &App, name: &str) -> Result<Arc<Upload>> {
    let why = "This upload has ended: it was saved, cancelled, or cut short by a lock. Add any \
               files that are missing again.";
    app.uploads.get(name).ok_or_else(|| Error::with_code("not_found", why))
}
