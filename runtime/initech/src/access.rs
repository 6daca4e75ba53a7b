//! What an agent may not do to the others, unless its role is a supervisor.
//!
//! A caller is identified by the environment variables of its pane. Agents run as the same user as
//! the person, so these checks prevent mistakes but cannot stop a determined agent.

use specsmith_mcp::{Context, Error, Result};

use crate::agent::Agent;
use crate::roster::Roster;
use crate::variables;

/// Refuses a call from an agent that is not a supervisor. `action` completes the error message, for
/// example "press keys".
pub fn require_supervisor(roster: &Roster, context: &Context, action: &str) -> Result<()> {
    let pane = context.caller().and_then(|caller| caller.env.get(variables::AGENT));
    match pane.filter(|name| !name.is_empty()) {
        Some(name) if !roster.find(name).is_ok_and(|agent| agent.role().is_supervisor) => {
            Err(refusal(name, action))
        }
        _ => Ok(()),
    }
}

/// Only a supervisor may send a coding agent a message that starts with `!`, because the agent runs
/// such a message in a shell without asking for approval.
pub fn check_message(roster: &Roster, context: &Context, to: &Agent, text: &str) -> Result<()> {
    match text.trim_start().starts_with('!') && to.is_coding_agent() {
        true => require_supervisor(roster, context, "send a coding agent a shell command with `!`"),
        false => Ok(()),
    }
}

pub fn refusal(agent: &str, action: &str) -> Error {
    Error::new(format!(
        "{agent} may not {action}, because one agent does not approve commands for another. Ask \
         the person, who can do it or give this role `supervisor: true` in initech.yaml."
    ))
}
