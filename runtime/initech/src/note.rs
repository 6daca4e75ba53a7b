//! What the next daemon must know of a running agent. The terminal's keeper holds it in memory,
//! so it survives `kill -9` and never reaches the disk.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::AgentType;
use crate::conversation::Start;

pub type Environment = BTreeMap<String, String>;

/// Later versions of initech read this, so every field needs a default.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub agent: String,
    /// The type that it was started as, which the config may no longer say.
    pub agent_type: AgentType,
    pub start: Start,
    /// The program and the folder that its conversation belongs to.
    pub scope: String,
    pub started_ms: i64,
    /// Why the agent started a new conversation instead of resuming.
    pub notice: Option<String>,
    /// The fleet's environment. A daemon that a command starts after a crash would otherwise give
    /// new agents the environment of that command, which may be another agent's.
    pub environment: Environment,
    pub progress: Progress,
}

/// The part of a note that changes while the agent runs.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub was_ready: bool,
    pub showed_dialog: bool,
    pub has_draft: bool,
    pub has_had_turn: bool,
    /// The id of this run's conversation has been stored.
    pub is_recorded: bool,
    /// The id of the last message that was begun. Later ones have higher ids.
    pub message: i64,
    pub stage: Stage,
}

/// How far a message has got. The stage is recorded before and after each write to the terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// It failed, or it went to an earlier run of the program.
    #[default]
    Unknown,
    WritingText,
    TextWritten,
    PressingKey,
    Submitted,
}
