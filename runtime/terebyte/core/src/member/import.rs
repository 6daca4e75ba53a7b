//! Copies files into a room, for `put`.

use std::io::Read;
use std::path::Path;

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Content, Room, RoomPath, Save};

use super::api::Done;
use super::folder::{Direction, Job, Mapping, Report};
use super::open_room::OpenRoom;
use super::{Member, Progress, files, rooms};
use crate::plural::count;

/// A file or folder on this computer, and where it goes.
#[derive(Clone, Copy)]
pub struct LocalFiles<'a> {
    pub room: &'a str,
    pub local: &'a Path,
    /// Its path in the room, which defaults to its own name. With a trailing slash, this is the
    /// folder that a file goes into.
    pub path: Option<&'a str>,
    pub is_dry_run: bool,
}

impl Member {
    /// Saves what has changed on disk. `force` also saves over what has changed in the room.
    pub fn put(
        &self,
        LocalFiles { room, local, path, is_dry_run }: LocalFiles,
        force: bool,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        let unreadable = |why| Error::new(format!("Cannot read {}: {why}.", local.display()));
        let root = local.canonicalize().map_err(unreadable)?;
        let open = rooms::open(self, room)?;
        let mapping = match root.is_dir() {
            true => Mapping::folder(root.clone(), folder_place(local, &root, path)?),
            false => Mapping::file(&root, open.read(|room| file_place(room, local, &root, path))?),
        };
        let mut job = Job::new(self, open, mapping, Direction::Put { force })?;
        job.is_dry_run = is_dry_run;
        let report = job.run(progress)?;
        if report.found_nothing {
            let (local, left_out) = (local.display(), report.details());
            return Err(Error::new(format!("{local} holds no file to save.{left_out}")));
        }
        Ok(report)
    }

    /// Saves everything that is read from `source` as one file.
    pub fn put_stream(&self, room: &str, path: &str, source: impl Read) -> Result<Done> {
        let (path, open) = (RoomPath::parse(path)?, rooms::open(self, room)?);
        let content = open.upload(&path, source)?;
        let message = format!("Saved “{path}” ({}).", count(content.size, "byte"));
        Ok(Done { message, change: save_over(&open, &[(path, content)])? })
    }
}

/// Saves the files as one change, over whatever versions are there.
pub fn save_over(open: &OpenRoom, batch: &[(RoomPath, Content)]) -> Result<u64> {
    let save = |room: &Room, (path, content): &(RoomPath, Content)| {
        let base = files::newest(room, path)?;
        Ok(Save { path: path.clone(), base, content: Some(content.clone()) })
    };
    open.save(|room| batch.iter().map(|file| save(room, file)).collect(), None)
}

/// The room's folder for `local`, whose absolute path is `root`.
pub fn folder_place(local: &Path, root: &Path, typed: Option<&str>) -> Result<Option<RoomPath>> {
    typed.map_or_else(|| own_name(local, root).map(Some), files::place)
}

fn file_place(room: &Room, local: &Path, root: &Path, typed: Option<&str>) -> Result<RoomPath> {
    let typed = typed.unwrap_or_default();
    match files::place(typed)? {
        Some(path) if !typed.ends_with('/') && room.folder(&path)?.is_none() => Ok(path),
        _ => Ok(RoomPath::parse(&format!("{typed}/{}", own_name(local, root)?))?),
    }
}

fn own_name(local: &Path, root: &Path) -> Result<RoomPath> {
    let unfit = |why: String| {
        let local = local.display();
        Error::new(format!("A room cannot take the name of {local}. {why} Or give one with --to."))
    };
    let name = local.file_name().or(root.file_name()).unwrap_or_default();
    let name = name.to_str().ok_or_else(|| unfit("It is not UTF-8. Rename it.".to_owned()))?;
    RoomPath::parse(name).map_err(|why| unfit(why.to_string()))
}
