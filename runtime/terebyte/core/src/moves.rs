//! What the member's moves and the agents' have in common.

use specsmith_mcp::Result;
use terebyte_rooms::{
    EventKind, MAX_BODY_BYTES, MAX_FILES_IN_SAVE, Move, Moved, Page, PathError, Room, RoomPath,
    Version,
};

use crate::plural::count;

/// The file moves that move the file or folder `from`. The list is empty if nothing is there.
///
/// As with `mv`, `from` goes inside `to` if that is a folder or ends in a slash.
pub fn plan(room: &Room, from: &RoomPath, to: &str) -> Result<Vec<Move>> {
    let (from, files) = match (room.file(from)?, room.folder(from)?) {
        (Some(file), _) => (file.path.clone(), vec![file]),
        (None, Some(folder)) => (folder.path, room.files(Some(from), Page::ALL)?),
        (None, None) => return Ok(Vec::new()),
    };
    let inside = || RoomPath::parse(&format!("{to}/{}", from.name()));
    let target = match RoomPath::parse(to) {
        Err(PathError::Empty) => inside()?,
        Ok(named) if named == from => named,
        Ok(named) if to.ends_with(['/', '\\']) || room.folder(&named)?.is_some() => inside()?,
        named => named?,
    };
    let refuse = |why: String| Err(specsmith_mcp::Error::new(format!("Nothing was moved: {why}.")));
    if target.as_str() == from.as_str() {
        return refuse(format!("“{from}” is there already. Give another path"));
    }
    if target != from && target.is_within(&from) {
        return refuse(format!("“{from}” cannot go inside itself. Give a path outside it"));
    }
    let each = |path: RoomPath| Ok(Move { to: path.rebased(&from, &target)?, from: path });
    files.into_iter().map(|file| each(file.path)).collect()
}

/// Splits moves into batches that each fit in one entry.
pub fn batches(mut moves: &[Move]) -> Vec<&[Move]> {
    let mut batches = Vec::new();
    while !moves.is_empty() {
        let mut bytes = 0;
        let fits = |each: &&Move| {
            bytes += each.from.as_str().len() + each.to.as_str().len();
            bytes < MAX_BODY_BYTES / 2
        };
        let (batch, rest) =
            moves.split_at(moves.iter().take(MAX_FILES_IN_SAVE).take_while(fits).count());
        batches.push(batch);
        moves = rest;
    }
    batches
}

/// A sentence that says what happened to the file or folder at `path`, if it has been moved or
/// purged.
pub fn whereabouts(room: &Room, path: &RoomPath) -> Result<Option<String>> {
    let Some(last) = room.departures(path)?.into_iter().max_by_key(|each| each.position) else {
        return Ok(None);
    };
    let now = last.to.map(|to| room.follow(&to, last.position)).transpose()?.flatten();
    Ok(Some(match now {
        Some(now) if room.last_departure(path)?.is_some() => {
            format!("“{path}” was moved to “{now}”.")
        }
        Some(now) => format!("The files of “{path}” were moved. One of them is now “{now}”."),
        None => format!("“{path}” was purged, so none of its versions is left."),
    }))
}

/// Where a file came from, if a move made this version of it.
pub fn origin(room: &Room, path: &RoomPath, version: &Version) -> Result<Option<RoomPath>> {
    // An event can list a thousand files, so read it only if the content is unchanged, as it is
    // after a move.
    let before = room.version_before(path, version.number)?;
    if before.is_some_and(|before| before.content != version.content) {
        return Ok(None);
    }
    if let Some(EventKind::Moved { files, .. }) = room.event(version.position)?.map(|it| it.kind) {
        for file in files.into_iter().filter(|file| file.version == version.number) {
            if room.follow(&file.to, version.position)?.as_ref() == Some(path) {
                return Ok(Some(file.from));
            }
        }
    }
    Ok(None)
}

/// As in `“a” to “b”`, or `3 files from “Drafts” to “Final”`.
pub fn describe(files: &[Moved]) -> String {
    if let [only] = files {
        return format!("“{}” to “{}”", only.from, only.to);
    }
    let what = count(files.len(), "file");
    let mut ends = files.iter().map(folders);
    let Some((from, to)) = ends.next().filter(|first| ends.all(|other| other == *first)) else {
        return what;
    };
    let name = |folder: &str| match folder {
        "" => "the top of the room".to_owned(),
        folder => format!("“{folder}”"),
    };
    format!("{what} from {} to {}", name(from), name(to))
}

/// The old and new paths without their common trailing names.
fn folders(file: &Moved) -> (&str, &str) {
    let (mut from, mut to) = (file.from.as_str(), file.to.as_str());
    loop {
        let [old, new] = [from, to].map(|path| path.rsplit_once('/').unwrap_or(("", path)));
        if old.1 != new.1 || from.is_empty() {
            return (from, to);
        }
        (from, to) = (old.0, new.0);
    }
}
