//! The rows of the cache that belong to one replica.

use std::cell::RefCell;
use std::collections::BTreeMap;

use specsmith_sqlite::rusqlite::OptionalExtension;
use terebyte_rooms::{Hash, Page, Tables, encode};

use crate::cache::Sql;
use crate::{Access, Error, Head, Result};

/// A truncated hash, which saves space since every row repeats it.
pub(super) type ReplicaId = [u8; 16];

pub(super) struct Rows<'a> {
    pub sql: Sql<'a>,
    pub id: ReplicaId,
    /// For each table, which is a key's first byte, the gap that the last failed lookup found. A
    /// save of many new files asks for their keys in order, so most fall in the same gap.
    gaps: RefCell<BTreeMap<u8, Gap>>,
}

/// A range of keys that has no row.
struct Gap {
    start: Vec<u8>,
    /// The key of the next row, if there is one.
    end: Option<Vec<u8>>,
}

impl Gap {
    fn contains(&self, key: &[u8]) -> bool {
        key >= &self.start[..] && self.end.as_deref().is_none_or(|end| key < end)
    }
}

pub(super) fn id_of(access: &Access) -> ReplicaId {
    let Hash(hash) = Hash::of(&encode(&(access.room, access.door, access.member)));
    std::array::from_fn(|index| hash[index])
}

impl<'a> Rows<'a> {
    /// While this value is in use, no other may add rows in the same transaction.
    pub fn new(sql: Sql<'a>, id: ReplicaId) -> Self {
        Self { sql, id, gaps: RefCell::default() }
    }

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
        self.gaps.take();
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
        let (table, mut gaps) = (key.first().copied().unwrap_or(0), self.gaps.borrow_mut());
        if gaps.get(&table).is_some_and(|gap| gap.contains(key)) {
            return Ok(None);
        }
        let query = "SELECT CASE WHEN key = ?2 THEN value END, key FROM state
                     WHERE replica = ?1 AND key >= ?2 ORDER BY key LIMIT 1";
        let found = self.sql.with(query, |query| {
            let mut rows = query.query((self.id, key))?;
            let end = match rows.next()? {
                Some(row) => match row.get::<_, Option<Vec<u8>>>(0)? {
                    None => Some(row.get(1)?),
                    value => return Ok(value),
                },
                None => None,
            };
            gaps.insert(table, Gap { start: key.to_vec(), end });
            Ok(None)
        });
        found.map_err(storage)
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

    fn write(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) -> terebyte_rooms::Result<()> {
        self.write_all(&[(key, value)])
    }
}

fn storage(error: Error) -> terebyte_rooms::Error {
    terebyte_rooms::Error::Storage(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cache;

    #[test]
    fn lookups_agree_with_a_map_whatever_gaps_they_have_seen() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(&folder.path().join("cache.db")).unwrap();
        let (mut model, mut random) = (BTreeMap::new(), fastrand::Rng::with_seed(1));
        let check = |sql: Sql| {
            Rows::new(sql, [2; 16]).write(vec![0], Some(b"another replica's".to_vec()))?;
            let mut rows = Rows::new(sql, [1; 16]);
            for _ in 0..5000 {
                let key: Vec<_> = (0..random.usize(1..4)).map(|_| random.u8(..4)).collect();
                assert_eq!(rows.get(&key)?, Tables::get(&model, &key)?, "{key:?}");
                if random.u8(..10) == 0 {
                    let value = random.bool().then(|| vec![7; random.usize(..3)]);
                    rows.write(key.clone(), value.clone())?;
                    model.write(key, value)?;
                }
            }
            Ok(())
        };
        cache.write(check).unwrap();
    }
}
