//! The SQLite file with what this computer has seen of its rooms. Processes may share one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use specsmith_sqlite::Key;
use specsmith_sqlite::rusqlite::config::DbConfig;
use specsmith_sqlite::rusqlite::types::FromSql;
use specsmith_sqlite::rusqlite::{self, Connection, OptionalExtension, Params};
use terebyte_rooms::{BlobId, Part};

use crate::{Error, Result};

const MIGRATIONS: &[&str] = &[
    include_str!("cache.sql"),
    include_str!("member/folder/agreed.sql"),
    include_str!("replica/resume.sql"),
    include_str!("replica/texts.sql"),
    include_str!("replica/uploads.sql"),
];
/// Long enough for dozens of processes to take turns.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const SCRUB_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_IDLE_CONNECTIONS: usize = 4;
const KEPT_STATEMENTS: usize = 32;
/// The normal size of the page cache, which is SQLite's default.
const USUAL_CACHE_KIB: i32 = 2000;
const LARGE_CACHE_KIB: i32 = 12_000;
/// The maximum total size of the cached parts, and the minimum size that one part counts as.
const KEPT_PART_BYTES: i64 = 64 << 20;
const MIN_PART_CHARGE: usize = 16 << 10;

/// Clones share their connections, and a reader never waits for a writer.
#[derive(Clone)]
pub struct Cache(Arc<Pool>);

struct Pool {
    path: PathBuf,
    key: Option<Key>,
    idle: Mutex<Vec<Connection>>,
    /// Threads queue here, because SQLite would make them sleep and poll.
    writer: Mutex<()>,
}

/// One transaction's statements.
#[derive(Clone, Copy)]
pub(crate) struct Sql<'a> {
    connection: &'a Connection,
    pool: &'a Pool,
}

impl Cache {
    /// Opens or creates the file, whose folder must exist.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, None)
    }

    /// Like [`open`](Self::open), for an encrypted file. A file that is still unencrypted is first
    /// encrypted in place, and no other process may open it meanwhile.
    pub(crate) fn open_encrypted(path: &Path, key: Key) -> Result<Self> {
        if specsmith_sqlite::is_plain(path) {
            specsmith_sqlite::encrypt_in_place(path, &key, MIGRATIONS)?;
        }
        Self::open_with(path, Some(key))
    }

    fn open_with(path: &Path, key: Option<Key>) -> Result<Self> {
        let idle = Mutex::new(vec![connect(path, key.as_ref())?]);
        Ok(Self(Arc::new(Pool { path: path.to_owned(), key, idle, writer: Mutex::default() })))
    }

    /// The value last [`set`](Self::set) under `name`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let json: Option<String> =
            self.read(|sql| sql.one("SELECT json FROM named WHERE name = ?", [name]))?;
        json.map(|json| serde_json::from_str(&json).map_err(self.bad_value(name))).transpose()
    }

    pub fn set(&self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let json = serde_json::to_string(value).map_err(self.bad_value(name))?;
        self.write(|sql| sql.run("REPLACE INTO named VALUES (?, ?)", [name, &json]))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.write(|sql| sql.run("DELETE FROM named WHERE name = ?", [name]))
    }

    pub(crate) fn parts(&self, ids: impl Iterator<Item = BlobId>) -> Result<Vec<Option<Vec<u8>>>> {
        self.read(|sql| {
            ids.map(|id| sql.one("SELECT bytes FROM parts WHERE id = ?", [id.0])).collect()
        })
    }

    /// Caches parts, and evicts the oldest. The relay has them too, so nothing is flushed.
    pub(crate) fn keep_parts(&self, parts: &[Part]) -> Result<()> {
        if parts.is_empty() {
            return Ok(());
        }
        // A row's number is the running total of the bytes that have been kept.
        let keep = "REPLACE INTO parts SELECT coalesce(max(number), 0) + ?, ?, ? FROM parts";
        self.write_unflushed(|sql| {
            for Part { id, bytes } in parts {
                sql.run(keep, (bytes.len().max(MIN_PART_CHARGE) as i64, id.0, bytes))?;
            }
            sql.run("DELETE FROM parts WHERE number <= last_insert_rowid() - ?", [KEPT_PART_BYTES])
        })
    }

    /// Empties the write-ahead log, which still holds what has just been deleted. If another
    /// process keeps reading, the log is emptied when it is next reused or closed.
    pub(crate) fn scrub(&self) -> Result<()> {
        let (_turn, connection) = (self.0.writer.lock(), self.0.take()?);
        let checkpoint = || connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        let scrubbed = connection.busy_timeout(SCRUB_TIMEOUT).and_then(|()| checkpoint());
        scrubbed.map_err(|error| self.0.failure(error))
    }

    /// Runs `work` on one snapshot. It may call the cache again.
    pub(crate) fn read<T, E: From<Error>>(
        &self,
        work: impl FnOnce(Sql<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.0.transact(self.0.take()?, "BEGIN", work)
    }

    /// Commits all of `work` to disk, or none.
    pub(crate) fn write<T>(&self, work: impl FnOnce(Sql<'_>) -> Result<T>) -> Result<T> {
        self.write_with("PRAGMA synchronous = FULL", work)
    }

    /// Like [`write`](Self::write), but a power cut may undo it.
    pub(crate) fn write_unflushed<T>(&self, work: impl FnOnce(Sql<'_>) -> Result<T>) -> Result<T> {
        self.write_with("PRAGMA synchronous = NORMAL", work)
    }

    fn write_with<T>(&self, pragma: &str, work: impl FnOnce(Sql<'_>) -> Result<T>) -> Result<T> {
        let _turn = self.0.writer.lock();
        let connection = self.0.take()?;
        connection.execute_batch(pragma).map_err(|error| self.0.failure(error))?;
        self.0.transact(connection, "BEGIN IMMEDIATE", work)
    }

    fn bad_value(&self, name: &str) -> impl FnOnce(serde_json::Error) -> Error {
        move |error| {
            let path = self.0.path.display();
            Error::Storage(format!("{name:?} in {path} is damaged: {error}. Move the file away."))
        }
    }
}

impl Pool {
    fn take(&self) -> Result<Connection> {
        let idle = self.idle.lock().pop();
        idle.map_or_else(|| connect(&self.path, self.key.as_ref()), Ok)
    }

    fn transact<T, E: From<Error>>(
        &self,
        connection: Connection,
        begin: &str,
        work: impl FnOnce(Sql<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        // rusqlite's own transactions would parse these statements each time.
        let sql = Sql { connection: &connection, pool: self };
        sql.run(begin, [])?;
        let outcome = work(sql).and_then(|value| Ok(sql.run("COMMIT", []).map(|()| value)?));
        if !connection.is_autocommit() {
            let _closing_undoes_it_too = sql.run("ROLLBACK", []);
        }
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_CONNECTIONS && connection.is_autocommit() {
            // Only the connection that will be used next keeps its page cache. Otherwise each idle
            // connection would hold 2 MiB.
            let _kept_otherwise = idle.last().map(Connection::release_memory);
            idle.push(connection);
        }
        outcome
    }

    fn failure(&self, error: rusqlite::Error) -> Error {
        specsmith_sqlite::Error::new(&self.path, error).into()
    }
}

impl Sql<'_> {
    pub fn run(self, statement: &str, values: impl Params) -> Result<()> {
        self.with(statement, |statement| statement.execute(values).map(drop))
    }

    /// Runs `work` with more of the file's pages in memory, for a transaction that changes rows all
    /// over a large table.
    pub fn with_large_cache<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let set_size = |kib: i32| {
            let set = self.connection.pragma_update(None, "cache_size", -kib);
            set.map_err(|error| self.pool.failure(error))
        };
        set_size(LARGE_CACHE_KIB)?;
        let outcome = work();
        set_size(USUAL_CACHE_KIB).and(outcome)
    }

    /// The first column of the first row.
    pub fn one<T: FromSql>(self, query: &str, values: impl Params) -> Result<Option<T>> {
        self.with(query, |query| query.query_row(values, |row| row.get(0)).optional())
    }

    pub fn with<T>(
        self,
        statement: &str,
        work: impl FnOnce(&mut rusqlite::Statement<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let prepared = self.connection.prepare_cached(statement);
        prepared.and_then(|mut prepared| work(&mut prepared)).map_err(|why| self.pool.failure(why))
    }
}

fn connect(path: &Path, key: Option<&Key>) -> Result<Connection> {
    let connection = match key {
        Some(key) => specsmith_sqlite::open_encrypted(path, key, MIGRATIONS)?,
        None => specsmith_sqlite::open(path, MIGRATIONS)?,
    };
    connection.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
    // Without this setting, SQLite compiles a query again whenever its LIMIT is bound.
    let planned = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true);
    planned
        .and_then(|_| connection.busy_timeout(BUSY_TIMEOUT))
        // Deleted rows are overwritten, since they may be erased files.
        .and_then(|()| connection.pragma_update(None, "secure_delete", true))
        .map_err(|error| specsmith_sqlite::Error::new(path, error))?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use rusqlite::ffi::{SQLITE_DBSTATUS_CACHE_USED, sqlite3_db_status};

    use super::*;

    #[expect(unsafe_code, reason = "rusqlite does not wrap this call")]
    fn bytes_of_pages(connection: &Connection) -> i32 {
        let (mut bytes, mut peak) = (0, 0);
        // SAFETY: the connection is open, and both numbers outlive the call.
        unsafe {
            let handle = connection.handle();
            sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_USED, &mut bytes, &mut peak, 0);
        }
        bytes
    }

    #[test]
    fn only_the_next_idle_connection_keeps_its_pages() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(&folder.path().join("cache.db")).unwrap();
        let names = || (0..1000).map(|number| number.to_string());
        let fill =
            |sql: Sql, name| sql.run("INSERT INTO named VALUES (?, ?)", [name, "x".repeat(900)]);
        cache.write(|sql| names().try_for_each(|name| fill(sql, name))).unwrap();
        let scan = |sql: Sql| sql.one::<i64>("SELECT sum(length(json)) FROM named", []);
        cache.read(|outer| scan(outer).and_then(|_| cache.read(scan))).unwrap();
        let held: Vec<_> = cache.0.idle.lock().iter().map(bytes_of_pages).collect();
        assert!(matches!(held[..], [older, next] if older < 100_000 && next > 900_000), "{held:?}");
    }
}
