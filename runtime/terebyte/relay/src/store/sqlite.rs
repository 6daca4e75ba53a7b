//! The database of a relay that runs alone. It has one connection for writing and one for reading,
//! so that no read waits for the disk.

pub(crate) mod snapshot;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use specsmith_sqlite::rusqlite::{self, Connection, params_from_iter};
use tokio::sync::Mutex;

use super::database::{Database, Durable, Row, Session, Subject, Value};
use super::{Notifier, Topic};
use crate::{Error, Result};

const MIGRATIONS: &[&str] =
    &[include_str!("sqlite/schema.sql"), include_str!("sqlite/destroyed.sql")];
const KEPT_STATEMENTS: usize = 48;
/// Blobs are indexed by hash, so a large import touches pages all over the index. Up to 32 MiB of
/// them stay in memory, and a checkpoint after 16 MiB copies each once for many changes.
/// Deleted rows are overwritten, since they may be erased files.
const WRITER_TUNING: &str =
    "PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 4096; PRAGMA secure_delete = ON";
/// The value of `PRAGMA auto_vacuum` that lets a file give its free pages back.
const INCREMENTAL: i64 = 2;

pub(crate) struct Sqlite {
    writer: Arc<Mutex<File>>,
    reader: Arc<Mutex<File>>,
    notifier: Notifier,
}

impl Sqlite {
    pub fn open(path: &Path) -> io::Result<Self> {
        let open = |tuning| {
            let connection = specsmith_sqlite::open(path, MIGRATIONS).map_err(io::Error::other)?;
            connection.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
            connection.execute_batch(tuning).map_err(io::Error::other)?;
            io::Result::Ok(Arc::new(Mutex::new(File { path: path.to_owned(), connection })))
        };
        let writer = open(WRITER_TUNING)?;
        // On a full disk this fails, and the file then reuses its free pages but never shrinks.
        let _tried_again_next_time = writer.try_lock().map(|file| file.allow_shrinking());
        Ok(Self { writer, reader: open("")?, notifier: Notifier::new() })
    }
}

#[async_trait]
impl Database for Sqlite {
    async fn read(&self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>> {
        using(&self.reader, move |file| file.rows(sql, values)).await
    }

    /// Runs on the calling thread, because a lookup takes less time than handing it to another one.
    async fn look_up(&self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>> {
        // The writer has the latest pages in memory, and the reader must fetch them.
        if let Ok(writer) = self.writer.try_lock() {
            return writer.rows(sql, values);
        }
        self.reader.lock().await.rows(sql, values)
    }

    /// There is only one writer, so every transaction is serialized whatever its subject.
    async fn write<T, W>(&self, _: Subject, durable: Durable, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&mut dyn Session) -> BoxFuture<'_, Result<T>> + Send + 'static,
    {
        using(&self.writer, move |file| {
            let flushes = if matches!(durable, Durable::Now) { "FULL" } else { "NORMAL" };
            let set = file.connection.pragma_update(None, "synchronous", flushes);
            set.map_err(|error| file.failure(error))?;
            file.run("BEGIN IMMEDIATE")?;
            let waited = || Err(Error::failed("a transaction waited for something else"));
            let outcome = work(file).now_or_never().unwrap_or_else(waited);
            let outcome = outcome.and_then(|value| file.run("COMMIT").map(|()| value));
            if !file.connection.is_autocommit() {
                file.run("ROLLBACK")?;
            }
            outcome
        })
        .await
    }

    async fn shrink(&self) -> Result<()> {
        using(&self.writer, |file| {
            file.run("PRAGMA incremental_vacuum")?;
            file.run("PRAGMA wal_checkpoint(TRUNCATE)")
        })
        .await
    }

    async fn notify(&self, _: Topic) {}

    fn own_notifier(&self) -> &Notifier {
        &self.notifier
    }
}

async fn using<T: Send + 'static>(
    file: &Arc<Mutex<File>>,
    work: impl FnOnce(&mut File) -> Result<T> + Send + 'static,
) -> Result<T> {
    let mut file = file.clone().lock_owned().await;
    tokio::task::spawn_blocking(move || work(&mut file)).await.map_err(Error::failed)?
}

struct File {
    path: PathBuf,
    connection: Connection,
}

impl File {
    /// Rewrites the file once, which is the only way to change this setting.
    fn allow_shrinking(&self) -> rusqlite::Result<()> {
        match self.connection.pragma_query_value(None, "auto_vacuum", |row| row.get(0))? {
            INCREMENTAL => Ok(()),
            _ => self.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM"),
        }
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.rows(sql, Vec::new()).map(drop)
    }

    fn rows(&self, sql: &str, values: Vec<Value>) -> Result<Vec<Row>> {
        // To SQLite, `$2` is a name and `?2` is the second parameter.
        let rows = self.connection.prepare_cached(&sql.replace('$', "?")).and_then(|mut query| {
            let columns = query.column_count();
            let read = |row: &rusqlite::Row| {
                (0..columns).map(|column| row.get(column)).collect::<Result<_, _>>().map(Row::new)
            };
            query.query_map(params_from_iter(values), read)?.collect()
        });
        rows.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: rusqlite::Error) -> Error {
        Error::failed(specsmith_sqlite::Error::new(&self.path, error))
    }
}

#[async_trait]
impl Session for File {
    async fn query(&mut self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>> {
        self.rows(sql, values)
    }

    async fn changes_rows(&mut self, sql: &'static str, values: Vec<Value>) -> Result<bool> {
        self.rows(sql, values).map(|_| self.connection.changes() > 0)
    }
}
