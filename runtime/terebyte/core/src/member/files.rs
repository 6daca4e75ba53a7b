//! The versions of files, and deleting and restoring them.

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Content, File, Page, Room, RoomPath, Save, Version};

use super::api::{self, ErrorCode};
use super::names::Names;
use super::open_room::OpenRoom;
use super::paging::Paging;
use super::{batches, when};
use crate::plural::count;
use crate::{lookalikes, moves};

/// Parses a typed path. `None` means the top of the room.
pub fn place(typed: &str) -> Result<Option<RoomPath>> {
    match RoomPath::parse(typed) {
        Err(terebyte_rooms::PathError::Empty) => Ok(None),
        parsed => Ok(Some(parsed?)),
    }
}

pub fn history(room: &Room, path: &RoomPath, paging: Paging) -> Result<api::HistoryOutput> {
    room.file_or_hidden(path)?.ok_or_else(|| absent(room, path))?;
    let (names, mut versions) = (Names::of(room)?, room.versions(path, paging.backwards())?);
    let next = paging.cut(&mut versions);
    let versions = versions.into_iter().map(|version| {
        Ok(api::HistoryOutputVersionsItem {
            moved_from: moves::origin(room, path, &version)?.map(String::from),
            version: version.number,
            change: version.position,
            by: names.label(version.author),
            time: when::show(version.time),
            deleted: version.content.is_none(),
            size: version.content.map(|content| content.size),
        })
    });
    Ok(api::HistoryOutput { offline: None, next, versions: versions.collect::<Result<_>>()? })
}

pub fn delete(open: &OpenRoom, path: &RoomPath) -> Result<api::Done> {
    let to_delete = open.read(|room| match room.file(path)? {
        Some(file) => Ok(vec![file]),
        None => Ok(room.files(Some(path), Page::ALL)?),
    })?;
    let saves = to_delete.into_iter().map(|file| Save {
        path: file.path,
        base: file.latest.number,
        content: None,
    });
    let (change, what) = save_all(open, path, saves.collect())?.ok_or_else(|| missing(path))?;
    let message = format!("Deleted {what}. `terebyte member restore` brings it back.");
    Ok(api::Done { message, change })
}

pub fn restore(open: &OpenRoom, path: &RoomPath, number: Option<u64>) -> Result<api::Done> {
    let saves = open.read(|room| {
        let files = match room.file_or_hidden(path)? {
            Some(file) if number.is_some() || file.latest.content.is_none() => vec![file],
            None if number.is_some() => return Err(missing(path)),
            _ => room.hidden_files(Some(path), Page::ALL)?,
        };
        let save = |File { path, latest }: File| {
            let content = Some(content_at(room, &path, Some(number.unwrap_or(latest.number - 1)))?);
            Ok(Save { path, base: latest.number, content })
        };
        files.into_iter().map(save).collect()
    })?;
    let (change, what) = save_all(open, path, saves)?.ok_or_else(|| {
        ErrorCode::NotFound.error(format!(
            "Nothing at “{path}” is deleted. For an earlier version of a file, add --version."
        ))
    })?;
    Ok(api::Done { message: format!("Restored {what}."), change })
}

/// Saves in as many batches as it takes. Returns the number of the last change, and a description
/// of the files for a message.
fn save_all(open: &OpenRoom, path: &RoomPath, saves: Vec<Save>) -> Result<Option<(u64, String)>> {
    let what = match &saves[..] {
        [only] => format!("“{}”", only.path),
        all => format!("“{path}” ({})", count(all.len(), "file")),
    };
    let mut change = None;
    for batch in batches::of(&saves, |save| (&save.path, save.content.as_ref())) {
        change = Some(open.save(|_| Ok(batch.to_vec()), None)?);
    }
    Ok(change.map(|change| (change, what)))
}

/// A version of a file, or its newest.
pub fn version(room: &Room, path: &RoomPath, number: Option<u64>) -> Result<Version> {
    let latest = room.file_or_hidden(path)?.ok_or_else(|| absent(room, path))?.latest;
    let Some(number) = number else { return Ok(latest) };
    if room.oldest_kept(path)?.is_some_and(|oldest| number < oldest) {
        return Err(ErrorCode::NotFound.error(format!("Version {number} of “{path}” was erased.")));
    }
    room.version(path, number)?.ok_or_else(|| {
        let why = format!("“{path}” has no version {number}. Its newest is {}.", latest.number);
        ErrorCode::NotFound.error(why)
    })
}

pub fn content_at(room: &Room, path: &RoomPath, number: Option<u64>) -> Result<Content> {
    let Version { number, content, .. } = version(room, path, number)?;
    content.ok_or_else(|| {
        ErrorCode::NotFound.error(format!(
            "“{path}” was deleted at version {number}. Restore it, or name an earlier version."
        ))
    })
}

/// The content of a file at version `number`. Version 0 means before the file existed.
pub fn content_if_any_at(room: &Room, path: &RoomPath, number: u64) -> Result<Option<Content>> {
    Ok(room.version(path, number)?.and_then(|version| version.content))
}

/// The content of a file before version `number`. It fails if that has been erased, because `None`
/// would wrongly say that the file did not exist.
pub fn content_before(room: &Room, path: &RoomPath, number: u64) -> Result<Option<Content>> {
    if room.oldest_kept(path)?.is_some_and(|oldest| number <= oldest) {
        let why = format!("What “{path}” held before version {number} was erased.");
        return Err(ErrorCode::NotFound.error(why));
    }
    Ok(room.version_before(path, number)?.and_then(|version| version.content))
}

/// The file's latest version number, or 0. A save with this as its base replaces whatever is there.
pub fn newest(room: &Room, path: &RoomPath) -> Result<u64> {
    Ok(room.file(path)?.map_or(0, |file| file.latest.number))
}

/// Like [`missing`], but also says where the file went, or suggests a path that looks the same.
pub fn absent(room: &Room, path: &RoomPath) -> Error {
    if let Ok(Some(whereabouts)) = moves::whereabouts(room, path) {
        return ErrorCode::NotFound.error(whereabouts);
    }
    let hint = lookalikes::path_hint(room, path).unwrap_or_default();
    ErrorCode::NotFound.error(format!("{}{hint}", missing(path)))
}

pub fn missing(path: &RoomPath) -> Error {
    let why = format!("The room has no file “{path}”. `terebyte member files` lists what it has.");
    ErrorCode::NotFound.error(why)
}
