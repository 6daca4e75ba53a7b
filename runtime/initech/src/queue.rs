//! An agent's messages, each submitted once and in order, or reported as not.
//!
//! A message is committed as being sent before its first byte, and deleted after its last.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use specsmith_mcp::{Error, Result};
use tokio::sync::{Mutex, MutexGuard, watch};
use tokio::time::{Instant, timeout, timeout_at};

use crate::delivery::{Channel, Condition, Hold, Turn, Undelivered, check_message};
use crate::excerpt::opening;
use crate::log::Log;
use crate::store::{Holdings, Store};

const MAX_QUEUED: u64 = 100;
const MAX_TIMERS: u64 = 100;
const FAILURES_KEPT: usize = 5;
/// How long a sender waits out a hold that should end by itself, before its message is queued.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long a pause lets a message that is being written finish.
const DELIVERY_GRACE: Duration = Duration::from_secs(2);

pub struct Queue {
    agent: String,
    store: Arc<Store>,
    log: Log,
    /// Held by whoever adds to the queue or sends from it. Waiters get it in turn.
    order: Mutex<Order>,
    arrivals: watch::Sender<()>,
    failures: watch::Sender<VecDeque<String>>,
}

#[derive(Default)]
pub struct Order {
    is_discarded: bool,
}

pub enum Sent {
    Delivered,
    Queued { place: u64, reason: String },
}

impl Queue {
    pub fn new(agent: String, store: Arc<Store>, log: Log) -> Self {
        let (order, arrivals, failures) = Default::default();
        Self { agent, store, log, order, arrivals, failures }
    }

    pub fn holdings(&self) -> Holdings {
        self.store.holdings(&self.agent)
    }

    /// Delivers a message now if that is safe, or else queues it. `channel` gives the way into the
    /// agent: none while it is between two runs, and an error if it is dead.
    pub async fn send(
        &self,
        text: String,
        enter: bool,
        channel: impl Fn() -> Result<Option<Arc<Channel>>>,
    ) -> Result<Sent> {
        check_message(&text)?;
        let deadline = Instant::now() + PATIENCE;
        let _order = self.order.lock().await;
        let ahead = self.holdings().queued;
        if let Some(channel) = channel()?.filter(|_| ahead == 0) {
            let _ = timeout_at(deadline, outlast_brief_hold(&channel)).await;
        }
        let channel = channel()?;
        self.check_room()?;
        let turn = match &channel {
            None => Err(Some(Hold::Starting)),
            Some(channel) if ahead == 0 => Turn::take(channel).await.map_err(Some),
            Some(channel) => Err(channel.hold()),
        };
        let id = self.store.add_message(&self.agent, &text, enter, turn.is_ok()).await?;
        let hold = match turn {
            Err(hold) => hold,
            Ok(turn) => match turn.deliver(&text, enter).await {
                Err(Undelivered::Held(hold)) => {
                    self.store.release_message(id).await?;
                    Some(hold)
                }
                outcome => {
                    self.forget(id).await;
                    return outcome.map(|()| Sent::Delivered).map_err(|why| {
                        self.report(why.verdict(), &text, &why.to_string());
                        Error::new(format!("{} to {}: {why}.", why.verdict(), self.agent))
                    });
                }
            },
        };
        let reason = hold.map_or("earlier messages come first".into(), |hold| hold.to_string());
        self.log.add(format!("Queued a message for {}: {reason}", self.agent));
        self.wake();
        Ok(Sent::Queued { place: ahead + 1, reason })
    }

    /// Stores a message that joins the queue at `due`, and gives its timer's id.
    pub async fn schedule(&self, text: String, due: Timestamp) -> Result<i64> {
        check_message(&text)?;
        let (order, agent) = (self.order.lock().await, &self.agent);
        if order.is_discarded {
            return Err(Error::new(format!("{agent} has just been removed.")));
        }
        self.check_room()?;
        if self.holdings().timers >= MAX_TIMERS {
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

    /// Tells of a failure that no sender is waiting to hear of.
    pub fn note_failure(&self, verdict: &str, text: &str, reason: &str) {
        let report = self.report(verdict, text, reason);
        self.failures.send_modify(|failures| {
            if failures.len() == FAILURES_KEPT {
                failures.pop_front();
            }
            failures.push_back(report);
        });
    }

    /// Gives whether a message left the queue.
    async fn send_next(&self, channel: &Channel) -> Result<bool> {
        let _order = self.order.lock().await;
        if self.holdings().queued == 0 {
            return Ok(false);
        }
        let Ok(turn) = Turn::take(channel).await else { return Ok(false) };
        let message = self.store.claim_message(&self.agent).await?;
        match turn.deliver(&message.text, message.enter).await {
            Ok(()) => self.log.add(format!("Delivered a queued message to {}", self.agent)),
            Err(Undelivered::Held(_)) => {
                return self.store.release_message(message.id).await.map(|()| false);
            }
            Err(why) => self.note_failure(why.verdict(), &message.text, &why.to_string()),
        }
        self.forget(message.id).await;
        Ok(true)
    }

    fn check_room(&self) -> Result<()> {
        if self.holdings().queued < MAX_QUEUED {
            return Ok(());
        }
        Err(Error::new(format!(
            "The queue of {} is full at {MAX_QUEUED} messages, so this one was refused. Its \
             status says what holds them.",
            self.agent
        )))
    }

    /// A failure here is not the sender's: the row stays marked, so it is never sent again.
    async fn forget(&self, id: i64) {
        if let Err(error) = self.store.delete_message(id).await {
            self.log.add(error.message());
        }
    }

    fn report(&self, verdict: &str, text: &str, reason: &str) -> String {
        let report = format!("{verdict}: {:?}: {reason}", opening(text));
        self.log.add(format!("{}: {report}", self.agent));
        report
    }
}

async fn outlast_brief_hold(channel: &Channel) {
    let mut changes = channel.changes();
    while channel.hold().is_some_and(|hold| hold.is_brief()) && changes.changed().await.is_ok() {}
}
