//! Copies files out of a room, for `get` and for downloads.

use std::io::Write;
use std::path::{Path, PathBuf};

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Content, Room, RoomPath};

use super::folder::{Direction, Job, Mapping, Report, absolute};
use super::open_room::OpenRoom;
use super::{Member, Progress, files, rooms};
use crate::reading::{Reading, Source};
use crate::text;

/// A file or folder, as the member named it.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub room: &'a str,
    pub path: &'a str,
    pub version: Option<u64>,
}

/// One version of a file, not yet fetched.
pub struct Download {
    open: OpenRoom,
    path: RoomPath,
    content: Content,
}

enum Found {
    File(RoomPath, Content),
    Folder(Option<RoomPath>),
}

impl Member {
    pub fn download(&self, wanted: Wanted) -> Result<Download> {
        let open = rooms::open(self, wanted.room)?;
        match open.read(|room| find(room, wanted))? {
            Found::File(path, content) => Ok(Download { open, path, content }),
            Found::Folder(_) => Err(Error::new(format!(
                "“{}” is a folder. Name a place on this computer to write it to.",
                wanted.path
            ))),
        }
    }

    /// Writes a file or a folder at `local`. Local changes that the room does not have are never
    /// lost.
    pub fn get(
        &self,
        wanted: Wanted,
        local: &Path,
        may_overwrite: bool,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        if !may_overwrite && local.symlink_metadata().is_ok() {
            return Err(Error::new(format!(
                "{} already exists. Name a new place, or add --force to write there.",
                local.display()
            )));
        }
        let cannot = |why| Error::new(format!("Cannot write {}: {why}.", local.display()));
        let open = rooms::open(self, wanted.room)?;
        let mapping = match open.read(|room| find(room, wanted))? {
            Found::Folder(place) => Mapping::folder(absolute(local).map_err(cannot)?, place),
            Found::File(path, _) => Mapping::file(&file_at(local, &path).map_err(cannot)?, path),
        };
        Job::new(self, open, mapping, Direction::Get { version: wanted.version })?.run(progress)
    }
}

impl Download {
    pub fn size(&self) -> u64 {
        self.content.size
    }

    /// Reads the file for display. `encoding` applies if the file is text but not UTF-8.
    pub fn read(&self, encoding: Option<&str>) -> Result<Reading> {
        let source = Source { path: &self.path, content: &self.content };
        Ok(self.open.replica.reading(source, text::charset(encoding)?)?)
    }

    /// Writes each part of the file only after it has been verified.
    pub fn write_to(&self, destination: impl Write) -> Result<()> {
        self.open.download(&self.content, destination)
    }
}

fn find(room: &Room, Wanted { path, version, .. }: Wanted) -> Result<Found> {
    match files::place(path)? {
        Some(path) if room.folder(&path)?.is_none() => {
            let content = files::content_at(room, &path, version)?;
            let spelled = room.file_or_hidden(&path)?.map_or(path, |file| file.path);
            Ok(Found::File(spelled, content))
        }
        _ if version.is_some() => {
            Err(Error::invalid_arguments("A folder has no versions. Name a file in it."))
        }
        place => Ok(Found::Folder(place)),
    }
}

/// The destination for one file: `local` itself, or a file inside it if `local` is a folder. If the
/// destination is a symbolic link, it is not followed.
fn file_at(local: &Path, path: &RoomPath) -> std::io::Result<PathBuf> {
    let is_folder = local.is_dir() || local.as_os_str().as_encoded_bytes().ends_with(b"/");
    let local = std::path::absolute(local)?;
    match local.parent().zip(local.file_name()).filter(|_| !is_folder) {
        Some((folder, name)) => Ok(absolute(folder)?.join(name)),
        None => Ok(absolute(&local)?.join(path.name())),
    }
}
