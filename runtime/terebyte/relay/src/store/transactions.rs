//! The changes that take several statements. An error undoes all of them.

use std::collections::BTreeSet;

use terebyte_rooms::{BlobId, Entry, RoomId};

use super::database::{Row, Session, only, values};
use super::erasing::{DESTRUCTION_OF, condemn};
use super::{NewBlob, NewEntry, NewRoom, NewSlot, Operation};
use crate::{Append, Error, Result};

pub(super) const POSITION_OF: &str =
    "SELECT position FROM entries WHERE room = $1 AND door = $2 AND operation = $3";
const INSERT_ENTRY: &str = "INSERT INTO entries VALUES ($1, $2, $3, $4, $5, $6)";

pub(super) async fn create_room(sql: &mut dyn Session, room: NewRoom, most: u64) -> Result<()> {
    let NewRoom { id, member, first, ledger, now } = room;
    let insert = "INSERT INTO rooms (id, member, created, length, bytes, ledger)
                  VALUES ($1, $2, $3, 1, $4, $5) ON CONFLICT DO NOTHING RETURNING id";
    let row = values![id.to_string(), member.clone(), now, size(&first), ledger];
    if sql.query(insert, row).await?.is_empty() {
        return Ok(());
    }
    if !sql.query(DESTRUCTION_OF, values![id.to_string()]).await?.is_empty() {
        return Err(Error::refused("that room has been destroyed"));
    }
    let count = "SELECT count(*) FROM rooms WHERE member = $1";
    if only(sql.query(count, values![member]).await?, Row::number)?.unwrap_or(0) as u64 > most {
        return Err(Error::Quota(format!("a member may have {most} rooms")));
    }
    let row = values![id.to_string(), 0, 0, None::<Vec<u8>>, first.header, first.body];
    sql.query(INSERT_ENTRY, row).await.map(drop)
}

pub(super) async fn append(sql: &mut dyn Session, new: NewEntry) -> Result<Append> {
    let NewEntry {
        room,
        position,
        operation,
        entry,
        mut enclosed,
        blobs,
        frees,
        closes,
        ledger,
        quota,
        heeds_hold_at,
    } = new;
    let Operation { door, id } = operation;
    let earlier = sql.query(POSITION_OF, values![room.to_string(), door as i64, id.clone()]);
    if let Some(position) = only(earlier.await?, Row::number)? {
        return Ok(Append::Appended { position: position as u64 });
    }
    let swap = "UPDATE rooms SET length = length + 1, ledger = $1 WHERE id = $2 AND length = $3
                RETURNING held_until";
    let swapped = sql.query(swap, values![ledger, room.to_string(), position as i64]).await?;
    let Some(held_until) = only(swapped, Row::number)? else { return Ok(Append::Behind) };
    if heeds_hold_at.is_some_and(|now| now < held_until) {
        return Err(Error::RateLimited);
    }
    if held_until != 0 {
        let release = "UPDATE rooms SET held_until = 0 WHERE id = $1";
        sql.query(release, values![room.to_string()]).await?;
    }
    let mut bytes = size(&entry);
    let mut unnamed: BTreeSet<_> = blobs.into_iter().collect();
    // Both loops go in the order of the index, which keeps its pages in the processor's cache.
    enclosed.sort_unstable_by_key(|blob| blob.id);
    for blob in enclosed {
        let (id, size) = (blob.id, blob.size);
        if insert_blob(sql, blob, "named").await? {
            bytes += size as i64;
            unnamed.remove(&id);
        }
    }
    for blob in unnamed {
        let name = "UPDATE blobs SET state = 'named'
                    WHERE room = $1 AND id = $2 AND state IN ('stored', 'named')";
        if !sql.changes_rows(name, values![room.to_string(), blob.to_string()]).await? {
            return Err(Error::MissingBlob(blob));
        }
    }
    condemn(sql, room, frees).await?;
    for key in closes {
        let close = "INSERT INTO closed_doors VALUES ($1, $2) ON CONFLICT DO NOTHING";
        sql.query(close, values![room.to_string(), key.to_vec()]).await?;
    }
    charge(sql, room, bytes, quota).await?;
    let row = values![room.to_string(), position as i64, door as i64, id, entry.header, entry.body];
    sql.query(INSERT_ENTRY, row).await?;
    Ok(Append::Appended { position })
}

pub(super) async fn begin_blobs(
    sql: &mut dyn Session,
    room: RoomId,
    blobs: Vec<NewBlob>,
    quota: u64,
) -> Result<Vec<BlobId>> {
    let (mut needed, mut added) = (Vec::new(), 0);
    // The rows keep the order of their files, so an entry or a download that names neighbouring
    // files touches few pages.
    for blob in blobs {
        let id = blob.id;
        let (is_needed, bytes) = note_blob(sql, blob).await?;
        needed.extend(is_needed.then_some(id));
        added += bytes;
    }
    if added > 0 {
        charge(sql, room, added, quota).await?;
    }
    Ok(needed)
}

pub(super) async fn finish_blobs(
    sql: &mut dyn Session,
    room: RoomId,
    blobs: Vec<BlobId>,
) -> Result<()> {
    let finish =
        "UPDATE blobs SET state = 'stored' WHERE room = $1 AND id = $2 AND state = 'begun'";
    for blob in blobs {
        sql.query(finish, values![room.to_string(), blob.to_string()]).await?;
    }
    Ok(())
}

/// Records a blob. Returns whether its object must still be written, and how many bytes it adds to
/// its room.
async fn note_blob(sql: &mut dyn Session, blob: NewBlob) -> Result<(bool, i64)> {
    let NewBlob { room, id, size, now, .. } = blob;
    let is_needed = blob.inline.is_none();
    if insert_blob(sql, blob, if is_needed { "begun" } else { "stored" }).await? {
        return Ok((is_needed, size as i64));
    }
    let touch = "UPDATE blobs SET touched = $1 WHERE room = $2 AND id = $3 RETURNING state";
    let touched = sql.query(touch, values![now, room.to_string(), id.to_string()]).await?;
    match only(touched, Row::parsed::<String>)?.as_deref() {
        Some("condemned") | None => Err(Error::MissingBlob(id)),
        Some(state) => Ok((state == "begun", 0)),
    }
}

/// Returns whether the blob is new.
async fn insert_blob(sql: &mut dyn Session, blob: NewBlob, state: &str) -> Result<bool> {
    let NewBlob { room, id, size, inline, now } = blob;
    let insert = "INSERT INTO blobs VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
    let row = values![room.to_string(), id.to_string(), size as i64, state.to_owned(), now, inline];
    sql.changes_rows(insert, row).await
}

pub(super) async fn open_slot(sql: &mut dyn Session, slot: NewSlot, most: u64) -> Result<()> {
    let NewSlot { name, address, state, now, expires } = slot;
    let count = "SELECT count(*) FROM slots WHERE address = $1 AND expires > $2";
    let open = only(sql.query(count, values![address.clone(), now]).await?, Row::number)?;
    if open.unwrap_or(0) as u64 >= most {
        return Err(Error::TooManySlots);
    }
    let take = "INSERT INTO slots VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO UPDATE
                SET address = $2, expires = $3, state = $4
                WHERE slots.address IS NULL OR slots.expires <= $5 RETURNING name";
    let taken = sql.query(take, values![name, address, expires, state, now]).await?;
    if taken.is_empty() { Err(Error::SlotTaken) } else { Ok(()) }
}

async fn charge(sql: &mut dyn Session, room: RoomId, bytes: i64, quota: u64) -> Result<()> {
    let update = "UPDATE rooms SET bytes = bytes + $1 WHERE id = $2 RETURNING bytes";
    let used = only(sql.query(update, values![bytes, room.to_string()]).await?, Row::number)?;
    if used.ok_or(Error::NoSuchRoom)? as u64 > quota {
        return Err(Error::Quota(format!("a room may hold {quota} bytes")));
    }
    Ok(())
}

fn size(entry: &Entry) -> i64 {
    (entry.header.len() + entry.body.len()) as i64
}
