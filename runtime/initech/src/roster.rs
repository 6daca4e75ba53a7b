//! Finding, adding and removing agents.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Error, Result};

use crate::adoption::Survivors;
use crate::agent::{Agent, Settings};
use crate::config::{Config, Role};
use crate::log::Log;
use crate::store::{Store, StoredAgent, Summary};

/// The limit on all agents, including added ones. Beyond it, `add` is refused.
const MAX_AGENTS: usize = 100;
const MAX_NAME_LENGTH: usize = 64;

pub struct Roster {
    settings: Arc<Settings>,
    store: Arc<Store>,
    log: Log,
    members: Mutex<Members>,
}

struct Members {
    agents: Vec<Arc<Agent>>,
    is_closed: bool,
}

impl Roster {
    /// Holds the config's agents, the added ones and any other that still runs. None is started.
    pub fn new(
        config: &Config,
        stored: &[StoredAgent],
        survivors: &Survivors,
        settings: Arc<Settings>,
        store: Arc<Store>,
        log: Log,
    ) -> Self {
        let members = Members { agents: Vec::new(), is_closed: false }.into();
        let roster = Self { settings, store, log, members };
        let configured = config.roles.iter().map(|role| role.name.as_str());
        let added = stored.iter().filter(|it| it.added_as.is_some()).map(|it| it.name.as_str());
        for name in configured.chain(added).chain(survivors.names()) {
            let stored = stored.iter().find(|it| it.name == name).cloned().unwrap_or_default();
            if !stored.is_removed && roster.find(name).is_err() {
                let role = config.role(stored.added_as.as_deref().unwrap_or(name), name);
                let agent = roster.new_agent(role, stored);
                roster.members().agents.push(agent);
            }
        }
        roster
    }

    pub fn all(&self) -> Vec<Arc<Agent>> {
        self.members().agents.clone()
    }

    pub fn find(&self, name: &str) -> Result<Arc<Agent>> {
        let agents = &self.members().agents;
        agents.iter().find(|agent| agent.name() == name).cloned().ok_or_else(|| {
            let names: Vec<_> = agents.iter().map(|agent| agent.name()).collect();
            Error::new(match names.is_empty() {
                true => format!("There is no agent {name:?}, nor any other. Add one first."),
                false => {
                    format!("There is no agent {name:?}. The agents are: {}.", names.join(", "))
                }
            })
        })
    }

    /// Adds an agent and starts it. Also returns a summary of what is still stored for an earlier
    /// agent of the same name. An agent that cannot start is not added.
    pub async fn add(&self, config: &Config, role: &str) -> Result<(Arc<Agent>, Summary)> {
        let agent = self.insert(config, role)?;
        let inherited = agent.queue.summary();
        let started = async {
            self.store.add_agent(agent.name(), role).await?;
            agent.start().await
        };
        if let Err(error) = started.await {
            self.remove(&agent);
            if let Err(error) = self.store.forget_agent(agent.name()).await {
                self.log.add(error.message());
            }
            return Err(Error::new(format!("No agent was added. {error}")));
        }
        Ok((agent, inherited))
    }

    fn insert(&self, config: &Config, role: &str) -> Result<Arc<Agent>> {
        let Members { agents, is_closed } = &mut *self.members();
        if *is_closed {
            return Err(Error::new("initech is quitting or reloading, so no agent can start."));
        }
        if agents.len() >= MAX_AGENTS {
            let words = format!("The fleet is full at {MAX_AGENTS} agents. Remove one first.");
            return Err(Error::new(words));
        }
        // Names that differ only in case would share a folder on macOS.
        let is_taken =
            |name: &str| agents.iter().any(|each| each.name().eq_ignore_ascii_case(name));
        let name = free_name(role, is_taken);
        if name.len() > MAX_NAME_LENGTH {
            return Err(Error::new(format!(
                "{role} is taken, and a number would make it longer than {MAX_NAME_LENGTH} \
                 characters. Choose a shorter role."
            )));
        }
        let agent = self.new_agent(config.role(role, &name), StoredAgent::default());
        agents.push(agent.clone());
        self.log.add(format!("{name} was added"));
        Ok(agent)
    }

    pub fn remove(&self, agent: &Arc<Agent>) {
        self.members().agents.retain(|each| !Arc::ptr_eq(each, agent));
        self.log.add(format!("{} was removed", agent.name()));
    }

    /// Returns every agent, and refuses to add any more.
    pub fn close(&self) -> Vec<Arc<Agent>> {
        self.members().is_closed = true;
        self.all()
    }

    fn new_agent(&self, role: Role, stored: StoredAgent) -> Arc<Agent> {
        Agent::new(role, stored, self.settings.clone(), self.store.clone(), self.log.clone())
    }

    fn members(&self) -> MutexGuard<'_, Members> {
        self.members.lock()
    }
}

fn free_name(role: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = role.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &role[stem.len()..];
    let (stem, mut number, width) = match digits.parse::<u32>() {
        Ok(number) => (stem, u64::from(number), digits.len()),
        Err(_) => (role, 1, 1),
    };
    let mut name = role.to_owned();
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}{number:0width$}");
    }
    name
}
