//! Copying a folder's store out, and into an empty folder.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use specsmith_daemon::Home;
use terebyte_rooms::Hash;

use crate::folder::{DATABASE, OBJECTS};
use crate::store::snapshot;
use crate::{Folder, blobs};

impl Folder {
    /// Copies every room, as of one moment, into the new folder `to`, whether or not the relay
    /// runs. With no rooms it makes nothing and gives `false`.
    pub fn back_up(&self, to: &Path) -> io::Result<bool> {
        if !snapshot::has_rooms(&self.path().join(DATABASE))? {
            return Ok(false);
        }
        if to.exists() {
            return Err(io::Error::other(format!("{} exists. Name a new folder.", to.display())));
        }
        copy_store(self.path(), to)?;
        Ok(true)
    }

    /// Fills this folder, which must hold no room, from one that [`Folder::back_up`] made.
    pub fn restore(&self, from: &Path) -> io::Result<()> {
        if !from.join(DATABASE).is_file() {
            let from = from.display();
            return Err(io::Error::other(format!("{from} has no {DATABASE}. Name a backup.")));
        }
        self.expect_no_rooms()?;
        self.stop()?;
        let _instance = self.claim()?;
        self.expect_no_rooms()?;
        for suffix in ["", "-wal", "-shm"] {
            let _ = fs::remove_file(self.path().join(format!("{DATABASE}{suffix}")));
        }
        copy_store(from, self.path())
    }

    fn expect_no_rooms(&self) -> io::Result<()> {
        if snapshot::has_rooms(&self.path().join(DATABASE))? {
            return Err(io::Error::other(format!(
                "{} already holds rooms, and was left as it is. Restore into a new TEREBYTE_HOME.",
                self.path().display()
            )));
        }
        Ok(())
    }
}

/// The database arrives last, so a folder that has one is whole.
fn copy_store(from: &Path, to: &Path) -> io::Result<()> {
    Home::new(to)?.create()?;
    let draft = tempfile::tempdir_in(to)?;
    let database = std::path::absolute(draft.path().join(DATABASE))?;
    for (room, blob) in snapshot::copy(&from.join(DATABASE), &database)? {
        let name = Path::new(OBJECTS).join(blobs::path(room, blob).as_ref());
        let source = from.join(&name);
        let bytes = fs::read(&source).ok().filter(|bytes| Hash::of(bytes) == blob);
        let bytes = bytes.ok_or_else(|| {
            let source = source.display();
            io::Error::other(format!("{source} is missing or damaged. Take it from another copy."))
        })?;
        let folder = Home::new(to.join(OBJECTS).join(room.to_string()))?;
        folder.write_secret(&blob.to_string(), &bytes)?;
    }
    if let Ok(objects) = File::open(to.join(OBJECTS)) {
        objects.sync_all()?;
    }
    fs::rename(database, to.join(DATABASE))?;
    File::open(to)?.sync_all()
}
