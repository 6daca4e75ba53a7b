//! Previews a file as plain text, as a document's extracted text, or as a picture in a format that
//! cannot hold a script.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use specsmith_mcp::Result;
use terebyte_core::member::Download;
use terebyte_core::reading::{self, Picture, Reading};

use super::downloads::Chosen;
use super::{App, Input, Reply};

/// A longer text is cut, since the page would become slow.
const MAX_SHOWN_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Request {
    #[serde(flatten)]
    file: Chosen,
    encoding: Option<String>,
}

pub fn router() -> Router<Arc<App>> {
    Router::new().route("/view", post(view))
}

async fn view(State(app): State<Arc<App>>, Input(request): Input<Request>) -> Reply {
    let Request { file, encoding } = request;
    app.blocking(move |app| show(&file.open(app)?, encoding.as_deref())).await.map(Json)
}

fn show(file: &Download, encoding: Option<&str>) -> Result<Value> {
    let size = file.size();
    let other = |cause: String, may_be_encoded: bool| {
        let why = format!("This file is not shown, because {cause}.");
        json!({"kind": "other", "size": size, "why": why, "may_be_encoded": may_be_encoded})
    };
    let text = |kind: &str, text: &str, mut gaps: Vec<String>| {
        let shown = &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)];
        if shown.len() < text.len() {
            gaps.push(format!("only its first {} MiB is shown", MAX_SHOWN_BYTES >> 20));
        }
        json!({"kind": kind, "size": size, "text": shown, "gaps": gaps})
    };
    Ok(match file.read(encoding)? {
        Reading::Text(plain) => text("text", &plain, Vec::new()),
        Reading::Document(document) => text("document", &document.text, document.gaps),
        Reading::Picture(bytes) => match reading::scale(&bytes) {
            Ok(Picture { mime_type, bytes, .. }) => {
                let url = format!("data:{mime_type};base64,{}", BASE64_STANDARD.encode(bytes));
                json!({"kind": "image", "size": size, "url": url})
            }
            Err(why) => other(why.to_string(), false),
        },
        Reading::Unreadable(why) => other(why.to_string(), why.may_be_encoded()),
    })
}
