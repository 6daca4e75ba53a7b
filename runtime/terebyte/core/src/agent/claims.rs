//! Claims, requests, answers and reservations.

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Action, Answer, EventKind, RoomPath};

use super::api::{self, ClaimAnswerAnswer};
use super::session::ToolCall;
use super::wording::{Names, format_time};
use crate::now;

/// How many overlapping reservations a reply names.
const MAX_OVERLAPS: usize = 10;

impl ToolCall<'_> {
    pub fn claim(&self, input: api::ClaimOpenInput) -> Result<String> {
        let (path, why) = (RoomPath::parse(&input.path)?, input.why.unwrap_or_default());
        self.submit_and_describe(Action::Claim { path, why })
    }

    pub fn release(&self, input: api::ClaimReleaseInput) -> Result<String> {
        self.submit_and_describe(Action::Release { path: RoomPath::parse(&input.path)? })
    }

    pub fn request(&self, input: api::ClaimRequestInput) -> Result<String> {
        let (path, urgency) = (RoomPath::parse(&input.path)?, input.urgency.try_into()?);
        self.submit_and_describe(Action::Request { path, why: input.why, urgency })
    }

    pub fn answer(&self, input: api::ClaimAnswerInput) -> Result<String> {
        let answer = match input.answer {
            ClaimAnswerAnswer::Through => Answer::Through,
            ClaimAnswerAnswer::After => Answer::After,
            ClaimAnswerAnswer::Include => Answer::Include,
        };
        let note = input.note.unwrap_or_default();
        self.submit_and_describe(Action::Answer { request: input.request, answer, note })
    }

    pub fn reserve(&self, input: api::ReserveInput) -> Result<String> {
        let api::ReserveInput { from_line, to_line, .. } = input;
        if to_line < from_line {
            return Err(Error::invalid_arguments("to_line is before from_line. Swap them."));
        }
        let (path, why) = (RoomPath::parse(&input.path)?, input.why.unwrap_or_default());
        let reply = self.submit_and_describe(Action::Reserve {
            path: path.clone(),
            from_line,
            to_line,
            why,
        })?;
        self.door.view(|view| {
            let (names, all) =
                (self.door.names(view.room)?, view.room.reservations(Some(&path), now())?);
            let overlaps = all.iter().filter(|other| {
                other.holder != view.door
                    && other.from_line <= to_line
                    && from_line <= other.to_line
            });
            let warnings = overlaps.take(MAX_OVERLAPS).map(|other| {
                let who = names.subject(other.holder);
                format!(" {who} has reserved lines {} to {} too.", other.from_line, other.to_line)
            });
            Ok(reply + &warnings.collect::<String>())
        })
    }

    fn submit_and_describe(&self, action: Action) -> Result<String> {
        let event = self.door.act(action)?;
        let names = self.door.view(|view| self.door.names(view.room))?;
        let message = event.and_then(|event| outcome(&event.kind, event.position, &names));
        Ok(message.unwrap_or_else(|| "Done. board_read shows the result.".to_owned()))
    }
}

fn outcome(event: &EventKind, position: u64, names: &Names) -> Option<String> {
    Some(match event {
        EventKind::Claimed { path, until, .. } => format!(
            "You hold “{path}” until {}. Saving it renews the claim; call claim_release when you \
             are done.",
            format_time(*until)
        ),
        EventKind::Released { path, next: None, .. } => format!("Released “{path}”."),
        EventKind::Released { path, next: Some(next), .. } => {
            format!("Released “{path}”. {} holds it now.", names.subject(*next))
        }
        EventKind::Requested { path, holder, urgency, .. } => format!(
            "Sent request {position} for “{path}” to {}{}. The answer will follow one of your \
             results; work on something else meanwhile.",
            names.object(*holder),
            if *urgency >= 4 { ", who cannot save it before answering" } else { "" },
        ),
        EventKind::Answered { path, asker, answer, .. } => {
            let asker = names.subject(*asker);
            match answer {
                Answer::Through => format!("Answered. {asker} may save “{path}” once."),
                Answer::After => {
                    format!("Answered. {asker} gets “{path}” after you call claim_release.")
                }
                Answer::Include => {
                    format!("Answered. {asker} expects you to make their change to “{path}”.")
                }
            }
        }
        EventKind::Reserved { path, from_line, to_line, until, .. } => format!(
            "Reserved lines {from_line} to {to_line} of “{path}” until {}. This blocks nobody; \
             claim_release removes it.",
            format_time(*until)
        ),
        _ => return None,
    })
}
