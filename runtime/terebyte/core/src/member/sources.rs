//! Which of this computer's files a `put` means, and their names in the room.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{LARGEST_FILE, Refusal, Room, RoomPath};
use walkdir::WalkDir;

use super::files::place;

pub struct Source {
    pub local: PathBuf,
    pub path: RoomPath,
    pub size: u64,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<Source>,
    /// Links, special files and the home.
    pub left_out: Vec<PathBuf>,
}

impl Sources {
    /// Fails unless the room can take every file.
    pub fn find(room: &Room, local: &Path, typed: Option<&str>, home: &Path) -> Result<Self> {
        let root = local.canonicalize().map_err(|why| unreadable(local, why))?;
        let name = local.file_name().or(root.file_name()).unwrap_or_default();
        let top = match typed {
            None => PathBuf::from(name),
            Some(typed) if root.is_file() && means_folder(room, typed)? => {
                Path::new(typed).join(name)
            }
            Some(typed) => PathBuf::from(typed),
        };
        let (home, mut found) = (home.canonicalize()?, Self::default());
        let mut walk = WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(|why| unreadable(local, why))?;
            let (kind, inner) = (entry.file_type(), entry.path().strip_prefix(&root)?);
            let shown: PathBuf = local.join(inner).components().collect();
            if entry.path().starts_with(&home) || !(kind.is_file() || kind.is_dir()) {
                found.left_out.push(shown);
                if kind.is_dir() {
                    walk.skip_current_dir();
                }
            } else if kind.is_file() {
                let size = entry.metadata().map_err(|why| unreadable(&shown, why))?.len();
                found.files.push(Source::new(shown, &top.join(inner), size)?);
            }
        }
        found.check_places(room).map(|()| found)
    }

    /// Like [`find`](Self::find), for files of which only a path and a size are known.
    pub fn announced(room: &Room, files: &[(String, u64)]) -> Result<Self> {
        let source = |(path, size): &(String, u64)| Source::new(path.into(), path.as_ref(), *size);
        let files = files.iter().map(source).collect::<Result<_>>()?;
        let announced = Self { files, left_out: Vec::new() };
        announced.check_places(room).map(|()| announced)
    }

    fn check_places(&self, room: &Room) -> Result<()> {
        let mut taken = HashMap::new();
        let clash = |one: &Source, other: &Source| {
            let why = format!("a room cannot tell its name from {}", other.local.display());
            Err(unfit(&one.local, why))
        };
        for source in &self.files {
            if let Some(other) = taken.insert(source.path.key(), source) {
                return clash(source, other);
            }
        }
        for source @ Source { local, path, .. } in &self.files {
            if let Some(folder) = room.folder(path)? {
                return Err(unfit(local, Refusal::IsFolder(folder.path)));
            }
            for folder in std::iter::successors(path.parent(), RoomPath::parent) {
                if let Some(other) = taken.get(&folder.key()) {
                    return clash(source, other);
                }
                if let Some(file) = room.file(&folder)? {
                    return Err(unfit(local, Refusal::InsideFile(file.path)));
                }
            }
        }
        Ok(())
    }
}

impl Source {
    fn new(local: PathBuf, path: &Path, size: u64) -> Result<Self> {
        if size > LARGEST_FILE {
            let why = format!(
                "Nothing was saved, because {} is too large: it is over {} GiB. Split it or leave \
                 it out.",
                local.display(),
                LARGEST_FILE >> 30
            );
            return Err(Error::with_code("too_large", why));
        }
        let path = path.to_str().ok_or_else(|| unfit(&local, "its name is not UTF-8"))?;
        let path = RoomPath::parse(path).map_err(|why| {
            Error::new(format!("Nothing was saved, because of {}. {why}", local.display()))
        })?;
        Ok(Self { local, path, size })
    }
}

fn means_folder(room: &Room, typed: &str) -> Result<bool> {
    let Some(path) = place(typed)? else { return Ok(true) };
    Ok(typed.ends_with('/') || room.folder(&path)?.is_some())
}

pub fn unreadable(local: &Path, why: impl Display) -> Error {
    Error::new(format!("Cannot read {}: {why}.", local.display()))
}

fn unfit(local: &Path, why: impl Display) -> Error {
    let local = local.display();
    Error::new(format!("Nothing was saved, because of {local}: {why}. Rename it or move it away."))
}
