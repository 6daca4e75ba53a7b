//! Maps a folder on disk to a folder in a room.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use terebyte_rooms::{PathError, RoomPath};

/// Throughout folder sync, a "relative" path is a path on disk, relative to `root`.
pub struct Mapping {
    /// Absolute, and with no link in it.
    pub root: PathBuf,
    /// The room's folder, or `None` for its top. With `only`, the room's file.
    pub place: Option<RoomPath>,
    /// If only one file is mapped, its name in `root`.
    pub only: Option<OsString>,
}

impl Mapping {
    pub fn folder(root: PathBuf, place: Option<RoomPath>) -> Self {
        Self { root, place, only: None }
    }

    /// `file` must be absolute.
    pub fn file(file: &Path, path: RoomPath) -> Self {
        let root = file.parent().unwrap_or(file).to_owned();
        Self { root, place: Some(path), only: Some(file.file_name().unwrap_or_default().into()) }
    }

    pub fn path_of(&self, relative: &str) -> Result<RoomPath, PathError> {
        // A room would read a backslash as a separator, and the file would come back under another
        // name.
        if relative.contains('\\') {
            return Err(PathError::Character('\\'));
        }
        match &self.place {
            Some(place) => RoomPath::parse(&format!("{place}/{relative}")),
            None => RoomPath::parse(relative),
        }
    }

    /// Strips the room's folder from the start of a path or a key, which must be inside that
    /// folder.
    pub fn inside<'a>(&self, path: &'a str) -> &'a str {
        let depth = self.place.as_ref().map_or(0, |place| place.as_str().split('/').count());
        path.splitn(depth + 1, '/').nth(depth).unwrap_or_default()
    }

    /// The relative path of `local`, if this mapping pairs it with the room's `key`.
    pub fn relative<'a>(&self, local: &'a Path, key: &str) -> Option<&'a Path> {
        let relative = local.strip_prefix(&self.root).ok()?;
        let is_paired = match (&self.only, relative.to_str()) {
            (Some(name), _) => relative == name && self.place.as_ref()?.key() == key,
            (None, Some(text)) if text.is_ascii() && key.is_ascii() => {
                text.eq_ignore_ascii_case(self.inside(key))
            }
            (None, text) => self.path_of(text?).ok()?.key() == key,
        };
        is_paired.then_some(relative)
    }
}

/// Like [`Path::canonicalize`], but the last names need not exist.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(error), Some((parent, name))) if error.kind() == io::ErrorKind::NotFound => {
            Ok(absolute(parent)?.join(name))
        }
        (resolved, _) => resolved,
    }
}

/// The ancestor folders of a path or a key, nearest first.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

pub fn is_hidden(relative: &Path) -> bool {
    relative.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}
