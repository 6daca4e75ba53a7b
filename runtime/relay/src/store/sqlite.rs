//! The store of a relay that runs alone.

mod database;
pub(crate) mod snapshot;

use std::io;
use std::path::Path;

use async_trait::async_trait;
use specsmith_sqlite::rusqlite::{self, params};
use terebyte_rooms::{BlobId, Entry, RoomId, Time};

use self::database::{Abort, Database, Durable, Sql, hash};
use super::{Bell, NewBlob, NewEntry, NewRoom, NewSlot, Operation, Place, Store, Topic};
use crate::{Append, Error, Result};

pub(crate) struct Sqlite {
    database: Database,
    bell: Bell,
}

impl Sqlite {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { database: Database::open(path).map_err(io::Error::other)?, bell: Bell::new() })
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn create_room(&self, room: NewRoom, most_rooms: u64) -> Result<()> {
        let create = move |sql: Sql| {
            let NewRoom { id, member, first, ledger, now } = room;
            let id = id.to_string();
            let insert = "INSERT OR IGNORE INTO rooms (id, member, created, length, bytes, ledger)
                          VALUES (?, ?, ?, 1, ?, ?)";
            if sql.run(insert, params![id, member, now, size(&first) as i64, ledger])? == 0 {
                return Ok(());
            }
            let count =
                sql.value::<i64>("SELECT count(*) FROM rooms WHERE member = ?", [member])?;
            if count.unwrap_or(0) as u64 > most_rooms {
                return Err(Error::Quota(format!("a member may have {most_rooms} rooms")).into());
            }
            let insert = "INSERT INTO entries VALUES (?, 0, 0, NULL, ?, ?)";
            sql.run(insert, params![id, first.header, first.body])?;
            Ok(())
        };
        self.database.write(Durable::Now, create).await
    }

    async fn rooms_of(&self, member: Vec<u8>) -> Result<Vec<RoomId>> {
        let select = "SELECT id FROM rooms WHERE member = ? ORDER BY created, rowid";
        self.database.read(move |sql| sql.rows(select, [member], |row| hash(row, 0))).await
    }

    async fn ledger(&self, room: RoomId) -> Result<Option<Vec<u8>>> {
        let select = "SELECT ledger FROM rooms WHERE id = ?";
        self.database.read(move |sql| sql.value(select, [room.to_string()])).await
    }

    async fn was_closed(&self, room: RoomId, key: [u8; 32]) -> Result<bool> {
        let select = "SELECT 1 FROM closed_doors WHERE room = ? AND key = ?";
        let read = move |sql: Sql| sql.value::<i64>(select, params![room.to_string(), key]);
        Ok(self.database.read(read).await?.is_some())
    }

    async fn entries(&self, room: RoomId, from: u64, to: u64, bytes: usize) -> Result<Vec<Entry>> {
        let read = move |sql: Sql| {
            let mut select = sql.0.prepare_cached(
                "SELECT header, body FROM entries
                 WHERE room = ? AND position >= ? AND position < ? ORDER BY position",
            )?;
            let mut rows = select.query(params![room.to_string(), from as i64, to as i64])?;
            let (mut entries, mut taken) = (Vec::new(), 0);
            while taken <= bytes
                && let Some(row) = rows.next()?
            {
                let entry = Entry { header: row.get(0)?, body: row.get(1)? };
                taken += size(&entry);
                entries.push(entry);
            }
            Ok(entries)
        };
        self.database.read(read).await
    }

    async fn position_of(&self, room: RoomId, operation: Operation) -> Result<Option<u64>> {
        self.database.read(move |sql| position_of(sql, &room.to_string(), &operation)).await
    }

    async fn append(&self, entry: NewEntry) -> Result<Append> {
        self.database.write(Durable::Now, move |sql| append(sql, entry)).await
    }

    async fn hold(&self, room: RoomId, until: Time) -> Result<()> {
        let update = "UPDATE rooms SET held_until = ? WHERE id = ?";
        let hold = move |sql: Sql| Ok(sql.run(update, params![until, room.to_string()])?);
        self.database.write(Durable::Later, hold).await.map(drop)
    }

    async fn begin_blob(&self, blob: NewBlob, quota: u64) -> Result<bool> {
        self.database.write(Durable::Later, move |sql| begin_blob(sql, blob, quota)).await
    }

    async fn finish_blob(&self, room: RoomId, blob: BlobId) -> Result<()> {
        let update =
            "UPDATE blobs SET state = 'stored' WHERE room = ? AND id = ? AND state = 'begun'";
        let finish = move |sql: Sql| Ok(sql.run(update, [room.to_string(), blob.to_string()])?);
        self.database.write(Durable::Later, finish).await.map(drop)
    }

    async fn blob(&self, room: RoomId, blob: BlobId) -> Result<Option<Place>> {
        let select =
            "SELECT inline FROM blobs WHERE room = ? AND id = ? AND state IN ('stored', 'named')";
        let read = move |sql: Sql| sql.value(select, [room.to_string(), blob.to_string()]);
        let found: Option<Option<Vec<u8>>> = self.database.read(read).await?;
        Ok(found.map(|inline| inline.map_or(Place::Object, Place::Inline)))
    }

    async fn condemn_blobs(&self, before: Time, now: Time) -> Result<Vec<(RoomId, BlobId)>> {
        let update = "UPDATE blobs SET state = 'condemned', touched = ? WHERE rowid IN (
                          SELECT rowid FROM blobs WHERE state != 'named' AND touched < ? LIMIT 500
                      ) RETURNING room, id";
        let condemn = move |sql: Sql| {
            Ok(sql.rows(update, [now, before], |row| Ok((hash(row, 0)?, hash(row, 1)?)))?)
        };
        self.database.write(Durable::Now, condemn).await
    }

    async fn forget_blob(&self, room: RoomId, blob: BlobId) -> Result<()> {
        let forget = move |sql: Sql| {
            let room = room.to_string();
            let delete = "DELETE FROM blobs WHERE room = ? AND id = ? AND state = 'condemned'
                          RETURNING size";
            let freed: i64 = sql.value(delete, [&room, &blob.to_string()])?.unwrap_or(0);
            charge(sql, &room, -freed, u64::MAX)
        };
        self.database.write(Durable::Later, forget).await
    }

    async fn open_slot(&self, slot: NewSlot, most: u64) -> Result<()> {
        let open = move |sql: Sql| {
            let NewSlot { name, address, state, now, expires } = slot;
            let count = "SELECT count(*) FROM slots WHERE address = ? AND expires > ?";
            if sql.value::<i64>(count, params![address, now])?.unwrap_or(0) as u64 >= most {
                return Err(Error::TooManySlots.into());
            }
            let take = "INSERT INTO slots VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
                        SET address = ?2, expires = ?3, state = ?4
                        WHERE address IS NULL OR expires <= ?5";
            match sql.run(take, params![name, address, expires, state, now])? {
                0 => Err(Error::SlotTaken.into()),
                _ => Ok(()),
            }
        };
        self.database.write(Durable::Later, open).await
    }

    async fn slot(&self, name: String, now: Time) -> Result<Option<Vec<u8>>> {
        let select = "SELECT state FROM slots WHERE name = ? AND expires > ?";
        self.database.read(move |sql| sql.value(select, params![name, now])).await
    }

    async fn swap_slot(
        &self,
        name: String,
        old: Vec<u8>,
        new: Vec<u8>,
        open: bool,
    ) -> Result<bool> {
        let update = "UPDATE slots SET state = ?, address = CASE WHEN ? THEN address END
                      WHERE name = ? AND state = ?";
        let swap = move |sql: Sql| Ok(sql.run(update, params![new, open, name, old])? == 1);
        self.database.write(Durable::Later, swap).await
    }

    async fn forget_slots(&self, now: Time) -> Result<()> {
        let forget = move |sql: Sql| Ok(sql.run("DELETE FROM slots WHERE expires <= ?", [now])?);
        self.database.write(Durable::Later, forget).await.map(drop)
    }

    async fn announce(&self, topic: Topic) {
        self.bell.ring(topic);
    }

    fn bell(&self) -> &Bell {
        &self.bell
    }
}

fn append(sql: Sql, new: NewEntry) -> Result<Append, Abort> {
    let NewEntry { room, position, operation, entry, blobs, closes, ledger, quota, heeds_hold_at } =
        new;
    let room = room.to_string();
    if let Some(position) = position_of(sql, &room, &operation)? {
        return Ok(Append::Appended { position });
    }
    let swap = "UPDATE rooms SET length = length + 1, ledger = ? WHERE id = ? AND length = ?
                RETURNING held_until";
    let Some(held_until) = sql.value::<Time>(swap, params![ledger, room, position as i64])? else {
        return Ok(Append::Behind);
    };
    if heeds_hold_at.is_some_and(|now| now < held_until) {
        return Err(Error::RateLimited.into());
    }
    if held_until != 0 {
        sql.run("UPDATE rooms SET held_until = 0 WHERE id = ?", [&room])?;
    }
    for blob in blobs {
        let name = "UPDATE blobs SET state = 'named'
                    WHERE room = ? AND id = ? AND state IN ('stored', 'named')";
        if sql.run(name, [&room, &blob.to_string()])? == 0 {
            return Err(Error::MissingBlob(blob).into());
        }
    }
    for key in closes {
        sql.run("INSERT OR IGNORE INTO closed_doors VALUES (?, ?)", params![room, key])?;
    }
    charge(sql, &room, size(&entry) as i64, quota)?;
    let (door, id) = (operation.door as i64, operation.id);
    sql.run(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)",
        params![room, position as i64, door, id, entry.header, entry.body],
    )?;
    Ok(Append::Appended { position })
}

fn begin_blob(sql: Sql, blob: NewBlob, quota: u64) -> Result<bool, Abort> {
    let NewBlob { room, id, size, inline, now } = blob;
    let (room, name) = (room.to_string(), id.to_string());
    let touch = "UPDATE blobs SET touched = ? WHERE room = ? AND id = ? RETURNING state";
    match sql.value::<String>(touch, params![now, room, name])?.as_deref() {
        Some("condemned") => Err(Error::MissingBlob(id).into()),
        Some(state) => Ok(state == "begun"),
        None => {
            charge(sql, &room, size as i64, quota)?;
            let state = if inline.is_some() { "stored" } else { "begun" };
            let insert = "INSERT INTO blobs VALUES (?, ?, ?, ?, ?, ?)";
            sql.run(insert, params![room, name, size as i64, state, now, inline])?;
            Ok(inline.is_none())
        }
    }
}

fn position_of(sql: Sql, room: &str, operation: &Operation) -> rusqlite::Result<Option<u64>> {
    let select = "SELECT position FROM entries WHERE room = ? AND door = ? AND operation = ?";
    let found = sql.value::<i64>(select, params![room, operation.door as i64, operation.id])?;
    Ok(found.map(|position| position as u64))
}

fn charge(sql: Sql, room: &str, bytes: i64, quota: u64) -> Result<(), Abort> {
    let update = "UPDATE rooms SET bytes = bytes + ? WHERE id = ? RETURNING bytes";
    let used: i64 = sql.value(update, params![bytes, room])?.ok_or(Error::NoSuchRoom)?;
    if used as u64 > quota {
        return Err(Error::Quota(format!("a room may hold {quota} bytes")).into());
    }
    Ok(())
}

fn size(entry: &Entry) -> usize {
    entry.header.len() + entry.body.len()
}
