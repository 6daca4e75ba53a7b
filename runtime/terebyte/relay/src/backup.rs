//! Backs up the store of a relay's folder, and restores the rooms of such a backup.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use specsmith_daemon::Home;
use terebyte_rooms::{BlobId, Hash};

use crate::Folder;
use crate::blobs::files;
use crate::folder::{DATABASE, OBJECTS};
use crate::store::snapshot;

const OBJECTS_PER_FLUSH: usize = 16;

/// How many of a backup's rooms were added, and how many the folder had already.
#[derive(Debug, Default, PartialEq)]
pub struct Restored {
    pub added: usize,
    pub kept: usize,
}

impl Folder {
    /// Copies a consistent snapshot of every room into the new folder `to`, whether or not the
    /// relay is running. If there are no rooms, it creates nothing and returns `false`.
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

/// Copies the objects first, and only then passes `install` a copy of the database that refers to
/// them.
fn copy_store<T>(
    from: &Path,
    to: &Path,
    install: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    Home::new(to)?.create()?;
    let draft = tempfile::tempdir_in(to)?;
    let database = std::path::absolute(draft.path().join(DATABASE))?;
    let destroyed = snapshot::destroyed(&to.join(DATABASE))?;
    let mut objects = snapshot::copy(&from.join(DATABASE), &database)?;
    objects.retain(|(room, _)| !destroyed.contains(room));
    objects.sort_unstable();
    for of_room in objects.chunk_by(|one, next| one.0 == next.0) {
        let name = Path::new(OBJECTS).join(of_room[0].0.to_string());
        let (source, target) = (from.join(&name), to.join(&name));
        Home::new(&target)?.create()?;
        for group in of_room.chunks(OBJECTS_PER_FLUSH) {
            let read = group.iter().map(|(_, blob)| Ok((*blob, read_object(&source, *blob)?)));
            files::write_all(&target, &read.collect::<io::Result<Vec<_>>>()?)?;
        }
    }
    if let Ok(objects) = File::open(to.join(OBJECTS)) {
        objects.sync_all()?;
    }
    let installed = install(&database)?;
    File::open(to)?.sync_all().map(|()| installed)
}

/// Reads a blob from the folder of its room, and checks it against its name.
pub(crate) fn read_object(folder: &Path, blob: BlobId) -> io::Result<Vec<u8>> {
    let path = folder.join(blob.to_string());
    fs::read(&path).ok().filter(|bytes| Hash::of(bytes) == blob).ok_or_else(|| {
        io::Error::other(format!(
            "{} is missing or damaged. If it was being erased, try again. If not, take it from \
             another copy.",
            path.display()
        ))
    })
}
