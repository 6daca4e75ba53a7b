//! Taking over the terminals and the unfinished messages that the last daemon left.

use std::collections::BTreeMap;
use std::sync::Arc;

use specsmith_mcp::Result;
use specsmith_terminal::{Keepers, Terminal};
use tokio::task::spawn_blocking;

use crate::agent::STOPPED;
use crate::log::Log;
use crate::note::{Environment, Note};
use crate::queue::{INTERRUPTED_REASON, Queue};
use crate::roster::Roster;
use crate::store::{Store, StoredAgent};

const UNADOPTED: &str = "its terminal may be one that could not be reconnected (see the log); \
                         run `initech down` and start the fleet again";

/// The terminals that outlived the last daemon.
pub struct Survivors {
    terminals: BTreeMap<String, (Terminal, Note)>,
    /// Some terminal still runs and could not be adopted.
    is_incomplete: bool,
}

impl Survivors {
    pub async fn find(keepers: Keepers, log: &Log) -> Result<Self> {
        let mut found = spawn_blocking(move || keepers.adopt::<Note>()).await??;
        found.problems.iter().for_each(|problem| log.add(problem));
        found.terminals.sort_by_key(|(_, note)| note.started_ms);
        let mut terminals = BTreeMap::new();
        for (terminal, note) in found.terminals {
            // If the daemon ended during a restart, the agent's previous process may still be
            // running.
            if let Some((earlier, _)) = terminals.insert(note.agent.clone(), (terminal, note)) {
                earlier.stop().await;
            }
        }
        Ok(Self { terminals, is_incomplete: !found.problems.is_empty() })
    }

    pub fn is_empty(&self) -> bool {
        self.terminals.is_empty() && !self.is_incomplete
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.terminals.keys().map(String::as_str)
    }

    /// The environment that the fleet was started with.
    pub fn environment(&self) -> Option<Environment> {
        self.terminals.values().next().map(|(_, note)| note.environment.clone())
    }

    /// Reconnects each agent to its terminal. Every message that was being sent is either completed
    /// or reported as uncertain.
    pub async fn restore(
        mut self,
        roster: &Roster,
        stored: &[StoredAgent],
        store: &Arc<Store>,
        log: &Log,
    ) -> Result<()> {
        let is_stopped = |name: &str| stored.iter().any(|it| it.name == name && it.is_stopped);
        let queue = |name: &str| match roster.find(name) {
            Ok(agent) => agent.queue.clone(),
            Err(_) => Arc::new(Queue::new(name.into(), store.clone(), log.clone())),
        };
        for (name, report) in store.failures().await? {
            queue(&name).record_failure(report);
        }
        let mut interrupted = BTreeMap::new();
        // Go from newest to oldest: only an agent's newest message can have been in progress.
        for (name, message) in store.interrupted_messages().await?.into_iter().rev() {
            let is_adopted = self.terminals.contains_key(&name) && roster.find(&name).is_ok();
            if is_adopted && !interrupted.contains_key(&name) {
                interrupted.insert(name, message);
            } else {
                queue(&name).fail(&message, "Uncertain", INTERRUPTED_REASON).await;
            }
        }
        for agent in roster.all() {
            let name = agent.name();
            match self.terminals.remove(name) {
                Some((terminal, note)) => {
                    agent.adopt(terminal, note, interrupted.remove(name)).await;
                    if is_stopped(name) {
                        agent.stop().await;
                    } else {
                        log.add(format!("{name} was adopted from the last daemon"));
                    }
                }
                None if is_stopped(name) => agent.mark_dead(STOPPED),
                // Its terminal may be one that could not be adopted, so starting it could run it
                // twice.
                None if self.is_incomplete => agent.mark_dead(UNADOPTED),
                None => {}
            }
        }
        for (removed, _) in self.terminals.into_values() {
            removed.stop().await;
        }
        Ok(())
    }
}
