//! Caches the text of file versions, so that no version is fetched or extracted twice.
//!
//! It is in the same database as the rooms' state, so it is owner-only for an agent and encrypted
//! for the member.

use terebyte_rooms::{Hash, RoomId, decode, encode};

use crate::cache::Sql;
use crate::reading::Reading;
use crate::{Replica, Result};

/// The limit for all rooms together. Beyond it, the oldest texts are evicted.
const MAX_CACHED_BYTES: i64 = 1 << 30;

/// Changes whenever cached texts are deleted, so that a read that began before the deletion does
/// not store its text afterwards.
#[derive(Clone, PartialEq)]
pub struct Generation(Option<String>);

impl Replica {
    /// What is stored under each of `ids`.
    pub(crate) fn cached_readings(
        &self,
        ids: &[Hash],
    ) -> Result<(Vec<Option<Reading>>, Generation)> {
        // Searches store and read files in the same order, so the row after a hit is usually the
        // next one wanted. That saves a seek in an index whose order is random.
        let from_first = "SELECT room, id, reading FROM texts
                          WHERE number >= (SELECT number FROM texts WHERE room = ? AND id = ?)
                          ORDER BY number";
        let (room, mut found) = (self.access.room.0, Vec::with_capacity(ids.len()));
        self.cache.read(|sql| {
            sql.with(from_first, |query| {
                while let Some(first) = ids.get(found.len()) {
                    let (mut rows, start) = (query.query((room, first.0))?, found.len());
                    while let Some(id) = ids.get(found.len())
                        && let Some(row) = rows.next()?
                        && row.get_ref(0)?.as_blob()? == room
                        && row.get_ref(1)?.as_blob()? == id.0
                    {
                        found.push(decode(row.get_ref(2)?.as_blob()?).ok());
                    }
                    if found.len() == start {
                        found.push(None);
                    }
                }
                Ok(())
            })?;
            Ok((found, generation(sql)?))
        })
    }

    /// A failure is only logged, because a full disk is no reason to refuse a read.
    pub(crate) fn cache_readings(&self, readings: &[(Hash, &Reading)], begun_in: &Generation) {
        let store = |sql: Sql| {
            if generation(sql)? != *begun_in {
                return Ok(());
            }
            let newest = sql.one::<i64>("SELECT coalesce(max(number), 0) FROM texts", [])?;
            let mut number = newest.unwrap_or(0);
            for (id, reading) in readings {
                let bytes = encode(reading);
                number += bytes.len() as i64;
                let values = (number, self.access.room.0, id.0, bytes);
                sql.run("REPLACE INTO texts VALUES (?, ?, ?, ?)", values)?;
            }
            sql.run("DELETE FROM texts WHERE number <= ?", [number - MAX_CACHED_BYTES])
        };
        if !readings.is_empty()
            && let Err(error) =
                self.cache.write_unflushed(|sql| sql.with_large_cache(|| store(sql)))
        {
            tracing::warn!("{error}");
        }
    }

    /// Deletes this room's cached texts, if it has any.
    pub(crate) fn forget_texts(&self) -> Result<()> {
        let room = self.access.room;
        let query = "SELECT 1 FROM texts WHERE room = ?";
        match self.cache.read(|sql| sql.one::<i64>(query, [room.0]))? {
            Some(_) => self.cache.write(|sql| forget(sql, room)).and_then(|()| self.cache.scrub()),
            None => Ok(()),
        }
    }
}

pub(super) fn forget(sql: Sql, room: RoomId) -> Result<()> {
    sql.run("DELETE FROM texts WHERE room = ?", [room.0])?;
    sql.run("REPLACE INTO named VALUES ('texts/generation', CAST(random() AS TEXT))", [])
}

fn generation(sql: Sql) -> Result<Generation> {
    sql.one("SELECT json FROM named WHERE name = 'texts/generation'", []).map(Generation)
}
