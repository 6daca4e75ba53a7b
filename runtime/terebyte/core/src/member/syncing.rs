//! Syncs a folder with a room: once, for as long as a command runs, or whenever the app is running.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specsmith_mcp::{Error, Result};

use super::folder::{Direction, FolderWatcher, Job, Mapping, Report, SyncEvent, absolute};
use super::import::{LocalFiles, folder_place};
use super::{Member, Progress, rooms};

/// The name of the app's list in the member's database.
const SYNCED_FOLDERS: &str = "kept folders";

/// A folder that the app syncs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SyncedFolder {
    /// The room's id.
    pub room: String,
    pub local: PathBuf,
    /// The folder in the room, which is empty for its top.
    pub path: String,
}

impl Member {
    /// Syncs a folder in both directions, once.
    pub fn sync(&self, folder: LocalFiles, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report> {
        self.sync_job(folder, false)?.run(progress)
    }

    /// Syncs a folder in both directions as changes happen, until the watcher is dropped.
    pub fn start_sync_watcher(
        &self,
        folder: LocalFiles,
        on_event: impl FnMut(SyncEvent) + Send + 'static,
    ) -> Result<FolderWatcher> {
        FolderWatcher::start(self, self.sync_job(folder, true)?, on_event)
    }

    pub fn synced_folders(&self) -> Result<Vec<SyncedFolder>> {
        Ok(self.session()?.cache.get(SYNCED_FOLDERS)?.unwrap_or_default())
    }

    /// Adds a folder to the app's list. One that has been emptied is then filled from the room.
    pub fn add_synced_folder(&self, folder: LocalFiles) -> Result<SyncedFolder> {
        let mut job = self.sync_job(folder, false)?;
        let (room, mapping) = (rooms::id_of(&job.open), &job.mapping);
        let path = mapping.place.as_ref().map(ToString::to_string).unwrap_or_default();
        let new = SyncedFolder { room, local: mapping.root.clone(), path };
        let mut all = self.synced_folders()?;
        all.retain(|kept| *kept != new);
        let overlaps = |kept: &&SyncedFolder| {
            kept.local.starts_with(&new.local) || new.local.starts_with(&kept.local)
        };
        // With nested synced folders, files would leak from one room to another, or be copied
        // endlessly within one room.
        if let Some(kept) = all.iter().find(overlaps) {
            let local = kept.local.display();
            return Err(Error::new(format!("{local} is already kept in step. Stop that first.")));
        }
        job.forget_if_emptied()?;
        all.push(new.clone());
        self.session()?.cache.set(SYNCED_FOLDERS, &all)?;
        Ok(new)
    }

    pub fn remove_synced_folder(&self, folder: &SyncedFolder) -> Result<()> {
        let mut all = self.synced_folders()?;
        all.retain(|kept| kept != folder);
        Ok(self.session()?.cache.set(SYNCED_FOLDERS, &all)?)
    }

    fn sync_job(
        &self,
        LocalFiles { room, local, path, is_dry_run }: LocalFiles,
        is_watched: bool,
    ) -> Result<Job> {
        let shown = local.display();
        let root =
            absolute(local).map_err(|why| Error::new(format!("Cannot use {shown}: {why}.")))?;
        if root.exists() && !root.is_dir() {
            return Err(Error::new(format!("{shown} is not a folder. `put` saves one file.")));
        }
        let place = folder_place(local, &root, path)?;
        // Watching can start while the relay is down, unless the folder has yet to be fetched.
        let open = if is_watched && root.exists() {
            rooms::find(self, room)?
        } else {
            rooms::open(self, room)?
        };
        if !root.exists() && open.read(|room| Ok(room.file_count(place.as_ref())?))? == 0 {
            return Err(Error::new(format!(
                "There is no folder {shown}, here or in the room. Check its name, or make it first."
            )));
        }
        let mut job = Job::new(self, open, Mapping::folder(root, place), Direction::Both)?;
        job.is_dry_run = is_dry_run;
        Ok(job)
    }
}

impl SyncedFolder {
    pub fn as_local_files(&self) -> LocalFiles<'_> {
        LocalFiles {
            room: &self.room,
            local: &self.local,
            path: Some(&self.path),
            is_dry_run: false,
        }
    }
}
