//! The SQLite file that holds the queues, timers and beads.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use specsmith_mcp::Result;
use specsmith_sqlite::rusqlite::{self, Connection};
use tokio::sync::watch;
use tokio::task::spawn_blocking;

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
"];

const HOLDINGS: &str = "
    SELECT agent, sum(queued), sum(sending), sum(timer), max(bead) FROM (
        SELECT agent, NOT sending AS queued, sending, 0 AS timer, NULL AS bead FROM messages
        UNION ALL SELECT agent, 0, 0, 1, NULL FROM timers
        UNION ALL SELECT agent, 0, 0, 0, bead FROM beads
    ) GROUP BY agent";

/// What the file holds for one agent.
#[derive(Clone, Default)]
pub struct Holdings {
    /// Messages that wait, which leaves out one that is being sent.
    pub queued: u64,
    pub is_sending: bool,
    pub timers: u64,
    pub bead: Option<String>,
}

pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// As of the last commit, so that drawing a frame never waits for the disk.
    holdings: watch::Sender<BTreeMap<String, Holdings>>,
}

impl Store {
    pub async fn open(path: PathBuf) -> Result<Arc<Self>> {
        spawn_blocking(move || {
            let connection = specsmith_sqlite::open(&path, MIGRATIONS)?.into();
            Ok(Arc::new(Self { path, connection, holdings: watch::Sender::default() }))
        })
        .await?
    }

    /// Gives what `work` gives, once its changes are on disk.
    pub async fn transact<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        let outcome = spawn_blocking(move || {
            let mut connection = store.connection.lock();
            let transaction = connection.transaction()?;
            let value = work(&transaction)?;
            let holdings = read_holdings(&transaction)?;
            transaction.commit()?;
            store.holdings.send_replace(holdings);
            Ok(value)
        });
        Ok(outcome.await?.map_err(|error| specsmith_sqlite::Error::new(&self.path, error))?)
    }

    pub fn holdings(&self, agent: &str) -> Holdings {
        self.holdings.borrow().get(agent).cloned().unwrap_or_default()
    }

    pub fn all_holdings(&self) -> BTreeMap<String, Holdings> {
        self.holdings.borrow().clone()
    }
}

fn read_holdings(db: &Connection) -> rusqlite::Result<BTreeMap<String, Holdings>> {
    let mut query = db.prepare(HOLDINGS)?;
    let rows = query.query_map([], |row| {
        let (agent, queued, is_sending, timers, bead): (_, u32, _, u32, _) = row.try_into()?;
        Ok((agent, Holdings { queued: queued.into(), is_sending, timers: timers.into(), bead }))
    });
    rows?.collect()
}
