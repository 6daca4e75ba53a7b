//! First run, the lock, and recovery.

use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use specsmith_mcp::{Error, Result};
use terebyte_core::member::{Member, Status};
use terebyte_rooms::MAX_FILE_BYTES;

use super::{App, Input, Reply, streams};
use crate::shell_words::program_in_home;

const MAX_FIRST_LINE: u64 = 64 << 10;

#[derive(Deserialize)]
struct Secret {
    passphrase: String,
}

#[derive(Deserialize)]
struct FirstRun {
    room: String,
    passphrase: Option<String>,
}

#[derive(Deserialize)]
struct Lock {
    /// Whether to lock even though that ends an upload.
    #[serde(default)]
    force: bool,
}

/// Without `words`, the current keys are kept and only rooms are recovered.
#[derive(Deserialize)]
struct Recovery {
    words: Option<String>,
    passphrase: Option<String>,
}

#[derive(Deserialize)]
struct Source {
    relay: Option<String>,
}

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/state", get(state))
        .route("/first-run", post(first_run))
        .route("/unlock", post(unlock))
        .route("/lock", post(lock))
        .route("/passphrase", post(set_passphrase))
        .route("/passphrase/remove", post(remove_passphrase))
        .route("/words", post(words))
        .route("/words/confirm", post(confirm_words))
        .route("/recover", post(recover))
}

pub fn describe(member: &Member) -> Result<Value> {
    let status = member.status()?;
    let state = match status {
        _ if member.is_new()? => "first_run",
        Status::Locked => "locked",
        _ if member.owes_words()? => "words",
        _ => "open",
    };
    Ok(json!({
        "state": state,
        "has_passphrase": has_passphrase(status),
        "fingerprint": member.fingerprint()?,
        "program": program_in_home()?,
        "largest_file": MAX_FILE_BYTES,
    }))
}

async fn state(State(app): State<Arc<App>>) -> Reply {
    app.blocking(|app| describe(&app.member)).await.map(Json)
}

async fn first_run(State(app): State<Arc<App>>, Input(first): Input<FirstRun>) -> Reply {
    change(app, move |app| {
        app.member.begin_with_unconfirmed_words(first.passphrase.as_deref())?;
        app.member.create_room(&first.room).map(drop)
    })
    .await
}

async fn confirm_words(State(app): State<Arc<App>>) -> Reply {
    change(app, |app| app.member.confirm_words()).await
}

async fn unlock(State(app): State<Arc<App>>, Input(secret): Input<Secret>) -> Reply {
    change(app, move |app| app.member.open(&secret.passphrase)).await
}

async fn lock(State(app): State<Arc<App>>, Input(Lock { force }): Input<Lock>) -> Reply {
    change(app, move |app| match has_passphrase(app.member.status()?) {
        true if !force && !app.uploads.is_empty() => Err(Error::with_code(
            "uploading",
            "Files are being added, and locking would stop that.",
        )),
        true => {
            app.close();
            Ok(())
        }
        false => Err(Error::new("There is no passphrase to lock with. Set one first.")),
    })
    .await
}

async fn set_passphrase(State(app): State<Arc<App>>, Input(secret): Input<Secret>) -> Reply {
    change(app, move |app| match has_passphrase(app.member.status()?) {
        true => Err(Error::new("There is a passphrase already. Take it off first.")),
        false => app.member.set_passphrase(&secret.passphrase),
    })
    .await
}

async fn remove_passphrase(State(app): State<Arc<App>>, Input(secret): Input<Secret>) -> Reply {
    change(app, move |app| app.member.unlock(&secret.passphrase)).await
}

async fn words(State(app): State<Arc<App>>) -> Reply {
    let words = app.blocking(|app| app.member.recovery_words()).await?;
    Ok(Json(json!({"words": words})))
}

/// The body is a [`Recovery`] on one line, and then any backup.
async fn recover(State(app): State<Arc<App>>, Query(from): Query<Source>, body: Body) -> Reply {
    let restore = |app: &App| {
        let member = from.relay.map_or_else(|| app.member.clone(), |url| app.member.on_relay(url));
        streams::read(body, |body| {
            let (mut body, mut line) = (BufReader::new(body), Vec::new());
            body.by_ref().take(MAX_FIRST_LINE).read_until(b'\n', &mut line)?;
            let Recovery { words, passphrase } = serde_json::from_slice(&line)
                .map_err(|_| Error::invalid_arguments("Those are not recovery words."))?;
            let has_backup = !body.fill_buf()?.is_empty();
            let backup = has_backup.then_some(&mut body as &mut dyn Read);
            match words {
                Some(words) => member.recover(&words, passphrase.as_deref(), backup),
                None => member.recover_rooms(backup),
            }
        })
    };
    let message = app.clone().blocking(restore).await?;
    let mut state = change(app, |_| Ok(())).await?;
    state["message"] = message.into();
    Ok(state)
}

/// Runs `work`, then sends the new state to the caller and to every open page.
async fn change(app: Arc<App>, work: impl FnOnce(&App) -> Result<()> + Send + 'static) -> Reply {
    let changed = |app: &App| {
        work(app)?;
        app.resume_folders();
        app.changes.send_replace(());
        describe(&app.member)
    };
    app.blocking(changed).await.map(Json)
}

fn has_passphrase(status: Status) -> bool {
    matches!(status, Status::Locked | Status::Opened)
}
