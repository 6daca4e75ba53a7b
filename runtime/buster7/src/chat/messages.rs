//! Stores and reads the chat's messages. Every call blocks.

use jiff::Timestamp;
use specsmith_mcp::{Error, Result, Via};
use specsmith_sqlite::rusqlite::{self, OptionalExtension, Row, params};

use crate::api::{ChatOutput, Message, MessageVia};
use crate::budget::{self, Budget};
use crate::store::Store;

/// Any one message fits a reply.
const MAX_TEXT_BYTES: usize = 30_000;
const SELECT: &str = "SELECT id, sender, via, text, at, recipient, reply_to FROM messages";

pub struct Post {
    pub from: String,
    pub via: Via,
    pub text: String,
    pub to: Option<String>,
    pub reply_to: Option<u64>,
}

/// A reply goes to the sender of what it answers, unless it names someone else.
pub fn post(store: &Store, post: Post) -> Result<Message> {
    let text = &post.text;
    if text.trim().is_empty() {
        return Err(Error::invalid_arguments("text is blank. Leave it out to only read."));
    }
    if budget::head(text, MAX_TEXT_BYTES).len() < text.len() {
        return Err(Error::invalid_arguments(format!(
            "text takes over {MAX_TEXT_BYTES} bytes. Post it in parts."
        )));
    }
    let via = match post.via {
        Via::Page => "board",
        Via::Cli => "cli",
        Via::Mcp => "mcp",
    };
    let answered = post.reply_to.map(|id| get(store, id)).transpose()?;
    let to = post.to.as_ref().or(answered.as_ref().map(|answered| &answered.from));
    let id = store.transact(|db| {
        db.execute(
            "INSERT INTO messages (sender, via, text, at, recipient, reply_to) VALUES (?, ?, ?, ?, ?, ?)",
            params![post.from, via, text, format!("{:.0}", Timestamp::now()), to, post.reply_to.map(|id| id as i64)],
        )?;
        Ok(db.last_insert_rowid() as u64)
    })?;
    get(store, id)
}

pub fn get(store: &Store, id: u64) -> Result<Message> {
    let found = store.transact(|db| {
        db.query_row(&format!("{SELECT} WHERE id = ?"), [id as i64], message).optional()
    })?;
    found.ok_or_else(|| {
        Error::invalid_arguments(format!(
            "No message has the id {id}. Give reply_to the id of one."
        ))
    })
}

/// The first messages past `after` or, without it, the newest.
pub fn read(store: &Store, after: Option<u64>, limit: u64) -> Result<ChatOutput> {
    let query = match after {
        Some(_) => format!("{SELECT} WHERE id > ? ORDER BY id"),
        None => format!("{SELECT} WHERE id > ? ORDER BY id DESC"),
    };
    let floor = i64::try_from(after.unwrap_or(0)).unwrap_or(i64::MAX);
    store.transact(|db| {
        let (mut messages, mut truncated, mut budget) = (Vec::new(), false, Budget::default());
        for message in db.prepare(&query)?.query_map([floor], message)? {
            let message = message?;
            truncated = messages.len() as u64 == limit || !budget.try_take(&message);
            if truncated {
                break;
            }
            messages.push(message);
        }
        messages.sort_by_key(|message| message.id);
        let newest: i64 =
            db.query_row("SELECT coalesce(max(id), 0) FROM messages", [], |row| row.get(0))?;
        let last_id = messages.last().map_or(newest as u64, |last| last.id);
        Ok(ChatOutput { messages, last_id, truncated, waiting: None })
    })
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    let (id, from, via, text, at, to, reply_to): (i64, _, String, _, _, _, Option<i64>) =
        row.try_into()?;
    let via = match via.as_str() {
        "board" => MessageVia::Board,
        "cli" => MessageVia::Cli,
        _ => MessageVia::Mcp,
    };
    Ok(Message { id: id as u64, from, via, text, at, to, reply_to: reply_to.map(|id| id as u64) })
}
