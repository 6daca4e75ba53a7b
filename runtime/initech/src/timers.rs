//! Moving each timer's message to its agent's queue when it is due.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use specsmith_mcp::{Error, Result};
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::agent::Agent;
use crate::api::Timer;
use crate::excerpt::preview;
use crate::log::Log;
use crate::roster::Roster;
use crate::store::{Store, StoredTimer};

/// A sleep does not count time during which the machine is suspended, so long waits are split into
/// short sleeps.
const MAX_SLEEP_MS: i64 = 30_000;

pub struct Timers {
    store: Arc<Store>,
    log: Log,
    roster: Arc<Roster>,
    added: Notify,
}

impl Timers {
    pub fn new(store: Arc<Store>, log: Log, roster: Arc<Roster>) -> Self {
        Self { store, log, roster, added: Notify::new() }
    }

    /// Returns the timer's id and time.
    pub async fn set(
        &self,
        agent: &Agent,
        text: String,
        delay: Duration,
    ) -> Result<(i64, Timestamp)> {
        let due = Timestamp::now().checked_add(delay)?;
        let id = agent.queue.schedule(text, due).await?;
        self.added.notify_one();
        Ok((id, due))
    }

    pub async fn cancel(&self, id: u64) -> Result<()> {
        if !self.store.delete_timer(id.cast_signed()).await? {
            return Err(Error::new(format!(
                "There is no timer {id}; it may have come due. `initech timers` lists the rest."
            )));
        }
        self.log.add(format!("Timer {id} was cancelled"));
        Ok(())
    }

    pub async fn list(&self) -> Result<Vec<Timer>> {
        let shown = |StoredTimer { id, agent, due, text }| Timer {
            id: id.cast_unsigned(),
            agent,
            due: format!("{due:.0}"),
            message: preview(&text),
        };
        Ok(self.store.timers().await?.into_iter().map(shown).collect())
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            match self.fire().await {
                Ok(Some(next)) => {
                    let left = next.saturating_sub(Timestamp::now().as_millisecond());
                    let left = left.clamp(1, MAX_SLEEP_MS).cast_unsigned();
                    tokio::select! {
                        () = sleep(Duration::from_millis(left)) => {}
                        () = self.added.notified() => {}
                    }
                }
                Ok(None) => self.added.notified().await,
                Err(error) => self.log.back_off(error).await,
            }
        }
    }

    /// Queues the messages that are due, and gives the time of the next in milliseconds.
    pub async fn fire(&self) -> Result<Option<i64>> {
        let (fired, next) = self.store.queue_due_timers().await?;
        for (id, name) in fired {
            self.log.add(format!("Timer {id} for {name} came due"));
            if let Ok(agent) = self.roster.find(&name) {
                agent.queue.wake();
            }
        }
        Ok(next)
    }
}
