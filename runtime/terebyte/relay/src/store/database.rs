//! The interface that the store needs from a SQL database, so that its logic is written once for
//! SQLite and PostgreSQL.

use async_trait::async_trait;
use futures_util::future::BoxFuture;
pub(super) use specsmith_sqlite::rusqlite::types::Value;

use super::{Notifier, Topic};
use crate::{Error, Result};

#[async_trait]
pub(super) trait Database: Send + Sync {
    async fn read(&self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>>;

    /// A read of a few small rows by their keys.
    async fn look_up(&self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>> {
        self.read(sql, values).await
    }

    /// Runs one transaction, which writes nothing if `work` fails. Transactions with the same
    /// `subject` run one at a time. `work` must not await anything except its session.
    async fn write<T, W>(&self, subject: Subject, durable: Durable, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&mut dyn Session) -> BoxFuture<'_, Result<T>> + Send + 'static;

    /// A transaction of one statement.
    async fn change(
        &self,
        subject: Subject,
        sql: &'static str,
        values: Vec<Value>,
    ) -> Result<Vec<Row>> {
        self.write(subject, Durable::Later, move |session| session.query(sql, values)).await
    }

    /// Returns the space of deleted rows to the file system, unless the database does so by itself.
    async fn shrink(&self) -> Result<()> {
        Ok(())
    }

    /// Wakes the polls of the other relays, if it can.
    async fn notify(&self, topic: Topic);
    fn own_notifier(&self) -> &Notifier;
}

#[async_trait]
pub(super) trait Session: Send {
    /// Parameters are `$1`, `$2` and so on, and only bytes may be null.
    async fn query(&mut self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>>;
    /// Runs a statement, and returns whether it changed any row. This is much cheaper in SQLite
    /// than `RETURNING`, which makes a temporary table each time.
    async fn changes_rows(&mut self, sql: &'static str, values: Vec<Value>) -> Result<bool>;
}

/// What a transaction locks: the hash of a room, a member, an address or the like.
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
pub(super) struct Subject(pub i32);

impl Subject {
    /// The hash is the same on every relay. If two names collide, their transactions only wait for
    /// each other.
    pub fn of(name: impl AsRef<[u8]>) -> Self {
        let mix = |sum: i32, byte: &u8| sum.wrapping_mul(31).wrapping_add(i32::from(*byte));
        Self(name.as_ref().iter().fold(0, mix))
    }
}

/// When a commit is on disk, at the latest.
#[derive(Clone, Copy)]
pub(super) enum Durable {
    Now,
    /// No later than the next `Now` commit, since they share one write-ahead log.
    Later,
}

macro_rules! values {
    ($($value:expr),*) => { vec![$($crate::store::database::Value::from($value)),*] };
}
pub(super) use values;

/// A result row. Each accessor consumes the next column.
pub(super) struct Row(std::vec::IntoIter<Value>);

impl Row {
    pub fn new(columns: Vec<Value>) -> Self {
        Self(columns.into_iter())
    }

    pub fn number(&mut self) -> Result<i64> {
        let Some(Value::Integer(number)) = self.0.next() else { return Err(damaged()) };
        Ok(number)
    }

    pub fn parsed<T: std::str::FromStr>(&mut self) -> Result<T> {
        let Some(Value::Text(text)) = self.0.next() else { return Err(damaged()) };
        text.parse().map_err(|_| damaged())
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        self.bytes_if_any()?.ok_or_else(damaged)
    }

    pub fn bytes_if_any(&mut self) -> Result<Option<Vec<u8>>> {
        match self.0.next() {
            Some(Value::Blob(bytes)) => Ok(Some(bytes)),
            Some(Value::Null) => Ok(None),
            _ => Err(damaged()),
        }
    }
}

/// Reads the first row of a result, if there is one.
pub(super) fn only<T>(mut rows: Vec<Row>, read: fn(&mut Row) -> Result<T>) -> Result<Option<T>> {
    rows.first_mut().map(read).transpose()
}

fn damaged() -> Error {
    Error::failed("a row of its database is damaged")
}
