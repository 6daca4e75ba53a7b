//! Finding, adding and removing agents.

use std::sync::Arc;

use parking_lot::MutexGuard;
use specsmith_mcp::{Error, Result};

use crate::{Agent, Fleet};

const MOST_AGENTS: usize = 100;
const LONGEST_NAME: usize = 64;

impl Fleet {
    /// Those of the config in its order, then those added.
    pub fn agents(&self) -> Vec<Arc<Agent>> {
        self.roster().clone()
    }

    pub fn agent(&self, name: &str) -> Result<Arc<Agent>> {
        let roster = self.roster();
        roster.iter().find(|agent| agent.name() == name).cloned().ok_or_else(|| {
            let names: Vec<_> = roster.iter().map(|agent| agent.name()).collect();
            Error::new(match names.is_empty() {
                true => format!("There is no agent {name:?}, nor any other. Add one first."),
                false => {
                    format!("There is no agent {name:?}. The agents are: {}.", names.join(", "))
                }
            })
        })
    }

    /// Gives the new agent, not yet started.
    pub(crate) fn enrol(&self, role: &str) -> Result<Arc<Agent>> {
        let mut roster = self.roster();
        if roster.len() >= MOST_AGENTS {
            let words = format!("The fleet is full at {MOST_AGENTS} agents. Remove one first.");
            return Err(Error::new(words));
        }
        // Names that differ only in case would share a folder on macOS.
        let is_taken =
            |name: &str| roster.iter().any(|each| each.name().eq_ignore_ascii_case(name));
        let name = free_name(role, is_taken);
        if name.len() > LONGEST_NAME {
            return Err(Error::new(format!(
                "{role} is taken, and a number would make it longer than {LONGEST_NAME} \
                 characters. Choose a shorter role."
            )));
        }
        let agent = Agent::new(self.config().role(role, &name), self.size, self.office.clone());
        roster.push(agent.clone());
        self.office.note(format!("{name} was added"));
        Ok(agent)
    }

    pub(crate) fn strike_off(&self, agent: &Arc<Agent>) {
        self.roster().retain(|each| !Arc::ptr_eq(each, agent));
        self.office.note(format!("{} was removed", agent.name()));
    }

    fn roster(&self) -> MutexGuard<'_, Vec<Arc<Agent>>> {
        self.agents.lock()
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
