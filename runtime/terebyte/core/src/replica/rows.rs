//! One replica's share of the cache.

use specsmith_sqlite::rusqlite::OptionalExtension;
use terebyte_rooms::{Hash, Page, Tables, encode};

use crate::cache::Sql;
use crate::{Access, Error, Head, Result};

/// Short, because every row repeats it.
pub(super) type ReplicaId = [u8; 16];

pub(super) struct Rows<'a> {
    pub sql: Sql<'a>,
    pub id: ReplicaId,
}

pub(super) fn id_of(access: &Access) -> ReplicaId {
    let Hash(hash) = Hash::of(&encode(&(access.room, access.door, access.member)));
    std::array::from_fn(|index| hash[index])
}

impl Rows<'_> {
    pub fn pin(&self) -> Result<Option<Head>> {
        let query =
            "SELECT position, hash FROM history WHERE replica = ? ORDER BY position DESC LIMIT 1";
        self.sql.with(query, |query| {
            let head = query.query_row([self.id], |row| {
                Ok(Head { position: row.get::<_, i64>(0)? as u64, hash: Hash(row.get(1)?) })
            });
            head.optional()
        })
    }

    pub fn hash_at(&self, position: u64) -> Result<Option<Hash>> {
        let query = "SELECT hash FROM history WHERE replica = ? AND position = ?";
        Ok(self.sql.one(query, (self.id, position as i64))?.map(Hash))
    }

    pub fn record(&self, heads: &[Head]) -> Result<()> {
        self.sql.with("INSERT INTO history VALUES (?, ?, ?)", |insert| {
            let mut rows = heads.iter().map(|head| (self.id, head.position as i64, head.hash.0));
            rows.try_for_each(|row| insert.execute(row).map(drop))
        })
    }

    /// Sets each key to its value, or removes it.
    pub fn write_all(
        &self,
        changes: &[(impl AsRef<[u8]>, Option<impl AsRef<[u8]>>)],
    ) -> terebyte_rooms::Result<()> {
        let set = self.sql.with("REPLACE INTO state VALUES (?, ?, ?)", |replace| {
            for (key, value) in changes {
                if let Some(value) = value {
                    replace.execute((self.id, key.as_ref(), value.as_ref()))?;
                }
            }
            Ok(())
        });
        let mut removed = changes.iter().filter(|(_, value)| value.is_none());
        let delete = "DELETE FROM state WHERE replica = ? AND key = ?";
        set.and_then(|()| {
            removed.try_for_each(|(key, _)| self.sql.run(delete, (self.id, key.as_ref())))
        })
        .map_err(storage)
    }

    pub fn clear(&self) -> Result<()> {
        self.sql.run("DELETE FROM history WHERE replica = ?", [self.id])?;
        self.sql.run("DELETE FROM state WHERE replica = ?", [self.id])
    }
}

impl Tables for Rows<'_> {
    fn get(&self, key: &[u8]) -> terebyte_rooms::Result<Option<Vec<u8>>> {
        let query = "SELECT value FROM state WHERE replica = ? AND key = ?";
        self.sql.one(query, (self.id, key)).map_err(storage)
    }

    fn scan(&self, start: &[u8], end: &[u8], page: Page) -> terebyte_rooms::Result<Vec<Vec<u8>>> {
        let query = if page.backwards {
            "SELECT value FROM state WHERE replica = ? AND key >= ? AND key < ?
             ORDER BY key DESC LIMIT ? OFFSET ?"
        } else {
            "SELECT value FROM state WHERE replica = ? AND key >= ? AND key < ?
             ORDER BY key LIMIT ? OFFSET ?"
        };
        let [limit, skip] = [page.limit, page.skip].map(|n| i64::try_from(n).unwrap_or(i64::MAX));
        let values = (self.id, start, end, limit, skip);
        let found =
            self.sql.with(query, |query| query.query_map(values, |row| row.get(0))?.collect());
        found.map_err(storage)
    }

    fn write(&mut self, key: &[u8], value: Option<&[u8]>) -> terebyte_rooms::Result<()> {
        self.write_all(&[(key, value)])
    }
}

fn storage(error: Error) -> terebyte_rooms::Error {
    terebyte_rooms::Error::Storage(error.to_string())
}
