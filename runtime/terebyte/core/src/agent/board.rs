//! `board_read` and `board_post`.

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Action, EventKind, Page, Room, RoomPath};

use super::api;
use super::news::describe;
use super::session::ToolCall;
use super::view::{is_within, scope};
use super::wording::{
    MAX_REPLY_BODY_BYTES, Names, format_time, one_line, reason_suffix, take_fitting,
};
use crate::now;

/// `board_read` lists this many of the newest notes, and counts the rest.
const MAX_NOTES: usize = 50;
/// How many of the board's latest events are searched for notes.
const MAX_EVENTS: usize = 10_000;
/// Each section of the reply leaves this many bytes for each section after it.
const RESERVED_BYTES: usize = 2_000;

type Section = (&'static str, Vec<String>);

impl ToolCall<'_> {
    pub fn board(&self, input: api::BoardReadInput) -> Result<String> {
        let within = scope(input.path.as_deref())?;
        let mut sections = self
            .door
            .view(|view| sections(view.room, &self.door.names(view.room)?, within.as_ref()))?;
        sections.retain(|(_, items)| !items.is_empty());
        if sections.is_empty() {
            return Ok(match within {
                Some(path) => format!("The board has nothing about “{path}”."),
                None => "The board is empty.".to_owned(),
            });
        }
        let mut text = String::new();
        for (later, (title, items)) in (0..sections.len()).rev().zip(sections) {
            let bytes = MAX_REPLY_BODY_BYTES.saturating_sub(text.len() + later * RESERVED_BYTES);
            let limit = if title == NOTES { MAX_NOTES } else { items.len() };
            let mut lines =
                take_fitting(items.iter().take(limit).map(|item| format!("- {item}")), bytes);
            if lines.len() < items.len() {
                let more = items.len() - lines.len();
                lines.push(format!("- and {more} more. Give path to see those about one file."));
            }
            text += &format!("{title}:\n{}\n\n", lines.join("\n"));
        }
        Ok(text.trim_end().to_owned())
    }

    pub fn post(&self, input: api::BoardPostInput) -> Result<String> {
        let (path, text) = (scope(input.path.as_deref())?, input.text.trim().to_owned());
        if text.is_empty() {
            return Err(Error::invalid_arguments("The note is blank. Say something in text."));
        }
        self.door.act(Action::Note { path, text })?;
        Ok("Posted. The member sees it on the board, and other agents after their next call."
            .into())
    }
}

const NOTES: &str = "Notes, newest first";

fn sections(room: &Room, names: &Names, within: Option<&RoomPath>) -> Result<Vec<Section>> {
    let rules = room.pinned_rules()?.into_iter().filter_map(|event| match event.kind {
        EventKind::Pinned { text } => Some(one_line(&text)),
        _ => None,
    });

    let (mut requests, mut claims) = (Vec::new(), Vec::new());
    for claim in room.claims(now())?.iter().filter(|claim| is_within(&claim.path, within)) {
        let (path, holder) = (&claim.path, names.object(claim.holder));
        requests.extend(claim.requests.iter().map(|request| {
            let (id, asker, urgency) = (request.id, names.object(request.asker), request.urgency);
            let why = reason_suffix(&request.why);
            format!("Request {id} from {asker} to {holder} for {path}, urgency {urgency}{why}")
        }));
        let next = claim.next.iter().map(|next| format!(", then {}", names.object(next.asker)));
        let passes =
            claim.passes.iter().map(|door| format!("; {} may save once", names.object(*door)));
        let (until, turns) = (format_time(claim.until), next.chain(passes).collect::<String>());
        claims.push(format!(
            "{path}, held by {holder} until {until}{turns}{}",
            reason_suffix(&claim.why)
        ));
    }

    let reservations = room.reservations(None, now())?;
    let reservations =
        reservations.iter().filter(|each| is_within(&each.path, within)).map(|each| {
            let (holder, until, why) =
                (names.object(each.holder), format_time(each.until), reason_suffix(&each.why));
            format!(
                "{}, lines {} to {}, by {holder} until {until}{why}",
                each.path, each.from_line, each.to_line
            )
        });

    let events = room.board(0, Page::backwards(0, MAX_EVENTS))?;
    let notes = events.iter().filter(|event| match &event.kind {
        EventKind::Noted { path: Some(path), .. } => is_within(path, within),
        EventKind::Noted { path: None, .. } => within.is_none(),
        _ => false,
    });
    let notes = notes
        .filter_map(|note| Some(format!("{} {}", format_time(note.time), describe(note, names)?)));

    Ok(vec![
        ("The member's rules", rules.collect()),
        ("Open requests", requests),
        ("Claims", claims),
        ("Reservations", reservations.collect()),
        (NOTES, notes.collect()),
    ])
}
