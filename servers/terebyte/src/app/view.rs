//! A file to look at: its text, or a picture of a kind that can hold no script.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use specsmith_mcp::Result;
use terebyte_core::agent::image;
use terebyte_core::member::Download;
use terebyte_core::text;

use super::downloads::Chosen;
use super::{App, Input, Reply};

const MAX_TEXT_LENGTH: u64 = 1 << 20;
const MAX_PICTURE_BYTES: u64 = 8 << 20;
const TOO_LARGE: &str = "it is too large";

pub fn router() -> Router<Arc<App>> {
    Router::new().route("/view", post(view))
}

async fn view(State(app): State<Arc<App>>, Input(file): Input<Chosen>) -> Reply {
    app.blocking(move |app| show(&file.open(app)?)).await.map(Json)
}

fn show(file: &Download) -> Result<Value> {
    let (size, mut bytes) = (file.size(), Vec::new());
    let other = |cause: &str| {
        let why = format!("This file is not shown, because {cause}. Download it instead.");
        json!({"kind": "other", "size": size, "why": why})
    };
    if size > MAX_PICTURE_BYTES {
        return Ok(other(TOO_LARGE));
    }
    file.write_to(&mut bytes)?;
    if let Some(kind) = image::mime_type(&bytes) {
        let url = format!("data:{kind};base64,{}", BASE64_STANDARD.encode(&bytes));
        return Ok(json!({"kind": "image", "size": size, "url": url}));
    }
    Ok(match text::decode(&bytes) {
        Ok(_) if size > MAX_TEXT_LENGTH => other(TOO_LARGE),
        Ok(decoded) => json!({"kind": "text", "size": size, "text": decoded.text}),
        Err(why) => other(&why.to_string()),
    })
}
