//! The SQLite file that holds the queues, timers, beads and agents. All of initech's SQL is here.

mod agents;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use specsmith_mcp::Result;
use specsmith_sqlite::rusqlite::{self, Connection, params};
use tokio::sync::watch;
use tokio::task::spawn_blocking;

pub use self::agents::StoredAgent;
use crate::log::Log;

/// How many undelivered messages an agent's status lists. Older ones are dropped.
pub const MAX_FAILURES: usize = 5;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        agent TEXT NOT NULL,
        enter INTEGER NOT NULL,
        sending INTEGER NOT NULL,
        text TEXT NOT NULL
    ) STRICT;
    CREATE TABLE timers (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        agent TEXT NOT NULL,
        due_ms INTEGER NOT NULL,
        text TEXT NOT NULL
    ) STRICT;
    CREATE TABLE beads (agent TEXT PRIMARY KEY, bead TEXT NOT NULL) STRICT;
", "
    CREATE TABLE agents (
        name TEXT PRIMARY KEY,
        added_as TEXT,
        stopped INTEGER NOT NULL DEFAULT 0,
        removed INTEGER NOT NULL DEFAULT 0,
        conversation TEXT,
        conversation_scope TEXT
    ) STRICT;
    CREATE TABLE failures (id INTEGER PRIMARY KEY, agent TEXT NOT NULL, report TEXT NOT NULL) STRICT;
"];

const SUMMARIES: &str = "
    SELECT agent, sum(queued), max(sending), sum(timer), max(bead) FROM (
        SELECT agent, NOT sending AS queued, iif(sending, id, NULL) AS sending, 0 AS timer,
            NULL AS bead FROM messages
        UNION ALL SELECT agent, 0, NULL, 1, NULL FROM timers
        UNION ALL SELECT agent, 0, NULL, 0, bead FROM beads
    ) GROUP BY agent";

/// What the file holds for one agent.
#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    /// The number of waiting messages, not counting one that is being sent.
    pub queued: u64,
    /// The id of the message that is being sent.
    pub sending: Option<i64>,
    pub timers: u64,
    pub bead: Option<String>,
}

pub struct Message {
    pub id: i64,
    pub enter: bool,
    pub text: String,
}

pub struct StoredTimer {
    pub id: i64,
    pub agent: String,
    pub due: Timestamp,
    pub text: String,
}

pub struct Store {
    log: Log,
    path: PathBuf,
    connection: Mutex<Connection>,
    /// A cache that is updated at each commit, so that drawing a frame never waits for the disk.
    summaries: watch::Sender<BTreeMap<String, Summary>>,
}

impl Store {
    pub async fn open(path: PathBuf, log: Log) -> Result<Arc<Self>> {
        spawn_blocking(move || {
            let connection = specsmith_sqlite::open(&path, MIGRATIONS)?.into();
            Ok(Arc::new(Self { log, path, connection, summaries: watch::Sender::default() }))
        })
        .await?
    }

    /// Queues a message, or records it as being sent. Gives its id.
    pub async fn add_message(
        self: &Arc<Self>,
        agent: &str,
        text: &str,
        enter: bool,
        is_being_sent: bool,
    ) -> Result<i64> {
        let (agent, text) = (agent.to_owned(), text.to_owned());
        self.transact(move |db| {
            let insert = "INSERT INTO messages (agent, enter, sending, text) VALUES (?, ?, ?, ?)";
            db.execute(insert, params![agent, enter, is_being_sent, text])?;
            Ok(db.last_insert_rowid())
        })
        .await
    }

    /// Records an agent's oldest queued message as being sent, and gives it.
    pub async fn claim_message(self: &Arc<Self>, agent: &str) -> Result<Message> {
        let claim = "UPDATE messages SET sending = 1
            WHERE id = (SELECT min(id) FROM messages WHERE agent = ? AND NOT sending)
            RETURNING id, enter, text";
        let agent = agent.to_owned();
        let (id, enter, text) =
            self.transact(move |db| db.query_row(claim, [agent], |row| row.try_into())).await?;
        Ok(Message { id, enter, text })
    }

    /// Returns a message to its place in the queue, when none of it was written.
    pub async fn release_message(self: &Arc<Self>, id: i64) -> Result<()> {
        let release = "UPDATE messages SET sending = 0 WHERE id = ?";
        self.transact(move |db| db.execute(release, [id]).map(drop)).await
    }

    pub async fn delete_message(self: &Arc<Self>, id: i64) -> Result<()> {
        self.transact(move |db| db.execute("DELETE FROM messages WHERE id = ?", [id]).map(drop))
            .await
    }

    /// The messages that were being sent when initech ended, with their agents, oldest first.
    pub async fn interrupted_messages(self: &Arc<Self>) -> Result<Vec<(String, Message)>> {
        self.transact(|db| {
            let mut query = db
                .prepare("SELECT agent, id, enter, text FROM messages WHERE sending ORDER BY id")?;
            let rows = query.query_map([], |row| {
                let (agent, id, enter, text) = row.try_into()?;
                Ok((agent, Message { id, enter, text }))
            });
            rows?.collect()
        })
        .await
    }

    /// Replaces a message with the report of its failure, so that no crash loses both.
    pub async fn fail_message(
        self: &Arc<Self>,
        id: i64,
        agent: &str,
        report: String,
    ) -> Result<()> {
        let agent = agent.to_owned();
        self.transact(move |db| {
            db.execute("DELETE FROM messages WHERE id = ?", [id])?;
            db.execute("INSERT INTO failures (agent, report) VALUES (?, ?)", [&agent, &report])?;
            let trim = "DELETE FROM failures WHERE id IN
                (SELECT id FROM failures WHERE agent = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
            db.execute(trim, params![agent, MAX_FAILURES as i64]).map(drop)
        })
        .await
    }

    /// The agent and the report of each failure, oldest first.
    pub async fn failures(self: &Arc<Self>) -> Result<Vec<(String, String)>> {
        let select = "SELECT agent, report FROM failures ORDER BY id";
        self.transact(|db| db.prepare(select)?.query_map([], |row| row.try_into())?.collect()).await
    }

    /// Returns the timer's id.
    pub async fn add_timer(
        self: &Arc<Self>,
        agent: &str,
        text: String,
        due: Timestamp,
    ) -> Result<i64> {
        let agent = agent.to_owned();
        self.transact(move |db| {
            let insert = "INSERT INTO timers (agent, due_ms, text) VALUES (?, ?, ?)";
            db.execute(insert, params![agent, due.as_millisecond(), text])?;
            Ok(db.last_insert_rowid())
        })
        .await
    }

    /// Returns whether there was such a timer.
    pub async fn delete_timer(self: &Arc<Self>, id: i64) -> Result<bool> {
        self.transact(move |db| Ok(db.execute("DELETE FROM timers WHERE id = ?", [id])? > 0)).await
    }

    /// Soonest first.
    pub async fn timers(self: &Arc<Self>) -> Result<Vec<StoredTimer>> {
        self.transact(|db| {
            let mut query =
                db.prepare("SELECT id, agent, due_ms, text FROM timers ORDER BY due_ms, id")?;
            let rows = query.query_map([], |row| {
                let (id, agent, due, text) = row.try_into()?;
                let due = Timestamp::from_millisecond(due).unwrap_or_default();
                Ok(StoredTimer { id, agent, due, text })
            });
            rows?.collect()
        })
        .await
    }

    /// Turns the timers that are due into queued messages. Gives the id and agent of each, and the
    /// time of the next timer in milliseconds.
    pub async fn queue_due_timers(self: &Arc<Self>) -> Result<(Vec<(i64, String)>, Option<i64>)> {
        self.transact(|db| {
            let now = Timestamp::now().as_millisecond();
            db.execute(
                "INSERT INTO messages (agent, enter, sending, text)
                 SELECT agent, 1, 0, text FROM timers WHERE due_ms <= ? ORDER BY due_ms, id",
                [now],
            )?;
            let mut delete =
                db.prepare("DELETE FROM timers WHERE due_ms <= ? RETURNING id, agent")?;
            let fired = delete.query_map([now], |row| row.try_into())?.collect::<Result<_, _>>()?;
            Ok((fired, db.query_row("SELECT min(due_ms) FROM timers", [], |row| row.get(0))?))
        })
        .await
    }

    pub async fn set_bead(self: &Arc<Self>, agent: &str, bead: Option<String>) -> Result<()> {
        let agent = agent.to_owned();
        let saved = self.transact(move |db| match bead {
            Some(bead) => db.execute("REPLACE INTO beads VALUES (?, ?)", [agent, bead]),
            None => db.execute("DELETE FROM beads WHERE agent = ?", [agent]),
        });
        saved.await.map(drop)
    }

    /// Runs `work` in a transaction. Returns once the changes are on disk and watchers have been
    /// notified.
    async fn transact<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        let outcome = spawn_blocking(move || {
            let mut connection = store.connection.lock();
            let transaction = connection.transaction()?;
            let value = work(&transaction)?;
            let summaries = read_summaries(&transaction)?;
            transaction.commit()?;
            if store.summaries.send_replace(summaries.clone()) != summaries {
                store.log.notify_watchers();
            }
            Ok(value)
        });
        Ok(outcome.await?.map_err(|error| specsmith_sqlite::Error::new(&self.path, error))?)
    }

    pub fn summary(&self, agent: &str) -> Summary {
        self.summaries.borrow().get(agent).cloned().unwrap_or_default()
    }

    pub fn summaries(&self) -> BTreeMap<String, Summary> {
        self.summaries.borrow().clone()
    }
}

fn read_summaries(db: &Connection) -> rusqlite::Result<BTreeMap<String, Summary>> {
    let mut query = db.prepare(SUMMARIES)?;
    let rows = query.query_map([], |row| {
        let (agent, queued, sending, timers, bead): (_, u32, _, u32, _) = row.try_into()?;
        Ok((agent, Summary { queued: queued.into(), sending, timers: timers.into(), bead }))
    });
    rows?.collect()
}
