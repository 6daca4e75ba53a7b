//! Copying a folder's store out, and adding such a copy's rooms to a folder.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use specsmith_daemon::Home;
use terebyte_rooms::Hash;

use crate::folder::{DATABASE, OBJECTS};
use crate::store::snapshot;
use crate::{Folder, blobs};

/// How many of a backup's rooms were added, and how many the folder had already.
#[derive(Debug, Default, PartialEq)]
pub struct Restored {
    pub added: usize,
    pub kept: usize,
}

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
        copy_store(self.path(), to, |database| fs::rename(database, to.join(DATABASE)))?;
        Ok(true)
    }

    /// Adds the rooms of a folder that [`Folder::back_up`] made, whether or not the relay runs. A
    /// room that is here already stays as it is, and one that was destroyed here stays destroyed.
    pub fn restore(&self, from: &Path) -> io::Result<Restored> {
        if !from.join(DATABASE).is_file() {
            let from = from.display();
            return Err(io::Error::other(format!("{from} has no {DATABASE}. Name a backup.")));
        }
        copy_store(from, self.path(), |copy| snapshot::merge(copy, &self.path().join(DATABASE)))
    }
}

/// Copies the objects, and only then gives `install` a copy of the database that names them.
fn copy_store<T>(
    from: &Path,
    to: &Path,
    install: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    Home::new(to)?.create()?;
    let draft = tempfile::tempdir_in(to)?;
    let database = std::path::absolute(draft.path().join(DATABASE))?;
    let destroyed = snapshot::destroyed(&to.join(DATABASE))?;
    let objects = snapshot::copy(&from.join(DATABASE), &database)?;
    for (room, blob) in objects.into_iter().filter(|(room, _)| !destroyed.contains(room)) {
        let name = Path::new(OBJECTS).join(blobs::path(room, blob).as_ref());
        let source = from.join(&name);
        let bytes = fs::read(&source).ok().filter(|bytes| Hash::of(bytes) == blob);
        let bytes = bytes.ok_or_else(|| {
            let source = source.display();
            io::Error::other(format!("{source} is missing or damaged. If it was being erased, try again. If not, take it \
                 from another copy."))
        })?;
        let folder = Home::new(to.join(OBJECTS).join(room.to_string()))?;
        folder.write_secret(&blob.to_string(), &bytes)?;
    }
    if let Ok(objects) = File::open(to.join(OBJECTS)) {
        objects.sync_all()?;
    }
    let installed = install(&database)?;
    File::open(to)?.sync_all().map(|()| installed)
}
