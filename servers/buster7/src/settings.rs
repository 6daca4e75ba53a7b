//! `/connection`: the board's connection settings, which are those of `b7 connect`.

use std::net::SocketAddr;

use axum::body::Bytes;
use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use specsmith_daemon::{Address, Home, Record};
use specsmith_mcp::Error;
use specsmith_pages::Refusal;

use crate::connection::parse_token;
use crate::reach;
use crate::saved::Saved;

#[derive(Clone)]
pub struct Settings {
    pub home: Home,
    pub address: SocketAddr,
}

#[derive(Deserialize)]
struct Form {
    server: String,
    /// If blank, the token that is already saved for this server is kept.
    token: Option<String>,
}

type Answer = Result<Json<Value>, Refusal>;

impl Settings {
    pub fn router(self) -> Router {
        Router::new().route("/connection", get(show).put(save).delete(forget)).with_state(self)
    }
}

async fn show(State(Settings { home, address }): State<Settings>) -> Answer {
    let saved = Saved::load(&home).map_err(Error::from)?;
    let saved =
        saved.map(|saved| json!({"server": saved.server, "has_token": saved.token().is_some()}));
    let this = json!({"address": address, "command": reach::remote_connect_command(address).await});
    Ok(Json(json!({"saved": saved, "this": this})))
}

async fn save(settings: State<Settings>, body: Bytes) -> Answer {
    let form: Form = serde_json::from_slice(&body)
        .map_err(|_| Error::invalid_arguments(r#"The body must be {"server":"…","token":"…"}."#))?;
    let refuse = |why| Error::invalid_arguments(format!("The server is not valid: {why}."));
    let server: Address = form.server.parse().map_err(refuse)?;
    let token = match form.token.filter(|text| !text.trim().is_empty()) {
        Some(text) => Some(parse_token(&text, "what you pasted")?),
        None => Saved::token_for(&settings.home, &server),
    };
    Saved::check_and_save(&settings.home, server, token).await?;
    show(settings).await
}

async fn forget(settings: State<Settings>) -> Answer {
    Saved::forget(&settings.home).map_err(Error::from)?;
    show(settings).await
}
