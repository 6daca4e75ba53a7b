//! An agent's message queue. Each message is submitted once and in order, or reported as
//! undelivered.
//!
//! A message is marked as being sent in the database before its first byte is written, and is
//! deleted after its last. If the daemon ends in between, the next daemon continues from the stage
//! recorded in the terminal's note.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use specsmith_mcp::{Error, Result};
use tokio::sync::{Mutex, MutexGuard, watch};
use tokio::time::{Instant, timeout, timeout_at};

pub use crate::delivery::INTERRUPTED_REASON;
use crate::delivery::{Channel, Condition, Hold, Undelivered, Writer, check_message};
use crate::excerpt::preview;
use crate::log::Log;
use crate::store::{MAX_FAILURES, Message, Store, Summary};

/// The limits for each agent. A message or a timer beyond them is refused.
const MAX_QUEUED: u64 = 100;
const MAX_TIMERS: u64 = 100;
/// How long a sender waits for a brief hold to end before its message is queued.
const BRIEF_HOLD_TIMEOUT: Duration = Duration::from_secs(3);
/// How long `pause` waits for a delivery in progress to finish.
const DELIVERY_GRACE: Duration = Duration::from_secs(2);

pub struct Queue {
    agent: String,
    store: Arc<Store>,
    log: Log,
    /// Held while adding to the queue or sending from it. The lock is fair, which keeps messages in
    /// order.
    order: Arc<Mutex<Order>>,
    arrivals: watch::Sender<()>,
    failures: watch::Sender<VecDeque<String>>,
}

#[derive(Default)]
pub struct Order {
    is_discarded: bool,
}

pub enum Sent {
    Delivered,
    Queued { position: u64, reason: String },
}

impl Queue {
    pub fn new(agent: String, store: Arc<Store>, log: Log) -> Self {
        let (order, arrivals, failures) = Default::default();
        Self { agent, store, log, order, arrivals, failures }
    }

    pub fn summary(&self) -> Summary {
        self.store.summary(&self.agent)
    }

    /// Delivers a message now if that is safe, or else queues it. `channel` returns the agent's
    /// current channel, `None` between two runs, or an error if the agent is dead.
    pub async fn send(
        &self,
        text: String,
        enter: bool,
        channel: impl Fn() -> Result<Option<Arc<Channel>>>,
    ) -> Result<Sent> {
        check_message(&text)?;
        let deadline = Instant::now() + BRIEF_HOLD_TIMEOUT;
        let _order = self.order.lock().await;
        let ahead = self.summary().queued;
        if let Some(channel) = channel()?.filter(|_| ahead == 0) {
            let _ = timeout_at(deadline, wait_out_brief_hold(&channel)).await;
        }
        let channel = channel()?;
        self.check_capacity()?;
        let writer = match &channel {
            None => Err(Some(Hold::Starting)),
            Some(channel) if ahead == 0 => Writer::acquire(channel).await.map_err(Some),
            Some(channel) => Err(channel.hold()),
        };
        let id = self.store.add_message(&self.agent, &text, enter, writer.is_ok()).await?;
        let message = Message { id, enter, text };
        let hold = match writer {
            Err(hold) => hold,
            Ok(writer) => match writer.deliver(&message).await {
                Err(Undelivered::Held(hold)) => {
                    self.store.release_message(id).await?;
                    Some(hold)
                }
                outcome => {
                    self.forget(id).await;
                    return outcome.map(|()| Sent::Delivered).map_err(|why| {
                        self.report(why.verdict(), &message.text, &why.to_string());
                        Error::new(format!("{} to {}: {why}.", why.verdict(), self.agent))
                    });
                }
            },
        };
        let reason = hold.map_or("earlier messages come first".into(), |hold| hold.to_string());
        self.log.add(format!("Queued a message for {}: {reason}", self.agent));
        self.wake();
        Ok(Sent::Queued { position: ahead + 1, reason })
    }

    /// Stores a message that joins the queue at `due`, and gives its timer's id.
    pub async fn schedule(&self, text: String, due: Timestamp) -> Result<i64> {
        check_message(&text)?;
        let (order, agent) = (self.order.lock().await, &self.agent);
        if order.is_discarded {
            return Err(Error::new(format!("{agent} has just been removed.")));
        }
        self.check_capacity()?;
        if self.summary().timers >= MAX_TIMERS {
            return Err(Error::new(format!(
                "{agent} has {MAX_TIMERS} timers, the most allowed. Wait for one, or cancel one \
                 with `initech timers --cancel ID`."
            )));
        }
        self.store.add_timer(agent, text, due).await
    }

    /// Sends what is queued whenever that is safe, until this run of the program ends.
    pub async fn drain(self: Arc<Self>, channel: Arc<Channel>) {
        let (mut changes, mut arrivals) = (channel.changes(), self.arrivals.subscribe());
        while !matches!(channel.condition(), Condition::Exited) {
            match self.send_next(&channel).await {
                Ok(true) => {}
                Ok(false) => tokio::select! {
                    changed = changes.changed() => if changed.is_err() { return },
                    _ = arrivals.changed() => {}
                },
                Err(error) => self.log.back_off(error).await,
            }
        }
    }

    /// Says that a message has joined the queue.
    pub fn wake(&self) {
        self.arrivals.send_replace(());
    }

    /// Lets a message that is being written finish, unless it is stuck. New ones wait until the
    /// result is dropped.
    pub async fn pause(&self) -> Option<MutexGuard<'_, Order>> {
        timeout(DELIVERY_GRACE, self.order.lock()).await.ok()
    }

    /// Deletes all that is stored for the agent, and takes no more timers.
    pub async fn discard(&self) -> Result<()> {
        let mut order = self.order.lock().await;
        self.store.delete_agent(&self.agent).await?;
        order.is_discarded = true;
        Ok(())
    }

    pub fn failures(&self) -> Vec<String> {
        self.failures.borrow().clone().into()
    }

    /// Completes, in the background, a message that the last daemon was sending. No other
    /// message is sent from the time that this returns until that is done.
    pub async fn finish_interrupted(self: &Arc<Self>, channel: Arc<Channel>, message: Message) {
        let (queue, order) = (self.clone(), self.order.clone().lock_owned().await);
        tokio::spawn(async move {
            let outcome = Writer::finish(&channel, &message).await;
            if let Err(error) = queue.settle(&message, outcome).await {
                queue.log.add(error.message());
            }
            drop(order);
            queue.wake();
        });
    }

    /// Abandons a message whose sender is no longer waiting for the result, and lists the failure
    /// in the agent's status.
    pub async fn fail(&self, message: &Message, verdict: &str, reason: &str) {
        let report = self.report(verdict, &message.text, reason);
        self.record_failure(report.clone());
        if let Err(error) = self.store.fail_message(message.id, &self.agent, report).await {
            self.log.add(error.message());
        }
    }

    pub fn record_failure(&self, report: String) {
        self.failures.send_modify(|failures| {
            if failures.len() == MAX_FAILURES {
                failures.pop_front();
            }
            failures.push_back(report);
        });
    }

    /// Returns whether a message left the queue.
    async fn send_next(&self, channel: &Channel) -> Result<bool> {
        let _order = self.order.lock().await;
        if self.summary().queued == 0 {
            return Ok(false);
        }
        let Ok(writer) = Writer::acquire(channel).await else { return Ok(false) };
        let message = self.store.claim_message(&self.agent).await?;
        let outcome = writer.deliver(&message).await;
        self.settle(&message, outcome).await
    }

    /// Records the outcome of a delivery. Returns whether the message left the queue.
    async fn settle(&self, message: &Message, outcome: Result<(), Undelivered>) -> Result<bool> {
        match outcome {
            Ok(()) => {
                self.log.add(format!("Delivered a queued message to {}", self.agent));
                self.forget(message.id).await;
            }
            Err(Undelivered::Held(_)) => {
                return self.store.release_message(message.id).await.map(|()| false);
            }
            Err(why) => self.fail(message, why.verdict(), &why.to_string()).await,
        }
        Ok(true)
    }

    fn check_capacity(&self) -> Result<()> {
        if self.summary().queued < MAX_QUEUED {
            return Ok(());
        }
        Err(Error::new(format!(
            "The queue of {} is full at {MAX_QUEUED} messages, so this one was refused. Its \
             status says what holds them.",
            self.agent
        )))
    }

    /// Deletes a message after an attempt to send it. A database error is only logged: the row
    /// stays marked as being sent, so it is never sent again.
    async fn forget(&self, id: i64) {
        if let Err(error) = self.store.delete_message(id).await {
            self.log.add(error.message());
        }
    }

    fn report(&self, verdict: &str, text: &str, reason: &str) -> String {
        let report = format!("{verdict}: {:?}: {reason}", preview(text));
        self.log.add(format!("{}: {report}", self.agent));
        report
    }
}

async fn wait_out_brief_hold(channel: &Channel) {
    let mut changes = channel.changes();
    while channel.hold().is_some_and(|hold| hold.is_brief()) && changes.changed().await.is_ok() {}
}
