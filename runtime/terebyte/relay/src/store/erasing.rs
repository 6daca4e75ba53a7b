//! Deletes blobs and rooms.
//!
//! A blob is first marked as condemned, after which it cannot be read, uploaded or referred to by
//! an entry. A sweeper then leases it, deletes its object, and only then deletes its row, so a
//! crash never leaves an object without a row. In a condemned row, `touched` is when a sweeper
//! leased it, or 0 if none has.

use async_trait::async_trait;
use futures_util::FutureExt;
use terebyte_rooms::{BlobId, Destruction, RoomId, Time};

use super::database::{Database, Durable, Row, Session, Subject, only, values};
use super::statements::subject;
use crate::Result;

pub(super) const DESTRUCTION_OF: &str =
    "SELECT member, signature FROM destroyed_rooms WHERE id = $1";
/// How long a sweeper's lease lasts. It must outlast any one deletion, or else a late deletion
/// could remove a blob that has since been uploaded again.
const LEASE: Time = 10 * 60 * 1000;

pub(crate) struct Condemned {
    pub id: BlobId,
    /// False if its bytes are in its row.
    pub has_object: bool,
}

#[async_trait]
pub(crate) trait Erasing {
    /// The bytes that each of a member's rooms counts against its quota.
    async fn sizes(&self, member: Vec<u8>) -> Result<Vec<(RoomId, u64)>>;
    /// The next page, in order, of the blobs that entries refer to.
    async fn named_blobs(&self, room: RoomId, after: Option<BlobId>) -> Result<Vec<BlobId>>;
    /// Condemns a batch of the blobs that no entry refers to and nobody has touched since `before`.
    /// Returns whether there were any.
    async fn condemn_unnamed(&self, before: Time) -> Result<bool>;

    /// Destroys a room. Its entries and blobs are left for [`Erasing::clear_destroyed`].
    async fn destroy(&self, room: RoomId, member: Vec<u8>, order: Destruction) -> Result<()>;
    /// The member of a destroyed room, and their order.
    async fn destruction(&self, room: RoomId) -> Result<Option<(Vec<u8>, Destruction)>>;
    /// If the room has been destroyed, deletes a batch of its entries and condemns a batch of its
    /// blobs. Returns how many rows that was.
    async fn clear_destroyed(&self, room: RoomId) -> Result<u64>;

    /// The rooms that have anything left to delete.
    async fn rooms_to_sweep(&self) -> Result<Vec<RoomId>>;
    async fn has_condemned(&self, room: RoomId) -> Result<bool>;
    /// Leases a batch of condemned blobs that no other sweeper holds.
    async fn take_condemned(&self, room: RoomId, now: Time) -> Result<Vec<Condemned>>;
    /// Removes the rows of the `deleted` blobs and refunds their space to the room. The lease on
    /// the `kept` ones is released.
    async fn finish_sweep(
        &self,
        room: RoomId,
        deleted: Vec<BlobId>,
        kept: Vec<BlobId>,
    ) -> Result<()>;
}

#[async_trait]
impl<D: Database> Erasing for D {
    async fn sizes(&self, member: Vec<u8>) -> Result<Vec<(RoomId, u64)>> {
        let select = "SELECT id, bytes FROM rooms WHERE member = $1";
        let size = |row: &mut Row| Ok((row.parsed()?, row.number()? as u64));
        self.read(select, values![member]).await?.iter_mut().map(size).collect()
    }

    async fn named_blobs(&self, room: RoomId, after: Option<BlobId>) -> Result<Vec<BlobId>> {
        let select = "SELECT id FROM blobs WHERE room = $1 AND id > $2 AND state = 'named'
                      ORDER BY id LIMIT 16384";
        let after = after.map(|blob| blob.to_string()).unwrap_or_default();
        let mut rows = self.read(select, values![room.to_string(), after]).await?;
        rows.iter_mut().map(Row::parsed).collect()
    }

    async fn condemn_unnamed(&self, before: Time) -> Result<bool> {
        // The condition appears twice because, if an entry names a blob concurrently, PostgreSQL
        // rechecks only the outer one.
        let update = "UPDATE blobs SET state = 'condemned', touched = 0
                      WHERE state IN ('begun', 'stored') AND touched < $1 AND (room, id) IN (
                          SELECT room, id FROM blobs
                          WHERE state != 'named' AND state != 'condemned' AND touched < $1
                          LIMIT 500
                      ) RETURNING id";
        Ok(!self.change(Subject::of("collection"), update, values![before]).await?.is_empty())
    }

    async fn destroy(&self, room: RoomId, member: Vec<u8>, order: Destruction) -> Result<()> {
        self.write(subject(room), Durable::Now, move |sql| {
            async move {
                let id = room.to_string();
                let insert =
                    "INSERT INTO destroyed_rooms VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
                sql.query(insert, values![id.clone(), member, order.0]).await?;
                sql.query("DELETE FROM closed_doors WHERE room = $1", values![id.clone()]).await?;
                sql.query("DELETE FROM rooms WHERE id = $1", values![id]).await.map(drop)
            }
            .boxed()
        })
        .await
    }

    async fn destruction(&self, room: RoomId) -> Result<Option<(Vec<u8>, Destruction)>> {
        let rows = self.read(DESTRUCTION_OF, values![room.to_string()]).await?;
        only(rows, |row| Ok((row.bytes()?, Destruction(row.bytes()?))))
    }

    async fn clear_destroyed(&self, room: RoomId) -> Result<u64> {
        if self.destruction(room).await?.is_none() {
            return Ok(0);
        }
        let entries = "DELETE FROM entries WHERE room = $1 AND position IN (
                           SELECT position FROM entries WHERE room = $1 LIMIT 500
                       ) RETURNING position";
        let blobs = "UPDATE blobs SET state = 'condemned', touched = 0 WHERE room = $1 AND id IN (
                         SELECT id FROM blobs WHERE room = $1 AND state != 'condemned' LIMIT 500
                     ) RETURNING id";
        let mut cleared = 0;
        for statement in [entries, blobs] {
            cleared +=
                self.change(subject(room), statement, values![room.to_string()]).await?.len();
        }
        Ok(cleared as u64)
    }

    async fn rooms_to_sweep(&self) -> Result<Vec<RoomId>> {
        let select = "SELECT room FROM blobs WHERE state = 'condemned'
                      UNION SELECT id FROM destroyed_rooms
                      WHERE EXISTS (SELECT 1 FROM blobs WHERE room = destroyed_rooms.id)
                      OR EXISTS (SELECT 1 FROM entries WHERE room = destroyed_rooms.id)";
        self.read(select, Vec::new()).await?.iter_mut().map(Row::parsed).collect()
    }

    async fn has_condemned(&self, room: RoomId) -> Result<bool> {
        let select = "SELECT room FROM blobs WHERE room = $1 AND state = 'condemned' LIMIT 1";
        Ok(!self.read(select, values![room.to_string()]).await?.is_empty())
    }

    async fn take_condemned(&self, room: RoomId, now: Time) -> Result<Vec<Condemned>> {
        let update = "UPDATE blobs SET touched = $2 WHERE room = $1 AND id IN (
                          SELECT id FROM blobs WHERE room = $1 AND state = 'condemned'
                          AND touched < $3 LIMIT 500
                      ) RETURNING id, CAST(CASE WHEN inline IS NULL THEN 1 ELSE 0 END AS BIGINT)";
        let values = values![room.to_string(), now, now - LEASE];
        // The condemned state must be durable before the objects are deleted.
        let taken = self.write(subject(room), Durable::Now, move |sql| sql.query(update, values));
        let blob =
            |row: &mut Row| Ok(Condemned { id: row.parsed()?, has_object: row.number()? == 1 });
        taken.await?.iter_mut().map(blob).collect()
    }

    async fn finish_sweep(
        &self,
        room: RoomId,
        deleted: Vec<BlobId>,
        kept: Vec<BlobId>,
    ) -> Result<()> {
        self.write(subject(room), Durable::Later, move |sql| {
            finish_sweep(sql, room, deleted, kept).boxed()
        })
        .await?;
        self.shrink().await
    }
}

/// Condemns only blobs that an entry has referred to, so an upload in progress is never affected.
pub(super) async fn condemn(sql: &mut dyn Session, room: RoomId, blobs: Vec<BlobId>) -> Result<()> {
    let update = "UPDATE blobs SET state = 'condemned', touched = 0
                  WHERE room = $1 AND id = $2 AND state = 'named'";
    for blob in blobs {
        sql.query(update, values![room.to_string(), blob.to_string()]).await?;
    }
    Ok(())
}

async fn finish_sweep(
    sql: &mut dyn Session,
    room: RoomId,
    deleted: Vec<BlobId>,
    kept: Vec<BlobId>,
) -> Result<()> {
    let delete =
        "DELETE FROM blobs WHERE room = $1 AND id = $2 AND state = 'condemned' RETURNING size";
    let release =
        "UPDATE blobs SET touched = 0 WHERE room = $1 AND id = $2 AND state = 'condemned'";
    let mut freed = 0;
    for blob in deleted {
        let rows = sql.query(delete, values![room.to_string(), blob.to_string()]).await?;
        freed += only(rows, Row::number)?.unwrap_or(0);
    }
    for blob in kept {
        sql.query(release, values![room.to_string(), blob.to_string()]).await?;
    }
    let refund = "UPDATE rooms SET bytes = bytes - $1 WHERE id = $2";
    sql.query(refund, values![freed, room.to_string()]).await.map(drop)
}
