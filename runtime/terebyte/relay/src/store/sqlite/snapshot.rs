//! Copying a store while a relay may be writing to it.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use specsmith_sqlite::rusqlite::types::Type;
use specsmith_sqlite::rusqlite::{self, Connection, Row};
use terebyte_rooms::{BlobId, Hash, RoomId};

use super::MIGRATIONS;
use crate::Restored;

/// Writes a consistent snapshot of the rooms in `from` to the new file `to`. Returns the objects
/// that they refer to.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<Vec<(RoomId, BlobId)>> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(to)?;
    let target = to.to_str().ok_or_else(|| io::Error::other("its path is not UTF-8"))?;
    using(from, |source| source.execute("VACUUM INTO ?", [target]))?;
    let objects = using(to, |copy| {
        prune(copy)?;
        let mut objects = copy.prepare("SELECT room, id FROM blobs WHERE inline IS NULL")?;
        objects.query_map([], |row| Ok((hash(row, 0)?, hash(row, 1)?)))?.collect()
    })?;
    file.sync_all()?;
    Ok(objects)
}

/// Removes what no entry refers to, and checkpoints so that the file is complete without its
/// write-ahead log.
fn prune(copy: &Connection) -> rusqlite::Result<()> {
    copy.execute_batch(
        "PRAGMA secure_delete = ON;
             DELETE FROM slots;
             DELETE FROM entries WHERE room IN (SELECT id FROM destroyed_rooms);
             DELETE FROM blobs WHERE room IN (SELECT id FROM destroyed_rooms);
             UPDATE rooms SET bytes = bytes - (
                 SELECT coalesce(sum(size), 0) FROM blobs WHERE room = rooms.id AND state != 'named'
             );
             DELETE FROM blobs WHERE state != 'named';",
    )?;
    // Closing the connection would checkpoint too, but would not report a failure.
    copy.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
}

/// Adds to the store `into` each room of `copy` that it lacks and has not destroyed, in one
/// transaction.
pub(crate) fn merge(copy: &Path, into: &Path) -> io::Result<Restored> {
    let copy = copy.to_str().ok_or_else(|| io::Error::other("its path is not UTF-8"))?;
    using(into, |store| {
        store.execute("ATTACH ? AS copy", [copy])?;
        store.execute_batch("BEGIN IMMEDIATE")?;
        let destroyed = "DELETE FROM copy.rooms WHERE id IN (SELECT id FROM main.destroyed_rooms)";
        store.execute(destroyed, [])?;
        let add = |table: &str, room: &str| {
            let missing = format!(
                "copy.{table} WHERE {room} IN (SELECT id FROM copy.rooms)
                 AND {room} NOT IN (SELECT id FROM main.rooms)"
            );
            store.execute(&format!("INSERT INTO main.{table} SELECT * FROM {missing}"), [])
        };
        for table in ["entries", "closed_doors", "blobs"] {
            add(table, "room")?;
        }
        let added = add("rooms", "id")?;
        let all: u32 = store.query_row("SELECT count(*) FROM copy.rooms", [], |row| row.get(0))?;
        store.execute_batch("COMMIT")?;
        Ok(Restored { added, kept: all as usize - added })
    })
}

/// The rooms that the store at `path` has destroyed.
pub(crate) fn destroyed(path: &Path) -> io::Result<Vec<RoomId>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    using(path, |store| {
        store
            .prepare("SELECT id FROM destroyed_rooms")?
            .query_map([], |row| hash(row, 0))?
            .collect()
    })
}

pub(crate) fn has_rooms(path: &Path) -> io::Result<bool> {
    let any_room = |store: &Connection| store.prepare("SELECT 1 FROM rooms")?.exists([]);
    Ok(path.exists() && using(path, any_room)?)
}

fn hash(row: &Row, column: usize) -> rusqlite::Result<Hash> {
    let text: String = row.get(column)?;
    text.parse().map_err(|_| rusqlite::Error::InvalidColumnType(column, text, Type::Text))
}

pub(crate) fn open(path: &Path) -> io::Result<Connection> {
    specsmith_sqlite::open(path, MIGRATIONS).map_err(io::Error::other)
}

fn using<T>(path: &Path, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
    work(&open(path)?).map_err(|error| io::Error::other(specsmith_sqlite::Error::new(path, error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pruned_copy_leaves_closing_nothing_to_write() {
        let folder = tempfile::tempdir().unwrap();
        let [path, moved] = ["copy.db", "moved.db"].map(|name| folder.path().join(name));
        let add_slot = "INSERT INTO slots VALUES ('7', NULL, 0, x'')";
        using(&path, |copy| copy.execute(add_slot, [])).unwrap();
        using(&path, |copy| prune(copy).map(|()| std::fs::copy(&path, &moved).unwrap())).unwrap();
        assert!(!using(&moved, |moved| moved.prepare("SELECT 1 FROM slots")?.exists([])).unwrap());
    }
}
