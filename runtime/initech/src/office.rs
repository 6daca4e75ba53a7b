//! What the fleet and all its agents share.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use specsmith_mcp::{Error, Result};
use specsmith_sqlite::rusqlite::{self, Connection};
use tokio::sync::watch;

use crate::log::Log;
use crate::store::Store;

/// How long background work rests after the database has failed it.
const STORAGE_RETRY: Duration = Duration::from_secs(5);

pub struct Office {
    pub socket: PathBuf,
    pub store: Arc<Store>,
    pub log: Log,
    pub changes: watch::Sender<()>,
    /// Once set, no agent starts.
    pub is_closing: AtomicBool,
}

impl Office {
    pub fn announce(&self) {
        self.changes.send_replace(());
    }

    pub fn note(&self, text: impl AsRef<str>) {
        self.log.add(text.as_ref());
        self.announce();
    }

    /// Changes the database, and tells those who watch.
    pub async fn save<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.store.transact(work).await.inspect(|_| self.announce())
    }

    pub async fn rest_after(&self, storage_failure: Error) {
        self.note(storage_failure.message());
        tokio::time::sleep(STORAGE_RETRY).await;
    }
}
