//! An agent's messages, each submitted once and in order, or reported as not.
//!
//! A message is committed as being sent before its first byte, and deleted after its last.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Error, Result};
use specsmith_sqlite::rusqlite::{self, Connection, params};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::Agent;
use crate::delivery::{Channel, Condition, Undelivered, check_message};
use crate::excerpt::opening;

const MOST_QUEUED: u64 = 100;
const FAILURES_KEPT: usize = 5;
/// How long a sender waits out a hold that should end by itself, before its message is queued.
const PATIENCE: Duration = Duration::from_secs(3);

/// The part of a queue that is not on disk.
#[derive(Default)]
pub struct Queue {
    /// Held by whoever adds to the queue or sends from it. Waiters get it in turn.
    pub order: tokio::sync::Mutex<()>,
    arrivals: watch::Sender<()>,
    failures: Mutex<VecDeque<String>>,
}

pub enum Sent {
    Delivered,
    Queued { place: u64, reason: String },
}

impl Queue {
    pub fn wake(&self) {
        self.arrivals.send_replace(());
    }

    pub fn failures(&self) -> Vec<String> {
        self.lock_failures().clone().into()
    }

    pub fn note_failure(&self, report: String) {
        let mut failures = self.lock_failures();
        if failures.len() == FAILURES_KEPT {
            failures.pop_front();
        }
        failures.push_back(report);
    }

    fn lock_failures(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.failures.lock()
    }
}

impl Agent {
    pub(crate) async fn send(&self, text: String, enter: bool) -> Result<Sent> {
        check_message(&text)?;
        let deadline = Instant::now() + PATIENCE;
        let _order = self.queue.order.lock().await;
        let ahead = self.queued();
        if ahead == 0 {
            let _ = timeout_at(deadline, outlast_brief_hold(&*self.channel()?)).await;
        }
        let channel = self.channel()?;
        self.check_room()?;
        let reserved = match ahead {
            0 => channel.reserve().await.map_err(Some),
            _ => Err(channel.hold()),
        };
        let id = self.record(&text, enter, reserved.is_ok()).await?;
        let hold = match reserved {
            Err(hold) => hold,
            Ok(turn) => match turn.deliver(&text, enter).await {
                Err(Undelivered::Held(hold)) => self.put_back(id).await.map(|()| Some(hold))?,
                outcome => {
                    self.forget(id).await;
                    return outcome.map(|()| Sent::Delivered).map_err(|undelivered| {
                        self.report(&text, &undelivered);
                        Error::new(format!("Not delivered to {}: {undelivered}.", self.name()))
                    });
                }
            },
        };
        let reason = hold.map_or("earlier messages come first".into(), |hold| hold.to_string());
        self.office.note(format!("Queued a message for {}: {reason}", self.name()));
        self.queue.wake();
        Ok(Sent::Queued { place: ahead + 1, reason })
    }

    pub(crate) fn check_room(&self) -> Result<()> {
        if self.queued() < MOST_QUEUED {
            return Ok(());
        }
        Err(Error::new(format!(
            "The queue of {} is full at {MOST_QUEUED} messages, so this one was refused. Its \
             status says what holds them.",
            self.name()
        )))
    }

    /// Sends what is queued whenever that is safe, until this run of the program ends.
    pub(crate) async fn drain_queue(self: Arc<Self>, channel: Arc<Channel>) {
        let (mut changes, mut arrivals) = (channel.changes(), self.queue.arrivals.subscribe());
        while !matches!(channel.condition(), Condition::Exited) {
            match self.send_next(&channel).await {
                Ok(true) => {}
                Ok(false) => tokio::select! {
                    changed = changes.changed() => if changed.is_err() { return },
                    _ = arrivals.changed() => {}
                },
                Err(error) => self.office.rest_after(error).await,
            }
        }
    }

    /// Gives whether a message left the queue.
    async fn send_next(&self, channel: &Arc<Channel>) -> Result<bool> {
        let _order = self.queue.order.lock().await;
        if self.queued() == 0 {
            return Ok(false);
        }
        let Ok(turn) = channel.reserve().await else { return Ok(false) };
        let name = self.name().to_owned();
        let (id, enter, text) = self.office.save(move |db| claim_first(db, &name)).await?;
        match turn.deliver(&text, enter).await {
            Ok(()) => self.office.note(format!("Delivered a queued message to {}", self.name())),
            Err(Undelivered::Held(_)) => return self.put_back(id).await.map(|()| false),
            Err(undelivered) => self.queue.note_failure(self.report(&text, &undelivered)),
        }
        self.forget(id).await;
        Ok(true)
    }

    async fn record(&self, text: &str, enter: bool, is_being_sent: bool) -> Result<i64> {
        let (name, text) = (self.name().to_owned(), text.to_owned());
        let saved = self.office.save(move |db| {
            let insert = "INSERT INTO messages (agent, enter, sending, text) VALUES (?, ?, ?, ?)";
            db.execute(insert, params![name, enter, is_being_sent, text])?;
            Ok(db.last_insert_rowid())
        });
        saved.await
    }

    /// For a message of which nothing was written. It keeps its place.
    async fn put_back(&self, id: i64) -> Result<()> {
        let release = "UPDATE messages SET sending = 0 WHERE id = ?";
        self.office.save(move |db| db.execute(release, [id])).await.map(drop)
    }

    /// A failure here is not the sender's: the row stays marked, so it is never sent again.
    async fn forget(&self, id: i64) {
        let deleted =
            self.office.save(move |db| db.execute("DELETE FROM messages WHERE id = ?", [id]));
        if let Err(error) = deleted.await {
            self.office.note(error.message());
        }
    }

    fn report(&self, text: &str, reason: &Undelivered) -> String {
        let report = failure_report("Not delivered", text, &reason.to_string());
        self.office.note(format!("{}: {report}", self.name()));
        report
    }
}

async fn outlast_brief_hold(channel: &Channel) {
    let mut changes = channel.changes();
    while channel.hold().is_some_and(|hold| hold.is_brief()) && changes.changed().await.is_ok() {}
}

pub fn failure_report(verdict: &str, text: &str, reason: &str) -> String {
    format!("{verdict}: {:?}: {reason}", opening(text))
}

/// The agents and texts of the messages that were being sent when initech ended.
pub fn interrupted(db: &Connection) -> rusqlite::Result<Vec<(String, String)>> {
    let mut query = db.prepare("SELECT agent, text FROM messages WHERE sending ORDER BY id")?;
    query.query_map([], |row| row.try_into())?.collect()
}

pub fn forget_interrupted(db: &Connection) -> rusqlite::Result<()> {
    db.execute("DELETE FROM messages WHERE sending", []).map(drop)
}

fn claim_first(db: &Connection, agent: &str) -> rusqlite::Result<(i64, bool, String)> {
    let claim = "UPDATE messages SET sending = 1
        WHERE id = (SELECT min(id) FROM messages WHERE agent = ? AND NOT sending)
        RETURNING id, enter, text";
    db.query_row(claim, [agent], |row| row.try_into())
}
