//! What happened in a room, and what is on its board.

use std::cmp::Reverse;

use specsmith_mcp::Result;
use terebyte_rooms::{Agent, Answer, Event, EventKind, Page, Room, RoomPath, Saved, Time};

use super::api::{self, Post};
use super::listing::common_folder;
use super::names::Names;
use super::paging::Paging;
use super::when;
use crate::now;
use crate::plural::count;

pub fn list(room: &Room, by: Option<&str>, paging: Paging) -> Result<api::ActivityOutput> {
    let names = Names::of(room)?;
    let mut events = match by {
        Some(typed) => events_by(room, &names, typed, paging)?,
        None => room.activity(None, paging.backwards())?,
    };
    let next = paging.cut(&mut events);
    let change = |Event { position, author, time, kind }: &Event| {
        use EventKind::{Approved, Moved, Renamed, Saved};
        let is_reversible =
            matches!(kind, Saved { .. } | Approved { .. } | Moved { .. } | Renamed { .. });
        let undone_by = if is_reversible { room.undone_by(*position)? } else { None };
        Ok(api::ActivityOutputChangesItem {
            change: *position,
            time: when::show(*time),
            by: names.label(*author),
            door: *author,
            what: describe(kind, &names),
            path: path_of(kind).map(RoomPath::to_string),
            folder: folder_of(kind).map(String::from),
            until: until_of(kind).map(when::show),
            version: version_of(kind),
            review: review_of(kind),
            undone_by,
            can_undo: is_reversible && undone_by.is_none(),
        })
    };
    let changes = events.iter().map(change).collect::<Result<_>>()?;
    Ok(api::ActivityOutput { offline: None, next, changes })
}

/// What an agent did through any of its doors, or through one if `typed` is a door's number. It
/// returns one event more than the page holds, which shows whether there is a next page.
fn events_by(room: &Room, names: &Names, typed: &str, paging: Paging) -> Result<Vec<Event>> {
    let found = names.find(typed)?;
    let is_one_door = typed.trim() == found.door.to_string();
    let is_meant = |agent: &&Agent| agent.keys == found.keys && (!is_one_door || *agent == found);
    let doors: Vec<_> = names.0.iter().filter(is_meant).map(|agent| agent.door).collect();
    if let [only] = doors[..] {
        return Ok(room.activity(Some(only), paging.backwards())?);
    }
    let (mut events, wanted) = (Vec::new(), paging.offset + paging.limit + 1);
    for door in doors {
        events.extend(room.activity(Some(door), Page::backwards(0, wanted))?);
    }
    events.sort_by_key(|event| Reverse(event.position));
    Ok(events.into_iter().take(wanted).skip(paging.offset).collect())
}

pub fn board(room: &Room, paging: Paging) -> Result<api::BoardOutput> {
    let (names, now) = (Names::of(room)?, now());
    let post = |door, path: Option<&RoomPath>, text: &str| Post {
        id: None,
        by: names.label(door),
        path: path.map(RoomPath::to_string),
        lines: None,
        urgency: None,
        time: None,
        until: None,
        text: text.to_owned(),
    };
    let written = |event: &Event| {
        let (EventKind::Noted { text, .. } | EventKind::Pinned { text }) = &event.kind else {
            return None;
        };
        let (id, time) = (Some(event.position), Some(when::show(event.time)));
        Some(Post { id, time, ..post(event.author, path_of(&event.kind), text) })
    };

    let (mut claims, mut requests) = (Vec::new(), Vec::new());
    for claim in room.claims(now)? {
        let until = Some(when::show(claim.until));
        claims.push(Post { until, ..post(claim.holder, Some(&claim.path), &claim.why) });
        requests.extend(claim.requests.iter().map(|request| Post {
            id: Some(request.id),
            urgency: Some(request.urgency.into()),
            ..post(request.asker, Some(&claim.path), &request.why)
        }));
    }
    let reservations = room.reservations(None, now)?.into_iter().map(|mark| Post {
        lines: Some(format!("{}-{}", mark.from_line, mark.to_line)),
        until: Some(when::show(mark.until)),
        ..post(mark.holder, Some(&mark.path), &mark.why)
    });
    let (notes, next) = notes(room, paging)?;
    Ok(api::BoardOutput {
        offline: None,
        next,
        rules: room.pinned_rules()?.iter().filter_map(written).collect(),
        claims,
        reservations: reservations.collect(),
        requests,
        notes: notes.iter().filter_map(written).collect(),
    })
}

/// The offset counts every event on the board, not only the notes.
fn notes(room: &Room, paging: Paging) -> Result<(Vec<Event>, Option<u64>)> {
    const BATCH: usize = 1000;
    let (mut notes, mut offset) = (Vec::new(), paging.offset);
    loop {
        let events = room.board(0, Page::backwards(offset, BATCH))?;
        if events.is_empty() {
            return Ok((notes, None));
        }
        for event in events {
            if matches!(event.kind, EventKind::Noted { .. }) {
                if notes.len() == paging.limit {
                    return Ok((notes, Some(offset as u64)));
                }
                notes.push(event);
            }
            offset += 1;
        }
    }
}

fn path_of(kind: &EventKind) -> Option<&RoomPath> {
    use EventKind::*;
    match kind {
        Saved { files, .. } if files.len() == 1 => Some(&files[0].path),
        Approved { saved, .. } => Some(&saved.path),
        Erased { files } if files.len() == 1 => Some(&files[0].path),
        Noted { path, .. } => path.as_ref(),
        Proposed { path, .. }
        | Rejected { path, .. }
        | Claimed { path, .. }
        | Released { path, .. }
        | Requested { path, .. }
        | Answered { path, .. }
        | Reserved { path, .. } => Some(path),
        _ => None,
    }
}

fn folder_of(kind: &EventKind) -> Option<RoomPath> {
    let paths: Vec<_> = match kind {
        EventKind::Saved { files, .. } => files.iter().map(|file| &file.path).collect(),
        EventKind::Erased { files } => files.iter().map(|file| &file.path).collect(),
        _ => return None,
    };
    common_folder(paths.iter().copied()).filter(|_| paths.len() > 1)
}

fn until_of(kind: &EventKind) -> Option<Time> {
    if let EventKind::Extended { until, .. } = kind { *until } else { None }
}

fn version_of(kind: &EventKind) -> Option<u64> {
    let saved = match kind {
        EventKind::Saved { files, .. } if files.len() == 1 => &files[0],
        EventKind::Approved { saved, .. } => saved,
        _ => return None,
    };
    saved.size.map(|_| saved.version)
}

fn review_of(kind: &EventKind) -> Option<u64> {
    use EventKind::*;
    match kind {
        Proposed { review, .. } | Approved { review, .. } | Rejected { review, .. } => {
            Some(*review)
        }
        _ => None,
    }
}

/// The words that follow the author's name. The path and any numbers are in separate fields.
fn describe(kind: &EventKind, names: &Names) -> String {
    let because = |what: String, why: &str| match why {
        "" => what,
        why => format!("{what}: {why}"),
    };
    match kind {
        EventKind::Created => "made the room".to_owned(),
        EventKind::Granted { door } => format!("gave {} a door", names.label(*door)),
        EventKind::Extended { door, until } => {
            format!("set {}'s door to last {}", names.label(*door), when::span(*until))
        }
        EventKind::Revoked { doors } if doors.is_empty() => "changed the room's key".to_owned(),
        EventKind::Revoked { doors } => {
            let labels: Vec<_> = doors.iter().map(|door| names.label(*door)).collect();
            format!("closed the door of {}", labels.join(", "))
        }
        EventKind::Saved { undoes: Some(_), files } if files.len() > 1 => {
            format!("undid a change to {}", count(files.len(), "file"))
        }
        EventKind::Saved { undoes: Some(_), .. } => "undid a change".to_owned(),
        EventKind::Saved { files, .. } => describe_save(files),
        EventKind::Proposed { .. } => "saved for review".to_owned(),
        EventKind::Approved { proposer, .. } => {
            format!("approved {}'s save", names.label(*proposer))
        }
        EventKind::Rejected { proposer, note, .. } => {
            because(format!("sent back {}'s save", names.label(*proposer)), note)
        }
        EventKind::Noted { text, .. } => because("noted".to_owned(), text),
        EventKind::Claimed { why, .. } => because("claimed".to_owned(), why),
        EventKind::Released { .. } => "released".to_owned(),
        EventKind::Requested { holder, why, .. } => {
            because(format!("asked {}", names.label(*holder)), why)
        }
        EventKind::Answered { asker, answer, note, .. } => {
            let asker = names.label(*asker);
            let what = match answer {
                Answer::Through => format!("let {asker} save once"),
                Answer::After => format!("put {asker} next"),
                Answer::Include => format!("will make {asker}'s change"),
            };
            because(what, note)
        }
        EventKind::Reserved { from_line, to_line, why, .. } => {
            because(format!("reserved lines {from_line}-{to_line}"), why)
        }
        EventKind::Pinned { text } => because("pinned".to_owned(), text),
        EventKind::Unpinned { .. } => "unpinned a rule".to_owned(),
        EventKind::Void { reason } => because("broke a rule, to no effect".to_owned(), reason),
        EventKind::Upgraded { protocol } => {
            format!("upgraded the room to protocol {protocol}, which older terebytes cannot open")
        }
        EventKind::Moved { files, undoes } => {
            let verb = if undoes.is_some() { "undid a move, and so moved" } else { "moved" };
            format!("{verb} {}", crate::moves::describe(files))
        }
        EventKind::Renamed { from, to, .. } => format!("renamed the room from “{from}” to “{to}”"),
        EventKind::Erased { files } => {
            let versions = count(files.iter().map(|file| file.versions).sum::<u64>(), "version");
            let verb = if files.iter().all(|file| file.is_purged) { "purged" } else { "pruned" };
            match files.len() {
                1 => format!("{verb} {versions}"),
                many => format!("{verb} {versions} of {}", count(many, "file")),
            }
        }
        EventKind::Freed { .. } => "freed the erased data on the relay".to_owned(),
    }
}

fn describe_save(files: &[Saved]) -> String {
    let verb = if files.iter().all(|file| file.size.is_none()) { "deleted" } else { "saved" };
    match files {
        [Saved { version, size: Some(_), .. }] => format!("saved version {version}"),
        [_] => verb.to_owned(),
        _ => format!("{verb} {}", count(files.len(), "file")),
    }
}
