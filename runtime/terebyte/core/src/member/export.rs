//! Files out of a room.

use std::io::Write;
use std::path::Path;

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Content, Page, Room, RoomPath};

use super::destination::Destination;
use super::open_room::OpenRoom;
use super::progress::Metered;
use super::{Member, Progress, files, rooms};
use crate::plural::count;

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
    content: Content,
}

enum Found {
    File(String, Content),
    /// Each file's path is from the folder.
    Folder(Vec<(String, Content)>),
}

impl Member {
    pub fn download(&self, wanted: Wanted) -> Result<Download> {
        let open = rooms::open(self, wanted.room)?;
        match open.read(|room| find(room, wanted))? {
            Found::File(_, content) => Ok(Download { open, content }),
            Found::Folder(_) => Err(Error::new(format!(
                "“{}” is a folder. Name a place on this computer to write it to.",
                wanted.path
            ))),
        }
    }

    /// Writes a file or a folder at `local`, and says what it did.
    pub fn get(
        &self,
        wanted: Wanted,
        local: &Path,
        may_overwrite: bool,
        report: &dyn Fn(Progress),
    ) -> Result<String> {
        let destination = Destination::new(local, may_overwrite)?;
        let open = rooms::open(self, wanted.room)?;
        let (files, is_folder) = match open.read(|room| find(room, wanted))? {
            Found::File(name, content) => (vec![(name, content)], false),
            Found::Folder(files) => (files, true),
        };
        let total = files.iter().map(|(_, content)| content.size).sum();
        let progress = &mut Progress { done: 0, total };
        for (name, content) in &files {
            let fill = |file: &mut std::fs::File| {
                open.download(content, Metered { file, progress: &mut *progress, report })
            };
            match is_folder {
                true => destination.write_inside(name, fill)?,
                false => destination.write_only(name, fill)?,
            }
        }
        let (files, bytes) = (count(files.len(), "file"), count(total, "byte"));
        Ok(format!("Wrote {files} ({bytes}) to {}.", local.display()))
    }
}

impl Download {
    pub fn size(&self) -> u64 {
        self.content.size
    }

    /// Writes only bytes that have passed their check.
    pub fn write_to(&self, destination: impl Write) -> Result<()> {
        self.open.download(&self.content, destination)
    }
}

fn find(room: &Room, Wanted { path, version, .. }: Wanted) -> Result<Found> {
    let place = files::place(path)?;
    if let Some(path) = &place
        && room.folder(path)?.is_none()
    {
        return Ok(Found::File(path.name().to_owned(), files::content_at(room, path, version)?));
    }
    if version.is_some() {
        return Err(Error::invalid_arguments("A folder has no versions. Name a file in it."));
    }
    let depth = place.as_ref().map_or(0, |folder| folder.as_str().split('/').count());
    let inside =
        |path: &RoomPath| path.as_str().split('/').skip(depth).collect::<Vec<_>>().join("/");
    let files = room.files(place.as_ref(), Page::ALL)?.into_iter();
    Ok(Found::Folder(
        files.filter_map(|file| Some((inside(&file.path), file.latest.content?))).collect(),
    ))
}
