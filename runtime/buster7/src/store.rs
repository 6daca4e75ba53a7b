//! The SQLite file that holds the projects, their ports and the chat.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use specsmith_mcp::{Error, Result};
use specsmith_sqlite::rusqlite::{self, Connection, Transaction};

use crate::api::ErrorCode;

const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        path TEXT NOT NULL UNIQUE,
        pinned INTEGER NOT NULL DEFAULT 0,
        position INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sender TEXT NOT NULL,
        via TEXT NOT NULL,
        text TEXT NOT NULL,
        at TEXT NOT NULL
    ) STRICT;
",
    "
    ALTER TABLE projects ADD COLUMN setup TEXT;
    ALTER TABLE messages ADD COLUMN recipient TEXT;
    ALTER TABLE messages ADD COLUMN reply_to INTEGER;
    CREATE TABLE ports (port INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE) STRICT;
",
];

/// Opens on first use, so that terminals work even when the file cannot be read. Its calls block.
pub struct Store {
    path: PathBuf,
    connection: Mutex<Option<Connection>>,
}

impl Store {
    pub fn new(home: &Path) -> Self {
        Self { path: home.join("buster7.db"), connection: Mutex::default() }
    }

    /// Gives what `work` gives, once its changes are on disk.
    pub fn transact<T>(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = self.connection.lock();
        let connection = match &mut *slot {
            Some(connection) => connection,
            None => slot.insert(specsmith_sqlite::open(&self.path, MIGRATIONS).map_err(failure)?),
        };
        let committed = connection.transaction().and_then(|transaction| {
            let value = work(&transaction)?;
            transaction.commit().map(|()| value)
        });
        committed.map_err(|error| {
            // The user may replace the file before the next call.
            *slot = None;
            failure(specsmith_sqlite::Error::new(&self.path, error))
        })
    }

    /// How many projects and how many messages there are.
    pub fn counts(&self) -> Result<(u64, u64)> {
        let query = "SELECT (SELECT count(*) FROM projects), (SELECT count(*) FROM messages)";
        let (projects, messages): (i64, i64) =
            self.transact(|db| db.query_row(query, [], |row| row.try_into()))?;
        Ok((projects as u64, messages as u64))
    }
}

fn failure(error: specsmith_sqlite::Error) -> Error {
    ErrorCode::StorageFailed.error(error.to_string())
}
