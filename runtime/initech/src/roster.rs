//! Finding, adding and removing agents.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Error, Result};

use crate::agent::{Agent, Settings};
use crate::config::Config;
use crate::log::Log;
use crate::store::Store;

const MAX_AGENTS: usize = 100;
const MAX_NAME_LENGTH: usize = 64;

pub struct Roster {
    settings: Settings,
    store: Arc<Store>,
    log: Log,
    members: Mutex<Members>,
}

struct Members {
    agents: Vec<Arc<Agent>>,
    is_closed: bool,
}

impl Roster {
    /// Holds the config's agents, not yet started.
    pub fn new(config: &Config, settings: Settings, store: Arc<Store>, log: Log) -> Self {
        let agent = |role| Agent::new(role, settings.clone(), store.clone(), log.clone());
        let agents = config.roles.iter().cloned().map(agent).collect();
        Self { settings, store, log, members: Members { agents, is_closed: false }.into() }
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

    /// Gives the new agent, not yet started.
    pub fn add(&self, config: &Config, role: &str) -> Result<Arc<Agent>> {
        let Members { agents, is_closed } = &mut *self.members();
        if *is_closed {
            return Err(Error::new("initech is quitting, so no agent can start."));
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
        let (role, settings) = (config.role(role, &name), self.settings.clone());
        let agent = Agent::new(role, settings, self.store.clone(), self.log.clone());
        agents.push(agent.clone());
        self.log.add(format!("{name} was added"));
        Ok(agent)
    }

    pub fn remove(&self, agent: &Arc<Agent>) {
        self.members().agents.retain(|each| !Arc::ptr_eq(each, agent));
        self.log.add(format!("{} was removed", agent.name()));
    }

    /// Gives every agent, and refuses any more.
    pub fn close(&self) -> Vec<Arc<Agent>> {
        self.members().is_closed = true;
        self.all()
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
