//! Copies the rooms of a relay that ran alone into PostgreSQL and a bucket.
//!
//! A room's own row is written last, so the room is not served until all of it is there, and a run
//! that was cut off can be repeated.

use std::path::Path;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::{ObjectStore, ObjectStoreExt};
use specsmith_sqlite::rusqlite::{self, Connection};
use terebyte_rooms::{BlobId, Destruction, RoomId};
use tokio::task::spawn_blocking;

use super::{Postgres, begin, failure, rows};
use crate::store::database::{Database, Row, Subject, Value, only, values};
use crate::store::erasing::Erasing;
use crate::{Error, Result, backup, blobs};

/// One transaction must end within the database's time limit, over a slow connection too.
const MAX_BATCH_ROWS: usize = 500;
const MAX_BATCH_BYTES: usize = 1 << 20;
const CONCURRENT_UPLOADS: usize = 8;

/// How to read one room's rows of a table, and how to write one of them.
struct Table {
    select: &'static str,
    insert: &'static str,
}

const TABLES: [Table; 3] = [
    Table {
        select: "SELECT room, position, door, operation, header, body FROM entries WHERE room = ?",
        insert: "INSERT INTO entries (room, position, door, operation, header, body)
                 VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
    },
    Table {
        select: "SELECT room, key FROM closed_doors WHERE room = ?",
        insert: "INSERT INTO closed_doors (room, key) VALUES ($1, $2) ON CONFLICT DO NOTHING",
    },
    Table {
        select: "SELECT room, id, size, touched, inline FROM blobs
                 WHERE room = ? AND state = 'named'",
        insert: "INSERT INTO blobs (room, id, size, touched, inline, state)
                 VALUES ($1, $2, $3, $4, $5, 'named') ON CONFLICT DO NOTHING",
    },
];

/// Blobs that no entry names stay behind, so the room's size is counted again from those copied.
const ROOM: Table = Table {
    select: "SELECT id, member, created, length, ledger,
                 bytes - (SELECT coalesce(sum(size), 0) FROM blobs WHERE room = rooms.id)
             FROM rooms WHERE id = ?",
    insert: "INSERT INTO rooms (id, member, created, length, ledger, bytes)
             VALUES ($1, $2, $3, $4, $5,
                 $6 + (SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM blobs WHERE room = $1))",
};

pub(crate) struct Migration<'a> {
    pub source: &'a Connection,
    /// The folder with the source's large blobs.
    pub objects: &'a Path,
    pub database: &'a Postgres,
    pub bucket: &'a dyn ObjectStore,
}

impl Migration<'_> {
    /// Gives the number of rooms, and tells `progress` how many of them are done after each.
    pub async fn run(&self, mut progress: impl FnMut(usize, usize)) -> Result<usize> {
        let mut rooms = self.read("SELECT id FROM rooms ORDER BY created, rowid", [])?;
        let count = rooms.len();
        for (done, room) in (1..).zip(&mut rooms) {
            let room = room.parsed()?;
            if !self.is_copied(room).await? {
                self.copy_objects(room).await?;
                for table in TABLES.iter().chain([&ROOM]) {
                    self.copy_rows(table, room).await?;
                }
            }
            progress(done, count);
        }
        for mut row in self.read("SELECT id, member, signature FROM destroyed_rooms", [])? {
            self.database.destroy(row.parsed()?, row.bytes()?, Destruction(row.bytes()?)).await?;
        }
        Ok(count)
    }

    /// Whether the database has this room's last entry already, or has destroyed the room since.
    async fn is_copied(&self, room: RoomId) -> Result<bool> {
        let id = room.to_string();
        let last = "SELECT position, header FROM entries WHERE room = ?
                    ORDER BY position DESC LIMIT 1";
        let last = only(self.read(last, [&id])?, |row| Ok((row.number()?, row.bytes()?)))?;
        let (position, header) = last.ok_or_else(|| Error::failed("a room has no entries"))?;
        let select = "SELECT header FROM rooms LEFT JOIN entries ON room = id AND position = $2
                      WHERE id = $1";
        match only(self.database.read(select, values![id, position]).await?, Row::bytes_if_any)? {
            None => Ok(self.database.destruction(room).await?.is_some()),
            Some(found) if found == Some(header) => Ok(true),
            Some(_) => Err(Error::failed(format!(
                "the database has the room {room} without its latest changes; name an empty database"
            ))),
        }
    }

    async fn copy_objects(&self, room: RoomId) -> Result<()> {
        let select = "SELECT id FROM blobs WHERE room = ? AND state = 'named' AND inline IS NULL";
        let upload = async |mut row: Row| {
            let id: BlobId = row.parsed()?;
            let folder = self.objects.join(room.to_string());
            let read = spawn_blocking(move || backup::read_object(&folder, id)).await;
            let bytes = read.map_err(Error::failed)?.map_err(Error::failed)?;
            let stored = self.bucket.put(&blobs::path(room, id), bytes.into()).await;
            stored.map(drop).map_err(|error| Error::failed(blobs::cause(&error)))
        };
        let uploads = stream::iter(self.read(select, [room.to_string()])?).map(upload);
        uploads.buffer_unordered(CONCURRENT_UPLOADS).try_collect().await
    }

    async fn copy_rows(&self, table: &Table, room: RoomId) -> Result<()> {
        let mut select = self.source.prepare(table.select).map_err(Error::failed)?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for row in select.query_map([room.to_string()], columns).map_err(Error::failed)? {
            let row = row.map_err(Error::failed)?;
            let size = |value: &Value| if let Value::Blob(bytes) = value { bytes.len() } else { 0 };
            bytes += row.iter().map(size).sum::<usize>();
            batch.push(row);
            if batch.len() == MAX_BATCH_ROWS || bytes >= MAX_BATCH_BYTES {
                self.insert(table, room, std::mem::take(&mut batch)).await?;
                bytes = 0;
            }
        }
        self.insert(table, room, batch).await
    }

    /// The statements are sent without waiting for each other's answers.
    async fn insert(&self, table: &Table, room: RoomId, batch: Vec<Vec<Value>>) -> Result<()> {
        let insert = table.insert;
        let inserted = self.database.using(move |client| {
            Box::pin(async move {
                let transaction = begin(client, Subject::of(room.to_string())).await?;
                transaction.prepare_cached(insert).await.map_err(failure)?;
                try_join_all(batch.into_iter().map(|row| rows(&transaction, insert, row))).await?;
                transaction.commit().await.map_err(failure)
            })
        });
        inserted.await
    }

    fn read(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<Row>> {
        let mut select = self.source.prepare(sql).map_err(Error::failed)?;
        let found = select.query_map(parameters, |row| columns(row).map(Row::new));
        found.and_then(Iterator::collect).map_err(Error::failed)
    }
}

fn columns(row: &rusqlite::Row) -> rusqlite::Result<Vec<Value>> {
    (0..row.as_ref().column_count()).map(|column| row.get(column)).collect()
}
