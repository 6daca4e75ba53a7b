//! The one conversation that agents and people share.

use std::sync::Arc;

use jiff::Timestamp;
use specsmith_mcp::{Context, Error, Result, Via};
use specsmith_sqlite::rusqlite::{self, Row, params};
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep_until;

use crate::api::{ChatInput, ChatOutput, Message, MessageVia};
use crate::budget::{self, Budget};
use crate::store::Store;
use crate::{Revisions, Sessions, names, watcher};

/// Any one message fits a reply.
const LONGEST_TEXT_BYTES: usize = 30_000;

pub async fn chat(
    store: &Arc<Store>,
    sessions: &Sessions,
    revisions: &watch::Sender<Revisions>,
    input: ChatInput,
    context: &Context,
) -> Result<ChatOutput> {
    names::check("from", input.from.as_deref())?;
    let deadline = watcher::deadline(context, input.timeout);
    let mut changes = revisions.subscribe();
    let mut posted = None;
    if let Some(text) = input.text {
        let from = input.from.unwrap_or_else(|| default_sender(sessions, context));
        let (store, via) = (Arc::clone(store), context.via());
        posted = Some(spawn_blocking(move || post(&store, &from, via, &text)).await??);
        revisions.send_modify(|revisions| revisions.chat += 1);
    }
    let read = async |after, limit| {
        let store = Arc::clone(store);
        spawn_blocking(move || read(&store, after, limit)).await?
    };
    let mut after = input.after.or(posted.map(|id| id - 1));
    if input.timeout.is_zero() {
        return read(after, input.limit).await;
    }
    if after.is_none() {
        after = Some(read(None, 1).await?.last_id);
    }
    loop {
        let page = read(after, input.limit).await?;
        if page.truncated || page.messages.iter().any(|message| Some(message.id) != posted) {
            return Ok(page);
        }
        tokio::select! {
            () = context.cancelled() => return Ok(page),
            () = sleep_until(deadline.into()) => return Ok(page),
            changed = changes.changed() => changed?,
        }
        // An `after` beyond the newest message must not hide the next one.
        after = after.min(Some(page.last_id));
    }
}

/// A program that runs in a session speaks under that session's name.
fn default_sender(sessions: &Sessions, context: &Context) -> String {
    let id = context.caller().and_then(|caller| caller.env.get("B7_SESSION"));
    match (id.and_then(|id| sessions.find(id).ok()), context.via()) {
        (Some(session), _) => session.name().to_owned(),
        (None, Via::Mcp) => "agent".to_owned(),
        (None, Via::Cli | Via::Page) => "person".to_owned(),
    }
}

fn post(store: &Store, from: &str, via: Via, text: &str) -> Result<u64> {
    if text.trim().is_empty() {
        return Err(Error::invalid_arguments("text is blank. Leave it out to only read."));
    }
    if budget::head(text, LONGEST_TEXT_BYTES).len() < text.len() {
        return Err(Error::invalid_arguments(format!(
            "text takes over {LONGEST_TEXT_BYTES} bytes. Post it in parts."
        )));
    }
    let via = match via {
        Via::Page => "board",
        Via::Cli => "cli",
        Via::Mcp => "mcp",
    };
    store.transact(|db| {
        db.execute(
            "INSERT INTO messages (sender, via, text, at) VALUES (?, ?, ?, ?)",
            params![from, via, text, format!("{:.0}", Timestamp::now())],
        )?;
        Ok(db.last_insert_rowid() as u64)
    })
}

/// The first messages past `after` or, without it, the newest.
fn read(store: &Store, after: Option<u64>, limit: u64) -> Result<ChatOutput> {
    let query = match after {
        Some(_) => "SELECT id, sender, via, text, at FROM messages WHERE id > ? ORDER BY id",
        None => "SELECT id, sender, via, text, at FROM messages WHERE id > ? ORDER BY id DESC",
    };
    let floor = i64::try_from(after.unwrap_or(0)).unwrap_or(i64::MAX);
    store.transact(|db| {
        let (mut messages, mut truncated, mut budget) = (Vec::new(), false, Budget::default());
        for message in db.prepare(query)?.query_map([floor], message)? {
            let message = message?;
            truncated = messages.len() as u64 == limit || !budget.admits(&message);
            if truncated {
                break;
            }
            messages.push(message);
        }
        messages.sort_by_key(|message| message.id);
        let newest: i64 =
            db.query_row("SELECT coalesce(max(id), 0) FROM messages", [], |row| row.get(0))?;
        let last_id = messages.last().map_or(newest as u64, |last| last.id);
        Ok(ChatOutput { messages, last_id, truncated })
    })
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    let (id, from, via, text, at): (i64, _, String, _, _) = row.try_into()?;
    let via = match via.as_str() {
        "board" => MessageVia::Board,
        "cli" => MessageVia::Cli,
        _ => MessageVia::Mcp,
    };
    Ok(Message { id: id as u64, from, via, text, at })
}
