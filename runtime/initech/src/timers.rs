//! Messages that wait for their time, and then join their agent's queue.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use specsmith_mcp::{Error, Result};
use specsmith_sqlite::rusqlite::{self, Connection, params};
use tokio::time::sleep;

use crate::api::Timer;
use crate::delivery::check_message;
use crate::excerpt::opening;
use crate::{Agent, Fleet};

const MOST_TIMERS: u64 = 100;
/// A sleep does not count the time that a laptop is suspended, so a long one is taken in parts.
const LONGEST_SLEEP_MS: i64 = 30_000;

impl Fleet {
    /// Gives the timer's id and time.
    pub(crate) async fn set_timer(
        &self,
        agent: &Agent,
        text: String,
        delay: Duration,
    ) -> Result<(i64, Timestamp)> {
        check_message(&text)?;
        let due = Timestamp::now().checked_add(delay)?;
        let name = agent.name().to_owned();
        let _order = agent.queue.order.lock().await;
        agent.check_present()?;
        agent.check_room()?;
        if self.office.store.holdings(&name).timers >= MOST_TIMERS {
            return Err(Error::new(format!(
                "{name} has {MOST_TIMERS} timers, the most allowed. Wait for one, or cancel one \
                 with `initech timers --cancel ID`."
            )));
        }
        let saved = self.office.save(move |db| {
            let insert = "INSERT INTO timers (agent, due_ms, text) VALUES (?, ?, ?)";
            db.execute(insert, params![name, due.as_millisecond(), text])?;
            Ok(db.last_insert_rowid())
        });
        let id = saved.await?;
        self.timer_set.notify_one();
        Ok((id, due))
    }

    pub(crate) async fn cancel_timer(&self, id: u64) -> Result<()> {
        let delete = "DELETE FROM timers WHERE id = ?";
        if self.office.save(move |db| db.execute(delete, [id.cast_signed()])).await? == 0 {
            return Err(Error::new(format!(
                "There is no timer {id}; it may have come due. `initech timers` lists the rest."
            )));
        }
        self.office.note(format!("Timer {id} was cancelled"));
        Ok(())
    }

    pub(crate) async fn list_timers(&self) -> Result<Vec<Timer>> {
        let listed = self.office.store.transact(|db| {
            let mut query =
                db.prepare("SELECT id, agent, due_ms, text FROM timers ORDER BY due_ms, id")?;
            let rows = query.query_map([], |row| {
                let (id, agent, due, text): (i64, _, _, String) = row.try_into()?;
                let due = format!("{:.0}", Timestamp::from_millisecond(due).unwrap_or_default());
                Ok(Timer { id: id.cast_unsigned(), agent, due, message: opening(&text) })
            });
            rows?.collect()
        });
        listed.await
    }

    pub(crate) async fn run_timers(self: Arc<Self>) {
        loop {
            match self.fire_timers().await {
                Ok(Some(next)) => {
                    let left = next.saturating_sub(Timestamp::now().as_millisecond());
                    let left = left.clamp(1, LONGEST_SLEEP_MS).cast_unsigned();
                    tokio::select! {
                        () = sleep(Duration::from_millis(left)) => {}
                        () = self.timer_set.notified() => {}
                    }
                }
                Ok(None) => self.timer_set.notified().await,
                Err(error) => self.office.rest_after(error).await,
            }
        }
    }

    /// Queues the messages that are due, and gives the time of the next.
    pub(crate) async fn fire_timers(&self) -> Result<Option<i64>> {
        let fired = self.office.store.transact(|db| {
            let fired = move_to_queue(db, Timestamp::now().as_millisecond())?;
            Ok((fired, db.query_row("SELECT min(due_ms) FROM timers", [], |row| row.get(0))?))
        });
        let (fired, next) = fired.await?;
        for (id, name) in fired {
            self.office.note(format!("Timer {id} for {name} came due"));
            if let Ok(agent) = self.agent(&name) {
                agent.queue.wake();
            }
        }
        Ok(next)
    }
}

/// Gives each timer's id and agent.
fn move_to_queue(db: &Connection, now: i64) -> rusqlite::Result<Vec<(i64, String)>> {
    db.execute(
        "INSERT INTO messages (agent, enter, sending, text)
         SELECT agent, 1, 0, text FROM timers WHERE due_ms <= ? ORDER BY due_ms, id",
        [now],
    )?;
    let mut delete = db.prepare("DELETE FROM timers WHERE due_ms <= ? RETURNING id, agent")?;
    delete.query_map([now], |row| row.try_into())?.collect()
}
