//! The news under "Before you continue:", and how much of each board has been reported.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use specsmith_mcp::Result;
use terebyte_rooms::{Answer, Event, EventKind, Page};

use super::door::Door;
use super::wording::{Names, format_time, one_line, reason_suffix};
use crate::moves;
use crate::plural::count;

/// The most bytes of news in one result, which always has at least one item. The rest comes later.
const MAX_NEWS_BYTES: usize = 4_500;
/// How many of a room's events one call looks at.
const MAX_EVENTS: usize = 2_000;

#[derive(Default)]
pub struct News {
    lines: Vec<String>,
    bytes: usize,
    held_back: usize,
    is_count_partial: bool,
    pub cursors: Vec<Cursor>,
}

/// The position of the first event on a room's board that has not been reported yet.
pub struct Cursor {
    door: Arc<Door>,
    next: u64,
}

impl News {
    pub fn gather(doors: &[Arc<Door>]) -> Self {
        let mut news = Self::default();
        for door in doors {
            // If a room's news cannot be read, its cursor stays where it is. Calls to that room
            // report the error.
            if let Err(error) = news.add(door, doors.len() > 1) {
                tracing::debug!("No news from a room: {error}");
            }
        }
        news
    }

    fn add(&mut self, door: &Arc<Door>, names_room: bool) -> Result<()> {
        let length = door.length()?;
        if length <= door.reported.load(Relaxed) {
            return Ok(());
        }
        let from = Cursor::load(door)?;
        let events =
            door.view(|view| Ok(view.room.board(from, Page::forwards(0, MAX_EVENTS))?))?;
        if events.is_empty() {
            door.reported.fetch_max(length, Relaxed);
            return Ok(());
        }
        let names = door.view(|view| door.names(view.room))?;
        let room_prefix = match names_room {
            true => format!("In “{}”: ", one_line(&door.label).replace(['“', '”'], "\"")),
            false => String::new(),
        };
        let mut next = from;
        for event in &events {
            if let Some(item) = describe(event, &names).filter(|_| !names.is_own(event.author)) {
                let line = format!("- {room_prefix}{item}");
                self.bytes += line.len() + 1;
                match self.lines.is_empty() || self.bytes <= MAX_NEWS_BYTES {
                    true => self.lines.push(line),
                    false => self.held_back += 1,
                }
            }
            if self.held_back == 0 {
                next = event.position + 1;
            }
        }
        self.is_count_partial |= events.len() == MAX_EVENTS;
        self.cursors.push(Cursor { door: door.clone(), next });
        Ok(())
    }

    pub fn text(&self) -> Option<String> {
        let at_least = if self.is_count_partial { "at least " } else { "" };
        let rest = match self.held_back {
            0 => String::new(),
            more => format!("\n- and {at_least}{more} more, which will follow your next results."),
        };
        let text = format!("\n\nBefore you continue:\n{}{rest}", self.lines.join("\n"));
        (!self.lines.is_empty()).then_some(text)
    }
}

impl Cursor {
    /// Keeps this process from reporting the same news twice.
    pub fn advance(&self) {
        self.door.reported.fetch_max(self.next, Relaxed);
    }

    /// Keeps later processes from repeating the news, so call it only once the reply is written.
    pub fn mark_delivered(&self) {
        if let Err(error) = self.store() {
            tracing::warn!("Some news may be reported twice: {error}");
        }
    }

    fn store(&self) -> Result<()> {
        let stored = self.door.recall(&Self::name(&self.door))?.unwrap_or(0);
        self.door.remember(&Self::name(&self.door), &self.next.max(stored))
    }

    fn load(door: &Door) -> Result<u64> {
        let stored = door.recall(&Self::name(door))?.unwrap_or(door.stored.first_door);
        Ok(stored.max(door.reported.load(Relaxed)))
    }

    fn name(door: &Door) -> String {
        format!("board/{}", door.stored.access.room)
    }
}

/// One line about an event, unless it is none of this agent's business.
pub fn describe(event: &Event, names: &Names) -> Option<String> {
    let who = names.subject(event.author);
    Some(match &event.kind {
        EventKind::Noted { path, text } => {
            let whose = match who.as_str() {
                "You" => "Your",
                "The member" => "The member's",
                agent => agent,
            };
            let about = path.as_ref().map(|path| format!(" on {path}")).unwrap_or_default();
            format!("{whose} note{about}: {}", one_line(text))
        }
        EventKind::Claimed { path, why, until } => {
            format!("{who} holds {path} until {}{}", format_time(*until), reason_suffix(why))
        }
        EventKind::Released { path, holder, next } => {
            let yours =
                if holder.is_some_and(|door| names.is_own(door)) { "your claim on " } else { "" };
            let next = next.map(|door| format!(", which is now held by {}", names.object(door)));
            format!("{who} released {yours}{path}{}", next.unwrap_or_default())
        }
        EventKind::Requested { path, holder, why, urgency } => {
            let step = match (names.is_own(*holder), *urgency >= 4) {
                (true, true) => "; answer with claim_answer before you save it",
                (true, false) => "; answer with claim_answer",
                (false, _) => "",
            };
            let (id, holder, why) = (event.position, names.object(*holder), reason_suffix(why));
            format!("{who} asks {holder} for {path} (request {id}, urgency {urgency}{step}){why}")
        }
        EventKind::Answered { path, request, asker, answer, note } => {
            let asker = names.object(*asker);
            let answer = match answer {
                Answer::Through => format!("through ({asker} may save it once)"),
                Answer::After => format!("after ({asker} will get it next)"),
                Answer::Include => "include (the holder makes the change)".to_owned(),
            };
            format!(
                "{who} answered request {request} for {path} with {answer}{}",
                reason_suffix(note)
            )
        }
        EventKind::Reserved { path, from_line, to_line, why, .. } => {
            format!("{who} reserved lines {from_line} to {to_line} of {path}{}", reason_suffix(why))
        }
        EventKind::Pinned { text } => format!("{who} pinned a rule: {}", one_line(text)),
        EventKind::Unpinned { .. } => format!("{who} took a rule down; board_read shows the rest."),
        EventKind::Approved { proposer, saved, .. } if names.is_own(*proposer) => {
            format!("{who} approved your changes to {}, now version {}.", saved.path, saved.version)
        }
        EventKind::Rejected { proposer, path, note, .. } if names.is_own(*proposer) => format!(
            "{who} rejected your changes to {path} (files_read shows what stands){}",
            reason_suffix(note)
        ),
        EventKind::Moved { files, .. } => format!("{who} moved {}.", moves::describe(files)),
        EventKind::Renamed { from, to, .. } => {
            format!("{who} renamed the room “{from}” to “{to}”; give that as room from now on.")
        }
        EventKind::Erased { files } => {
            let mut purged = files.iter().filter(|file| file.is_purged);
            let (first, others) = (&purged.next()?.path, purged.count());
            let more = if others > 0 {
                format!(" and {}", count(others, "other file"))
            } else {
                String::new()
            };
            format!("{who} purged {first}{more}. Do not use or save again what you read there.")
        }
        _ => return None,
    })
}
