//! What the room's rules refuse, in words that say what to do next.

use specsmith_mcp::Error;
use terebyte_rooms::{Need, Refusal};

use super::wording::{Names, format_time, one_line};

pub fn explain(refusal: &Refusal, names: &Names) -> Error {
    let reason = |why: &str| match why {
        "" => String::new(),
        why => format!(" (“{}”)", one_line(why)),
    };
    Error::new(match refusal {
        Refusal::Held(claim) => {
            let next = match () {
                _ if claim.next.iter().any(|queued| names.is_own(queued.asker)) => {
                    "You are in line for it; board_read shows when it is yours"
                }
                _ if claim.requests.iter().any(|request| names.is_own(request.asker)) => {
                    "Your request awaits an answer; call board_read later to see it"
                }
                _ => "Ask for a turn with claim_request, or work on another file",
            };
            format!(
                "{} holds “{}” until {}{}, so nothing was changed. {next}.",
                names.subject(claim.holder),
                claim.path,
                format_time(claim.until),
                reason(&claim.why),
            )
        }
        Refusal::UrgentRequest { path, request } => format!(
            "Not saved: {} urgently asks for “{path}”{}, and your saves to it wait until you \
             answer. Call claim_answer with request {} and through, after or include, then save \
             again.",
            names.object(request.asker),
            reason(&request.why),
            request.id,
        ),
        Refusal::NotAllowed(need) => return missing_permission(*need),
        Refusal::NoSuchFile(path) => {
            format!("There is no file “{path}”. files_list shows the files.")
        }
        Refusal::IsFolder(path) => {
            format!("“{path}” is a folder. Name a file in it; files_list shows them.")
        }
        Refusal::InsideFile(path) => {
            format!("“{path}” is a file, so nothing can be inside it. Choose another path.")
        }
        Refusal::Taken(_) | Refusal::TakenByDeleted(_) => {
            format!("Nothing was moved: {refusal}. Choose another path.")
        }
        Refusal::UnderReview => {
            format!("Nothing was moved: {refusal}. Ask the member with board_post.")
        }
        Refusal::OldRoom => format!(
            "Nothing was changed: {refusal}. Ask the member to upgrade terebyte; their next change \
             to the room then upgrades it."
        ),
        Refusal::NotHeld(path) => format!(
            "No other agent holds “{path}”, so there is nobody to ask. Save it, or hold it with \
             claim_open."
        ),
        Refusal::NothingToRelease(path) => format!(
            "You have no claim or reservation on “{path}”; it may have lapsed. board_read shows \
             who holds what."
        ),
        Refusal::NoSuchRequest(id) => format!(
            "Request {id} is not waiting for your answer. board_read shows the open requests."
        ),
        Refusal::DoorClosed | Refusal::DoorExpired => {
            format!("Nothing was changed: {refusal}. Ask the member for a new one.")
        }
        other => format!("Nothing was changed: {other}. Fix that, and try again."),
    })
}

pub fn missing_permission(need: Need) -> Error {
    let (permission, purpose) = match need {
        Need::Read => ("read", "see the room's files or use its board"),
        Need::Add => ("add", "save a new file"),
        Need::Change => ("change", "change or claim a file that exists"),
        Need::Member => {
            return Error::new("Only the member can do that. Ask them with board_post.");
        }
    };
    Error::new(format!(
        "Your door lacks “{permission}”, so you cannot {purpose}. Ask the member for a door that \
         allows it."
    ))
}

pub fn no_manager() -> Error {
    Error::new(
        "This tool does nothing: no door can be given the \"manage\" permission. Ask the holder \
         with claim_request, or ask the member to release the claim.",
    )
}
