//! What the member calls the agents in a room.

use specsmith_mcp::Result;
use terebyte_rooms::{Agent, DoorId, MEMBER, Room};

use super::api::ErrorCode;

const MEMBER_NAME: &str = "You";
/// The length of a fingerprint's first group of digits, which is the shortest prefix that is
/// accepted.
const SHORT_FINGERPRINT: usize = 4;

/// Every agent that has had a door, oldest first.
pub struct Names(pub Vec<Agent>);

impl Names {
    pub fn of(room: &Room) -> Result<Self> {
        Ok(Self(room.agents()?))
    }

    /// An agent's name, with its fingerprint if someone else goes by it too.
    pub fn label(&self, door: DoorId) -> String {
        let Some(agent) = self.0.iter().find(|agent| agent.door == door) else {
            return if door == MEMBER { MEMBER_NAME.to_owned() } else { format!("door {door}") };
        };
        let is_namesake =
            |other: &Agent| other.keys != agent.keys && same(&other.name, &agent.name);
        match same(&agent.name, MEMBER_NAME) || self.0.iter().any(is_namesake) {
            true => format!("{} ({})", agent.name, agent.keys.fingerprint()),
            false => agent.name.clone(),
        }
    }

    /// The agent that `typed` names. Open doors are preferred to closed ones.
    pub fn find(&self, typed: &str) -> Result<&Agent> {
        let typed = typed.trim().to_lowercase();
        // Numbers and fingerprints are tried before names, because an agent could name itself after
        // another's.
        let tests: [&dyn Fn(&Agent) -> bool; 4] = [
            &|agent| agent.door.to_string() == typed || agent.keys.fingerprint() == typed,
            &|agent| same(&agent.name, &typed),
            &|agent| same(&self.label(agent.door), &typed),
            &|agent| {
                typed.len() >= SHORT_FINGERPRINT && agent.keys.fingerprint().starts_with(&typed)
            },
        ];
        let matching = |test: &&dyn Fn(&Agent) -> bool| -> Vec<&Agent> {
            self.0.iter().filter(|agent| test(agent)).collect()
        };
        let found = tests.iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default();
        let unclosed: Vec<_> = found.iter().copied().filter(|one| one.revoked.is_none()).collect();
        match (&unclosed[..], found.last()) {
            ([only], _) | ([], Some(only)) => Ok(only),
            ([], None) => Err(ErrorCode::AgentNotFound.error(format!(
                "No agent in this room is called “{typed}”. `terebyte member doors` lists them."
            ))),
            (several, _) => {
                let prints: Vec<_> = several.iter().map(|one| one.keys.fingerprint()).collect();
                Err(ErrorCode::AgentNotFound.error(format!(
                    "Several agents are called “{typed}”. Give one's fingerprint instead: {}.",
                    prints.join(", ")
                )))
            }
        }
    }
}

pub fn same(one: &str, other: &str) -> bool {
    use unicode_normalization::UnicodeNormalization;
    one.to_lowercase().nfc().eq(other.to_lowercase().nfc())
}
