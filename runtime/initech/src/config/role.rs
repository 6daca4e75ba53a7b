//! How each agent is run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{WorktreePlan, Worktrees};

/// Programs that only start the one named after them.
const LAUNCHERS: [&str; 6] = ["env", "npx", "bunx", "pnpx", "nice", "caffeinate"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Role {
    pub name: String,
    /// The program and all its arguments; never empty.
    pub command: Vec<String>,
    /// Where it starts, unless it has a worktree.
    pub dir: PathBuf,
    pub worktree: Option<WorktreePlan>,
    pub instructions: Option<String>,
    /// The other agents that the config names.
    pub team: Vec<String>,
    pub agent_type: AgentType,
    pub submit_key: Option<SubmitKey>,
    pub bracketed_paste: bool,
    /// It may press keys in other panes, and so approve their commands.
    pub is_supervisor: bool,
    /// Allows the program to use the alternate screen, which has no scrollback for a peek to read.
    pub alternate_screen: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AgentType {
    ClaudeCode,
    Codex,
    Gemini,
    OpenCode,
    #[default]
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubmitKey {
    Enter,
    CtrlEnter,
}

/// The settings from which each agent's [`Role`] is made, also for agents that are added later.
#[derive(Clone, Debug)]
pub(super) struct RoleSettings {
    pub claude_command: Vec<String>,
    pub claude_args: Vec<String>,
    pub overrides: BTreeMap<String, Override>,
    pub names: Vec<String>,
    pub worktrees: Option<Worktrees>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Override {
    pub command: Option<Vec<String>>,
    pub claude_args: Option<Vec<String>>,
    pub dir: Option<PathBuf>,
    pub agent_type: Option<AgentType>,
    pub submit_key: Option<SubmitKey>,
    pub no_bracketed_paste: bool,
    pub supervisor: bool,
    pub instructions: Option<String>,
    pub no_worktree: bool,
    pub alternate_screen: bool,
}

impl RoleSettings {
    pub fn role(&self, role: &str, name: &str, root: &Path) -> Role {
        let own = self.overrides.get(role).cloned().unwrap_or_default();
        let arguments = own.claude_args.as_deref().unwrap_or(&self.claude_args);
        let command = own.command.unwrap_or_else(|| [&self.claude_command, arguments].concat());
        let start = root.join(own.dir.clone().unwrap_or_default());
        let worktrees = self.worktrees.as_ref().filter(|_| !own.no_worktree);
        Role {
            name: name.to_owned(),
            worktree: worktrees.and_then(|worktrees| worktrees.plan(name, &start)),
            instructions: own.instructions,
            team: self.names.iter().filter(|other| *other != name).cloned().collect(),
            dir: root.join(own.dir.filter(|_| name == role).unwrap_or_else(|| name.into())),
            agent_type: own.agent_type.unwrap_or_else(|| AgentType::of(&command)),
            submit_key: own.submit_key,
            bracketed_paste: !own.no_bracketed_paste,
            is_supervisor: own.supervisor,
            alternate_screen: own.alternate_screen,
            command,
        }
    }
}

impl AgentType {
    pub(super) const ALL: [Self; 5] =
        [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::OpenCode, Self::Generic];

    /// The name as it is written in `initech.yaml`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Generic => "generic",
        }
    }

    pub(crate) fn of(command: &[String]) -> Self {
        let words = command.iter().filter(|word| !word.starts_with('-') && !word.contains('='));
        let program = words
            .filter_map(|word| word.rsplit('/').next()?.split('@').next())
            .find(|name| !LAUNCHERS.contains(name));
        match program {
            Some("claude" | "claude-code") => Self::ClaudeCode,
            Some("codex") => Self::Codex,
            Some("gemini" | "gemini-cli") => Self::Gemini,
            Some("opencode" | "opencode-ai") => Self::OpenCode,
            _ => Self::Generic,
        }
    }
}
