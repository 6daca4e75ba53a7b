//! Moving files, renaming a room, and undoing either.

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Action, Draft, EventKind, MEMBER, Move, Moved, Refusal, Room, RoomPath};

use super::api::{self, ErrorCode};
use super::open_room::OpenRoom;
use super::{Member, files, rooms};
use crate::moves;

pub fn move_path(open: &OpenRoom, from: &RoomPath, to: &str) -> Result<api::MoveOutput> {
    let planned = open.read(|room| {
        let planned = moves::plan(room, from, to)?;
        let batches = moves::batches(&planned);
        match batches.len() {
            0 => return Err(files::absent(room, from)),
            1 => {}
            // With several batches, the folder would keep its old spelling as long as any file was
            // left in it.
            _ if planned[0].from == planned[0].to => {
                return Err(Error::new(format!(
                    "“{from}” has too many files to change only the case of its name. Move it to \
                     another name first."
                )));
            }
            // Check every batch first, so that a name that is taken cannot stop a large move half
            // way.
            _ => batches.into_iter().try_for_each(|batch| dry_run(room, batch))?,
        }
        Ok(planned)
    })?;
    let (mut moved, mut changes) = (Vec::new(), Vec::new());
    for batch in moves::batches(&planned) {
        let (change, files) = submit(open, |_| Ok(batch.to_vec()), None).map_err(|why| {
            let (done, all) = (moved.len(), planned.len());
            match done {
                0 => why,
                _ => {
                    Error::new(format!("{done} of {all} files were moved. As for the rest: {why}"))
                }
            }
        })?;
        moved.extend(files);
        changes.push(change);
    }
    let depth = planned[0].from.as_str().split('/').count() - from.as_str().split('/').count();
    let path = std::iter::successors(Some(moved[0].to.clone()), RoomPath::parent).nth(depth);
    let message = format!("Moved {}.", moves::describe(&moved));
    Ok(api::MoveOutput { message, changes, path: path.map(String::from).unwrap_or_default() })
}

pub fn rename(member: &Member, typed: &str, name: &str) -> Result<api::Done> {
    let (open, name) = (rooms::open(member, typed)?, name.trim());
    let change = set_name(member, &open, name, None)?;
    Ok(api::Done { message: format!("The room is now called “{name}”."), change })
}

/// Undoes a move or a room's rename. Returns `None` if the change is of another kind, or has
/// already been undone.
pub fn undo(
    member: &Member,
    open: &OpenRoom,
    change: u64,
    force: bool,
) -> Result<Option<api::Done>> {
    let event = open.read(|room| {
        let is_undone = room.undone_by(change)?.is_some();
        Ok(room.event(change)?.filter(|_| !is_undone))
    })?;
    let (undoing, what) = match event.map(|event| event.kind) {
        Some(EventKind::Moved { files, .. }) => {
            let back = |room: &Room| moves_back(room, change, &files, force);
            let (undoing, moved) = submit(open, back, Some(change))?;
            (undoing, format!("moved {}", moves::describe(&moved)))
        }
        Some(EventKind::Renamed { from, to, .. }) => {
            let now = open.read(|room| Ok(room.name()?.unwrap_or_default()))?;
            if now != to && !force {
                return Err(overlap(&format!("the room has since been renamed to “{now}”")));
            }
            (set_name(member, open, &from, Some(change))?, format!("named the room “{from}”"))
        }
        _ => return Ok(None),
    };
    let message = format!("Undid change {change}, and {what}. That is change {undoing}.");
    Ok(Some(api::Done { message, change: undoing }))
}

/// The moves that reverse a change, without the files that have since been deleted or purged.
fn moves_back(room: &Room, change: u64, files: &[Moved], force: bool) -> Result<Vec<Move>> {
    let mut back = Vec::new();
    for Moved { from, to, .. } in files {
        let now = room.follow(to, change)?.map(|now| room.file(&now)).transpose()?.flatten();
        match now.map(|file| file.path).filter(|now| now.as_str() != from.as_str()) {
            Some(now) if now != *to && !force => {
                return Err(overlap(&format!("“{to}” has since been moved to “{now}”")));
            }
            now => back.extend(now.map(|now| Move { from: now, to: from.clone() })),
        }
    }
    match back.is_empty() {
        true => {
            Err(ErrorCode::NotFound.error(format!("Change {change} has left nothing to undo.")))
        }
        false => Ok(back),
    }
}

fn overlap(why: &str) -> Error {
    ErrorCode::Superseded.error(format!(
        "Nothing was undone, because {why}. To undo this change all the same, add --force."
    ))
}

fn set_name(member: &Member, open: &OpenRoom, name: &str, undoes: Option<u64>) -> Result<u64> {
    rooms::check_name_is_free(member, name, Some(open))?;
    let rename = |_: &Room| Ok(Draft::Act(Action::Rename { name: name.to_owned(), undoes }));
    Ok(open.submit(rename)?.position)
}

/// Returns the change's number and the files that it moved.
fn submit(
    open: &OpenRoom,
    mut build: impl FnMut(&Room) -> Result<Vec<Move>>,
    undoes: Option<u64>,
) -> Result<(u64, Vec<Moved>)> {
    let event = open.submit(|room| {
        let files = build(room)?;
        dry_run(room, &files)?;
        Ok(Draft::Act(Action::Move { files, undoes }))
    })?;
    match event.kind {
        EventKind::Moved { files, .. } => Ok((event.position, files)),
        _ => Err(Error::new("The room did not take the change. Try again.")),
    }
}

/// Checks a move against the rules, and adds advice to any refusal.
fn dry_run(room: &Room, files: &[Move]) -> Result<()> {
    let action = Action::Move { files: files.to_vec(), undoes: None };
    let Err(terebyte_rooms::Error::Refused(why)) = room.dry_run(MEMBER, &action, crate::now())
    else {
        return Ok(());
    };
    let next = match why {
        // This is no obstacle, because submitting the move upgrades the room.
        Refusal::OldRoom => return Ok(()),
        Refusal::TakenByDeleted(_) => "Choose another path, or purge the deleted file",
        _ => "Choose another path, or move what is in the way",
    };
    Err(Error::new(format!("Nothing was moved, because {why}. {next}.")))
}
