//! The store, in SQL that SQLite and PostgreSQL both accept.

use async_trait::async_trait;
use futures_util::FutureExt;
use terebyte_rooms::{BlobId, Entry, RoomId, Time};

use super::database::{Database, Durable, Row, Subject, only, values};
use super::transactions::{self, POSITION_OF};
use super::{Location, NewBlob, NewEntry, NewRoom, NewSlot, Notifier, Operation, Store, Topic};
use crate::{Append, Result};

/// About as many of the smallest entries as fill a page.
const MAX_PAGE_ENTRIES: u64 = 2048;

#[async_trait]
impl<D: Database> Store for D {
    async fn create_room(&self, room: NewRoom, most_rooms: u64) -> Result<()> {
        self.write(Subject::of(&room.member), Durable::Now, move |session| {
            transactions::create_room(session, room, most_rooms).boxed()
        })
        .await
    }

    async fn rooms_of(&self, member: Vec<u8>) -> Result<Vec<RoomId>> {
        let select = "SELECT id FROM rooms WHERE member = $1 ORDER BY created, rowid";
        self.read(select, values![member]).await?.iter_mut().map(Row::parsed).collect()
    }

    async fn ledger(&self, room: RoomId) -> Result<Option<Vec<u8>>> {
        let select = "SELECT ledger FROM rooms WHERE id = $1";
        only(self.look_up(select, values![room.to_string()]).await?, Row::bytes)
    }

    async fn ledgers(&self, rooms: &[RoomId]) -> Result<Vec<Vec<u8>>> {
        // The two databases have no array parameter in common, so the ids are joined in one text.
        let select = "WITH RECURSIVE starts (start) AS (
                          SELECT 1 UNION ALL
                          SELECT start + 64 FROM starts WHERE start + 64 < length(CAST($1 AS TEXT))
                      )
                      SELECT ledger FROM starts
                      CROSS JOIN rooms WHERE id = substr(CAST($1 AS TEXT), start, 64)";
        let ids: String = rooms.iter().map(RoomId::to_string).collect();
        self.look_up(select, values![ids]).await?.iter_mut().map(Row::bytes).collect()
    }

    async fn was_closed(&self, room: RoomId, key: [u8; 32]) -> Result<bool> {
        let select = "SELECT room FROM closed_doors WHERE room = $1 AND key = $2";
        Ok(!self.read(select, values![room.to_string(), key.to_vec()]).await?.is_empty())
    }

    async fn entries(&self, room: RoomId, from: u64, to: u64, bytes: usize) -> Result<Vec<Entry>> {
        let range = |to: u64| values![room.to_string(), from as i64, to as i64];
        let mut to = to.min(from.saturating_add(MAX_PAGE_ENTRIES));
        if to > from.saturating_add(1) {
            let sizes = "SELECT CAST(length(header) + length(body) AS BIGINT) FROM entries
                         WHERE room = $1 AND position >= $2 AND position < $3 ORDER BY position";
            let mut total = 0;
            for (mut row, end) in self.read(sizes, range(to)).await?.into_iter().zip(from + 1..) {
                total += row.number()? as usize;
                if total > bytes {
                    to = end;
                    break;
                }
            }
        }
        let select = "SELECT header, body FROM entries
                      WHERE room = $1 AND position >= $2 AND position < $3 ORDER BY position";
        let entry = |row: &mut Row| Ok(Entry { header: row.bytes()?, body: row.bytes()? });
        self.read(select, range(to)).await?.iter_mut().map(entry).collect()
    }

    async fn position_of(&self, room: RoomId, operation: Operation) -> Result<Option<u64>> {
        let values = values![room.to_string(), operation.door as i64, operation.id];
        let found = only(self.read(POSITION_OF, values).await?, Row::number)?;
        Ok(found.map(|position| position as u64))
    }

    async fn append(&self, entry: NewEntry) -> Result<Append> {
        self.write(subject(entry.room), Durable::Now, move |session| {
            transactions::append(session, entry).boxed()
        })
        .await
    }

    async fn hold(&self, room: RoomId, until: Time) -> Result<()> {
        let update = "UPDATE rooms SET held_until = $1 WHERE id = $2";
        self.change(subject(room), update, values![until, room.to_string()]).await.map(drop)
    }

    async fn begin_blobs(
        &self,
        room: RoomId,
        blobs: Vec<NewBlob>,
        quota: u64,
    ) -> Result<Vec<BlobId>> {
        self.write(subject(room), Durable::Later, move |session| {
            transactions::begin_blobs(session, room, blobs, quota).boxed()
        })
        .await
    }

    async fn finish_blobs(&self, room: RoomId, blobs: Vec<BlobId>) -> Result<()> {
        self.write(subject(room), Durable::Later, move |session| {
            transactions::finish_blobs(session, room, blobs).boxed()
        })
        .await
    }

    async fn blob(&self, room: RoomId, blob: BlobId) -> Result<Option<Location>> {
        let select = "SELECT size, inline FROM blobs
                      WHERE room = $1 AND id = $2 AND state IN ('stored', 'named')";
        only(self.look_up(select, values![room.to_string(), blob.to_string()]).await?, |row| {
            let object = Location::Object { size: row.number()? as u64 };
            Ok(row.bytes_if_any()?.map_or(object, Location::Inline))
        })
    }

    async fn open_slot(&self, slot: NewSlot, most: u64) -> Result<()> {
        self.write(Subject::of(&slot.address), Durable::Later, move |session| {
            transactions::open_slot(session, slot, most).boxed()
        })
        .await
    }

    async fn slot(&self, name: String, now: Time) -> Result<Option<Vec<u8>>> {
        // PostgreSQL text cannot hold a NUL character, and no slot's name has one.
        if name.contains('\0') {
            return Ok(None);
        }
        let select = "SELECT state FROM slots WHERE name = $1 AND expires > $2";
        only(self.read(select, values![name, now]).await?, Row::bytes)
    }

    async fn swap_slot(
        &self,
        name: String,
        old: Vec<u8>,
        new: Vec<u8>,
        open: bool,
    ) -> Result<bool> {
        let update = "UPDATE slots
                      SET state = $1, address = CASE CAST($2 AS BIGINT) WHEN 1 THEN address END
                      WHERE name = $3 AND state = $4 RETURNING name";
        let swapped = self.change(Subject::of(&name), update, values![new, open, name, old]);
        Ok(!swapped.await?.is_empty())
    }

    async fn forget_slots(&self, now: Time) -> Result<()> {
        let delete = "DELETE FROM slots WHERE expires <= $1";
        self.change(Subject::of("collection"), delete, values![now]).await.map(drop)
    }

    async fn announce(&self, topic: Topic) {
        self.own_notifier().wake(topic);
        self.notify(topic).await;
    }

    fn notifier(&self) -> &Notifier {
        self.own_notifier()
    }
}

pub(super) fn subject(room: RoomId) -> Subject {
    Subject::of(room.to_string())
}
