//! Copying a store while a relay may be writing to it.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use specsmith_sqlite::rusqlite::{self, Connection};
use terebyte_rooms::{BlobId, RoomId};

use super::database::{MIGRATIONS, Sql, hash};

/// Writes the rooms of `from`, as of one moment, to the new file `to`. Gives the objects that
/// they name, which no relay ever deletes.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<Vec<(RoomId, BlobId)>> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(to)?;
    let target = to.to_str().ok_or_else(|| io::Error::other("its path is not UTF-8"))?;
    using(from, |source| source.execute("VACUUM INTO ?", [target]))?;
    let objects = using(to, |copy| {
        copy.execute_batch(
            "PRAGMA secure_delete = ON;
             DELETE FROM slots;
             UPDATE rooms SET bytes = bytes - (
                 SELECT coalesce(sum(size), 0) FROM blobs WHERE room = rooms.id AND state != 'named'
             );
             DELETE FROM blobs WHERE state != 'named';",
        )?;
        let objects = "SELECT room, id FROM blobs WHERE inline IS NULL";
        Sql(copy).rows(objects, [], |row| Ok((hash(row, 0)?, hash(row, 1)?)))
    })?;
    file.sync_all()?;
    Ok(objects)
}

pub(crate) fn has_rooms(path: &Path) -> io::Result<bool> {
    let any_room = |store: &Connection| Sql(store).value::<i64>("SELECT 1 FROM rooms", []);
    Ok(path.exists() && using(path, any_room)?.is_some())
}

fn using<T>(path: &Path, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
    let connection = specsmith_sqlite::open(path, MIGRATIONS).map_err(io::Error::other)?;
    work(&connection).map_err(|error| io::Error::other(specsmith_sqlite::Error::new(path, error)))
}
