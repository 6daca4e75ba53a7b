//! A SQLite file with one connection for writing and one for reading, so that no read waits for
//! the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use specsmith_sqlite::rusqlite::types::{FromSql, Type};
use specsmith_sqlite::rusqlite::{
    self, Connection, OptionalExtension, Params, Row, TransactionBehavior,
};
use terebyte_rooms::Hash;
use tokio::sync::Mutex;

use crate::{Error, Result};

pub(super) const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

pub(super) struct Database {
    path: PathBuf,
    writer: Arc<Mutex<Connection>>,
    reader: Arc<Mutex<Connection>>,
}

/// When a commit is on disk.
#[derive(Clone, Copy)]
pub(super) enum Durable {
    Now,
    /// With the next commit that is durable at once, since they share one write-ahead log.
    Later,
}

/// Ends a transaction with nothing written.
pub(super) enum Abort {
    Refused(Error),
    Failed(rusqlite::Error),
}

impl From<Error> for Abort {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<rusqlite::Error> for Abort {
    fn from(error: rusqlite::Error) -> Self {
        Self::Failed(error)
    }
}

impl Database {
    pub fn open(path: &Path) -> Result<Self, specsmith_sqlite::Error> {
        let open = || specsmith_sqlite::open(path, MIGRATIONS).map(Mutex::new).map(Arc::new);
        Ok(Self { path: path.to_owned(), writer: open()?, reader: open()? })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(Sql) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(&self.reader, |connection| Ok(work(Sql(connection))?)).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        durable: Durable,
        work: impl FnOnce(Sql) -> Result<T, Abort> + Send + 'static,
    ) -> Result<T> {
        self.run(&self.writer, move |connection| {
            connection.execute_batch(match durable {
                Durable::Now => "PRAGMA synchronous = FULL",
                Durable::Later => "PRAGMA synchronous = NORMAL",
            })?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let outcome = work(Sql(&transaction))?;
            transaction.commit()?;
            Ok(outcome)
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        connection: &Arc<Mutex<Connection>>,
        work: impl FnOnce(&mut Connection) -> Result<T, Abort> + Send + 'static,
    ) -> Result<T> {
        let mut connection = connection.clone().lock_owned().await;
        let outcome = tokio::task::spawn_blocking(move || work(&mut connection)).await;
        outcome.map_err(Error::failed)?.map_err(|abort| match abort {
            Abort::Refused(error) => error,
            Abort::Failed(error) => Error::failed(specsmith_sqlite::Error::new(&self.path, error)),
        })
    }
}

/// Runs statements, each prepared once.
#[derive(Clone, Copy)]
pub(super) struct Sql<'a>(pub &'a Connection);

impl Sql<'_> {
    /// Gives how many rows changed.
    pub fn run(self, sql: &str, values: impl Params) -> rusqlite::Result<usize> {
        self.0.prepare_cached(sql)?.execute(values)
    }

    pub fn row<T>(
        self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Option<T>> {
        self.0.prepare_cached(sql)?.query_row(values, read).optional()
    }

    pub fn value<T: FromSql>(self, sql: &str, values: impl Params) -> rusqlite::Result<Option<T>> {
        self.row(sql, values, |row| row.get(0))
    }

    pub fn rows<T>(
        self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_map(values, read)?.collect()
    }
}

pub(super) fn hash(row: &Row, column: usize) -> rusqlite::Result<Hash> {
    let text: String = row.get(column)?;
    text.parse().map_err(|_| rusqlite::Error::InvalidColumnType(column, text, Type::Text))
}
