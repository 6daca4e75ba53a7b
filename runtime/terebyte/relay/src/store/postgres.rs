//! The database of relays that run side by side.

mod address;
mod listener;
mod migration;
mod tls;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use deadpool_postgres::tokio_postgres::types::{ToSql, Type};
use deadpool_postgres::tokio_postgres::{self, IsolationLevel};
use deadpool_postgres::{Client, GenericClient, Manager, Pool, PoolError, Transaction};
use futures_util::future::BoxFuture;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::address::Address;
pub(crate) use self::migration::Migration;
use super::database::{Database, Durable, Row, Session, Subject, Value, values};
use super::{Notifier, Topic};
use crate::{Error, Result};

/// The format is the number of these that have been applied.
const MIGRATIONS: &[&str] =
    &[include_str!("postgres/schema.sql"), include_str!("postgres/destroyed.sql")];
const MAX_CONNECTIONS: usize = 16;
/// The timeout for a whole call. It is short, so that a client hears of a dead database before it
/// gives up on the relay.
const TIMEOUT: Duration = Duration::from_secs(5);
/// The first half of the keys of our advisory locks: "tere".
const LOCKS: i32 = 0x7465_7265;

pub(crate) struct Postgres {
    pool: Pool,
    tls: MakeRustlsConnect,
    notifier: Arc<Notifier>,
    /// Distinguishes this relay's notifications from those of the others.
    name: String,
    listener: JoinHandle<()>,
}

impl Postgres {
    /// Makes the tables if there are none. No error repeats `url`, which may hold a password.
    pub async fn open(url: &str) -> io::Result<Self> {
        let address = Address::parse(url)?;
        let tls = address.tls.clone();
        let manager = Manager::new(address.config.clone(), tls.clone());
        let pool = Pool::builder(manager).max_size(MAX_CONNECTIONS).build();
        let pool = pool.map_err(io::Error::other)?;
        let (notifier, name) = (Arc::new(Notifier::new()), format!("{:016x}", fastrand::u64(..)));
        let listener = tokio::spawn(listener::run(address, notifier.clone(), name.clone()));
        let database = Self { pool, tls, notifier, name, listener };
        let format = database.migrate().await.map_err(|error| {
            let cause = error.into_cause();
            io::Error::other(format!("The relay cannot start: {cause}. Check --database."))
        })?;
        if format > MIGRATIONS.len() {
            return Err(io::Error::other(format!(
                "The database has format {format}, and this terebyte knows up to {}. Upgrade \
                 terebyte.",
                MIGRATIONS.len()
            )));
        }
        Ok(database)
    }

    /// Brings the tables up to date, and returns the format that they had.
    async fn migrate(&self) -> Result<usize> {
        self.using(|client| {
            Box::pin(async move {
                migrate(begin(client, Subject::of("format")).await?).await.map_err(failure)
            })
        })
        .await
    }

    async fn using<T>(
        &self,
        work: impl FnOnce(&mut Client) -> BoxFuture<'_, Result<T>>,
    ) -> Result<T> {
        let deadline = Instant::now() + TIMEOUT;
        let seconds = TIMEOUT.as_secs();
        let timed_out =
            || Error::failed(format!("its database gave no answer in {seconds} seconds"));
        let mut client =
            match timeout_at(deadline, self.pool.get()).await.map_err(|_| timed_out())? {
                Err(PoolError::Backend(error)) => return Err(failure(error)),
                client => client.map_err(Error::failed)?,
            };
        let outcome = timeout_at(deadline, work(&mut client)).await;
        outcome.unwrap_or_else(|_| {
            // Close the connection, which would otherwise block its next user too. Also cancel the
            // query, because a server that is waiting for a lock does not notice a closed
            // connection and would run out of them.
            let (query, tls) = (Client::take(client).cancel_token(), self.tls.clone());
            tokio::spawn(async move { timeout(TIMEOUT, query.cancel_query(tls)).await });
            Err(timed_out())
        })
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

#[async_trait]
impl Database for Postgres {
    async fn read(&self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>> {
        self.using(move |client| Box::pin(rows(&*client, sql, values))).await
    }

    /// Every commit is durable at once, since the database may restart while relays carry on.
    async fn write<T, W>(&self, subject: Subject, _: Durable, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&mut dyn Session) -> BoxFuture<'_, Result<T>> + Send + 'static,
    {
        self.using(move |client| {
            Box::pin(async move {
                let mut transaction = begin(client, subject).await?;
                let outcome = work(&mut transaction).await?;
                transaction.commit().await.map_err(failure)?;
                Ok(outcome)
            })
        })
        .await
    }

    /// This runs outside the change's transaction, because PostgreSQL serializes all commits that
    /// notify. If a notification is lost, a poll on another relay sees the change when it is next
    /// renewed.
    async fn notify(&self, topic: Topic) {
        let message = values![listener::message(&self.name, topic)];
        let _lost = self.read(listener::NOTIFY, message).await;
    }

    fn own_notifier(&self) -> &Notifier {
        &self.notifier
    }
}

#[async_trait]
impl Session for Transaction<'_> {
    async fn query(&mut self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>> {
        rows(&*self, sql, values).await
    }

    async fn changes_rows(&mut self, sql: &'static str, values: Vec<Value>) -> Result<bool> {
        let statement = self.prepare_cached(sql).await.map_err(failure)?;
        let values: Vec<_> = values.iter().map(parameter).collect();
        Ok(self.execute(&statement, &values).await.map_err(failure)? > 0)
    }
}

async fn migrate(transaction: Transaction<'_>) -> Result<usize, tokio_postgres::Error> {
    let create = "CREATE TABLE IF NOT EXISTS terebyte_format (version BIGINT NOT NULL)";
    transaction.batch_execute(create).await?;
    let select = "SELECT coalesce(max(version), 0) FROM terebyte_format";
    let found = transaction.query_one(select, &[]).await?.try_get::<_, i64>(0)? as usize;
    for (version, migration) in (1_i64..).zip(MIGRATIONS).skip(found) {
        transaction.batch_execute(migration).await?;
        transaction.execute("INSERT INTO terebyte_format VALUES ($1)", &[&version]).await?;
    }
    transaction.commit().await.map(|()| found)
}

/// Begins a transaction and locks `subject`. It also sets timeouts on the server, so that a frozen
/// relay cannot keep a room locked.
async fn begin(client: &mut Client, Subject(subject): Subject) -> Result<Transaction<'_>> {
    let transaction = client.build_transaction().isolation_level(IsolationLevel::ReadCommitted);
    let transaction = transaction.start().await.map_err(failure)?;
    let limit = 2 * TIMEOUT.as_millis();
    let prelude = format!(
        "SET LOCAL synchronous_commit = on;
         SET LOCAL statement_timeout = {limit};
         SET LOCAL idle_in_transaction_session_timeout = {limit};
         SELECT pg_advisory_xact_lock({LOCKS}, {subject})"
    );
    transaction.batch_execute(&prelude).await.map_err(failure)?;
    Ok(transaction)
}

async fn rows(client: &impl GenericClient, sql: &str, values: Vec<Value>) -> Result<Vec<Row>> {
    let statement = client.prepare_cached(sql).await.map_err(failure)?;
    let values: Vec<_> = values.iter().map(parameter).collect();
    let rows = client.query(&statement, &values).await.map_err(failure)?;
    rows.iter().map(columns).collect::<Result<_, _>>().map_err(failure)
}

fn parameter(value: &Value) -> &(dyn ToSql + Sync) {
    match value {
        Value::Null => &None::<&[u8]>,
        Value::Integer(number) => number,
        Value::Real(number) => number,
        Value::Text(text) => text,
        Value::Blob(bytes) => bytes,
    }
}

fn columns(row: &tokio_postgres::Row) -> Result<Row, tokio_postgres::Error> {
    let column = |(index, column): (usize, &tokio_postgres::Column)| match *column.type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(index).map(Value::from),
        Type::TEXT => row.try_get::<_, Option<String>>(index).map(Value::from),
        Type::VOID => Ok(Value::Null),
        _ => row.try_get::<_, Option<Vec<u8>>>(index).map(Value::from),
    };
    row.columns().iter().enumerate().map(column).collect::<Result<_, _>>().map(Row::new)
}

/// Leaves out the server's details, which quote rows.
fn failure(error: tokio_postgres::Error) -> Error {
    Error::failed(match (error.as_db_error(), std::error::Error::source(&error)) {
        (Some(refusal), _) => format!("its database says: {}", refusal.message()),
        (None, Some(cause)) => format!("its database is out of reach ({error}: {cause})"),
        (None, None) => format!("its database is out of reach ({error})"),
    })
}
