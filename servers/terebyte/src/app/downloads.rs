//! Downloads of files, folders and backups. A link cannot send the app's token, so it carries a
//! single-use ticket instead.

use std::io::{self, BufReader, Seek, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use specsmith_mcp::{Error, Result};
use specsmith_pages::{Refusal, attachment};
use terebyte_core::member::{Download, Wanted};
use terebyte_rooms::RoomPath;

use super::{App, Input, Reply, streams};

/// How long a download's link works.
pub const LIFETIME: Duration = Duration::from_secs(60);
const BUFFER_BYTES: usize = 1 << 20;

type Writer = Box<dyn FnOnce(&mut dyn Write) -> Result<()> + Send>;

pub struct Offer {
    name: String,
    /// Unknown for a zip file, which is made as it is sent.
    size: Option<u64>,
    write: Writer,
}

/// A folder or one version of a file, as a page names it.
#[derive(Deserialize)]
pub struct Chosen {
    room: String,
    path: String,
    version: Option<u64>,
}

impl Chosen {
    pub fn open(&self, app: &App) -> Result<Download> {
        app.member.download(Wanted { room: &self.room, path: &self.path, version: self.version })
    }
}

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/downloads", post(offer_file))
        .route("/downloads/folder", post(offer_folder))
        .route("/backups", post(offer_backup))
}

/// The route that redeems a ticket. It needs no token.
pub fn ticket_router() -> Router<Arc<App>> {
    Router::new().route("/downloads/{ticket}", get(redeem))
}

async fn offer_file(State(app): State<Arc<App>>, Input(file): Input<Chosen>) -> Reply {
    let prepare = move |app: &App| {
        let (download, name) = (file.open(app)?, RoomPath::parse(&file.path)?.name().to_owned());
        let size = Some(download.size());
        Ok(offer(app, Offer { name, size, write: Box::new(move |out| download.write_to(out)) }))
    };
    app.blocking(prepare).await.map(Json)
}

async fn offer_folder(State(app): State<Arc<App>>, Input(folder): Input<Chosen>) -> Reply {
    let prepare = move |app: &App| {
        let download = app.member.download_folder(&folder.room, &folder.path)?;
        let (name, left_out) = (format!("{}.zip", download.name), json!(download.left_out));
        let write: Writer = Box::new(move |out| download.write_to(out));
        let mut offered = offer(app, Offer { name, size: None, write });
        offered["left_out"] = left_out;
        Ok(offered)
    };
    app.blocking(prepare).await.map(Json)
}

/// The backup is written first, so that a failure can still be reported as an error reply.
async fn offer_backup(State(app): State<Arc<App>>) -> Reply {
    let prepare = |app: &App| {
        app.home.create()?;
        let mut file = tempfile::tempfile_in(app.home.path())?;
        let (backup, member) = (app.member.backup_into(&mut file)?, app.member.clone());
        let size = Some(file.stream_position()?);
        file.rewind()?;
        let write: Writer = Box::new(move |out| {
            io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, file), out)?;
            member.record_backup(&backup)
        });
        Ok(offer(app, Offer { name: "terebyte.backup".into(), size, write }))
    };
    app.blocking(prepare).await.map(Json)
}

fn offer(app: &App, offer: Offer) -> Value {
    let (name, size) = (offer.name.clone(), offer.size);
    json!({"url": format!("/downloads/{}", app.offers.put(offer)), "name": name, "size": size})
}

async fn redeem(State(app): State<Arc<App>>, Path(ticket): Path<String>) -> Reply<Response> {
    let Offer { name, size, write } = app.offers.take(&ticket).ok_or_else(|| {
        let why = "This download has been used or has expired. Start it again from the app.";
        Refusal(StatusCode::NOT_FOUND, Error::with_code("not_found", why))
    })?;
    let mut response = attachment(&name, streams::write(write));
    response.headers_mut().extend(size.map(|size| (CONTENT_LENGTH, size.into())));
    Ok(response)
}
