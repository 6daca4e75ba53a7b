//! Listing a folder, the files whose path holds some text, or the deleted files.

use std::sync::Arc;

use parking_lot::Mutex;

use specsmith_mcp::Result;
use terebyte_rooms::{File, Folder, Hash, Page, Room, RoomPath};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::api::{self, FilesOutputEntriesItem as Entry, FilesOutputEntriesItemKind as Kind};
use super::files::{absent, place};
use super::names::Names;
use super::paging::Paging;
use super::when;

const SEARCH_BATCH_FILES: usize = 2000;

/// A row of a listing.
#[derive(Clone)]
enum Item {
    Folder(Folder),
    /// Deleted files in one folder, and the one that was deleted last.
    Deleted(Folder, RoomPath),
    File(RoomPath),
}

/// Caches the last sorted listing, so that the next page does not sort it again.
#[derive(Default)]
pub struct LastSorted(Mutex<Option<(Query, Arc<[Item]>)>>);

/// The room's head, a folder, the text to match, and whether the files are the deleted ones.
type Query = (Hash, Option<RoomPath>, String, bool);

pub fn list(room: &Room, input: &api::FilesInput, last: &LastSorted) -> Result<api::FilesOutput> {
    let (names, paging) = (Names::of(room)?, Paging::new(input.offset, input.limit));
    let folder = place(input.folder.as_deref().unwrap_or_default())?;
    let text = input.matching.as_deref().unwrap_or_default().trim();
    let mut items = match &folder {
        Some(path) if text.is_empty() && !input.deleted && room.folder(path)?.is_none() => {
            vec![Item::File(room.file(path)?.ok_or_else(|| absent(room, path))?.path)]
        }
        _ if input.browse => {
            let all =
                last.get((room.ledger().head, folder, text.to_owned(), input.deleted), room)?;
            all.iter().skip(paging.offset).take(paging.limit + 1).cloned().collect()
        }
        folder if !text.is_empty() => {
            let wanted = paging.offset + paging.limit + 1;
            let found = matching(room, folder.as_ref(), text, input.deleted, wanted)?;
            found.into_iter().take(wanted).skip(paging.offset).collect()
        }
        folder if input.deleted => items(room.hidden_files(folder.as_ref(), paging.forwards())?),
        folder => children(room, folder.as_ref(), paging)?,
    };
    let next = paging.cut(&mut items);
    let entries = items.into_iter().map(|item| item.describe(room, &names));
    Ok(api::FilesOutput { offline: None, next, entries: entries.collect::<Result<_>>()? })
}

impl LastSorted {
    fn get(&self, query: Query, room: &Room) -> Result<Arc<[Item]>> {
        if let Some((_, items)) = self.0.lock().as_ref().filter(|(last, _)| *last == query) {
            return Ok(items.clone());
        }
        let (_, folder, text, deleted) = &query;
        let folder = folder.as_ref();
        let mut items = match deleted {
            _ if !text.is_empty() => matching(room, folder, text, *deleted, usize::MAX)?,
            true => group_deleted(room.hidden_files(folder, Page::ALL)?, folder),
            false => {
                let folders = room.folders_in(folder, Page::ALL)?.into_iter().map(Item::Folder);
                folders
                    .chain(room.paths_in(folder, Page::ALL)?.into_iter().map(Item::File))
                    .collect()
            }
        };
        items.sort_by_cached_key(|item| match item {
            Item::Folder(folder) | Item::Deleted(folder, _) => (false, sort_key(&folder.path)),
            Item::File(path) => (true, sort_key(path)),
        });
        Ok(self.0.lock().insert((query, items.into())).1.clone())
    }
}

impl Item {
    fn describe(self, room: &Room, names: &Names) -> Result<Entry> {
        let (folder, file) = match self {
            Self::Folder(folder) => (Some(folder), None),
            Self::Deleted(folder, last) => (Some(folder), room.file_or_hidden(&last)?),
            Self::File(path) => (None, room.file_or_hidden(&path)?),
        };
        let latest = file.as_ref().map(|file| &file.latest);
        let own = latest.filter(|_| folder.is_none());
        let path =
            folder.as_ref().map(|folder| &folder.path).or(file.as_ref().map(|file| &file.path));
        Ok(Entry {
            path: path.map(RoomPath::to_string).unwrap_or_default(),
            kind: if folder.is_some() { Kind::Folder } else { Kind::File },
            size: own.and_then(|version| version.content.as_ref()).map(|content| content.size),
            version: own.map(|version| version.number),
            files: folder.as_ref().map(|folder| folder.files),
            by: latest.map(|version| names.label(version.author)),
            time: latest.map(|version| when::show(version.time)),
        })
    }
}

fn items(files: impl IntoIterator<Item = File>) -> Vec<Item> {
    files.into_iter().map(|file| Item::File(file.path)).collect()
}

/// At least `wanted` of the files whose path holds `text`, or all of them.
fn matching(
    room: &Room,
    folder: Option<&RoomPath>,
    text: &str,
    deleted: bool,
    wanted: usize,
) -> Result<Vec<Item>> {
    let text = RoomPath::parse(text).map_or_else(|_| text.to_lowercase(), |path| folded(&path));
    let mut found = Vec::new();
    let mut files = match deleted {
        true => room.hidden_files(folder, Page::ALL)?,
        false => room.files(folder, Page::forwards(0, SEARCH_BATCH_FILES))?,
    };
    while let Some(last) = files.last().map(|file| file.path.clone()) {
        found.extend(items(files.into_iter().filter(|file| folded(&file.path).contains(&text))));
        if deleted || found.len() >= wanted {
            break;
        }
        files = room.files_after(folder, &last, SEARCH_BATCH_FILES)?;
    }
    Ok(found)
}

/// One page of the items directly in `folder`, and one item more to show whether there is a next
/// page.
fn children(room: &Room, folder: Option<&RoomPath>, paging: Paging) -> Result<Vec<Item>> {
    let folders = room.folders_in(folder, paging.forwards())?;
    let skipped_files = match folders.is_empty() {
        true => paging.offset - room.folders_in(folder, Page::forwards(0, paging.offset))?.len(),
        false => 0,
    };
    let paths =
        room.paths_in(folder, Page::forwards(skipped_files, paging.limit + 1 - folders.len()))?;
    Ok(folders.into_iter().map(Item::Folder).chain(paths.into_iter().map(Item::File)).collect())
}

/// Groups the deleted files in each subfolder of `folder` into one item. `files` is sorted by path,
/// so each group is contiguous.
fn group_deleted(files: Vec<File>, folder: Option<&RoomPath>) -> Vec<Item> {
    let depth = folder.map_or(0, |folder| folder.as_str().split('/').count());
    let branch = |file: &File| {
        let key = file.path.key();
        key.split_inclusive('/').nth(depth).map(str::to_owned)
    };
    let group = |files: &[File]| {
        let last = files.iter().max_by_key(|file| file.latest.position)?.path.clone();
        let path = common_folder(files.iter().map(|file| &file.path)).filter(|_| files.len() > 1);
        Some(match path {
            Some(path) => Item::Deleted(Folder { path, files: files.len() as u64 }, last),
            None => Item::File(last),
        })
    };
    files.chunk_by(|one, next| branch(one) == branch(next)).filter_map(group).collect()
}

/// The deepest folder that holds all of `paths`, unless that is the top of the room.
pub fn common_folder<'a>(mut paths: impl Iterator<Item = &'a RoomPath>) -> Option<RoomPath> {
    let mut folder = paths.next()?.parent()?;
    for key in paths.map(RoomPath::key) {
        while !key.strip_prefix(&folder.key()).is_some_and(|rest| rest.starts_with('/')) {
            folder = folder.parent()?;
        }
    }
    Some(folder)
}

/// The path without case or accents.
fn folded(path: &RoomPath) -> String {
    let key = path.key();
    // Composing again keeps a Korean syllable from matching the start of another.
    if key.is_ascii() {
        key
    } else {
        key.chars().filter(|c| !is_combining_mark(*c)).nfc().collect()
    }
}

/// A key for natural order. Each number is prefixed with its count of digits, so that `f2` sorts
/// before `f10`.
fn sort_key(path: &RoomPath) -> Vec<u8> {
    let mut key = Vec::new();
    for run in folded(path).as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let zeros = run.iter().take_while(|byte| **byte == b'0').count();
        if run[0].is_ascii_digit() {
            // A name has at most 255 bytes.
            key.extend([b'0', (run.len() - zeros) as u8]);
        }
        key.extend(&run[zeros..]);
    }
    key
}
