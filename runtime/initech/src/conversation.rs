//! Gives each coding agent its own conversation, and resumes it at the next start.
//!
//! Conversations are resumed by id. Resuming the folder's most recent conversation would pick the
//! wrong one when two agents share a folder.

mod discovery;

use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use specsmith_terminal::{Launch, Terminal};

pub use self::discovery::{current_id, follow_gemini_clears};
use crate::briefing::insert_arguments;
use crate::config::{AgentType, Role};
use crate::note::Progress;

const NEW_ID_FLAG: &str = "--session-id";
/// What Claude Code, Codex and Gemini CLI say before they exit, if they have nothing to resume.
const NOT_FOUND: [&str; 3] =
    ["No conversation found", "No saved session found", "Error resuming session"];
/// How many of its last lines may hold the reason why a program exited.
const LAST_LINES: usize = 6;

/// A conversation that has had a turn, and so can be resumed.
#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub id: String,
    /// The program and the folder that it belongs to.
    pub scope: String,
}

/// Which conversation one run of a program begins with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Start {
    /// Whichever the role's command chooses.
    #[default]
    AsConfigured,
    /// A new one, with an id of our choice if the program takes one.
    New(Option<String>),
    Resume(String),
}

impl Start {
    pub fn choose(role: &Role, last: Option<String>, is_fresh: bool) -> Self {
        match last.filter(|_| is_resumable(role) && !is_fresh) {
            Some(id) => Self::Resume(id),
            None if continue_flag(role).is_some() && !is_fresh => Self::AsConfigured,
            None => Self::new(role),
        }
    }

    fn new(role: &Role) -> Self {
        let takes_id = is_resumable(role) && AgentType::of(&role.command) != AgentType::Codex;
        Self::New(takes_id.then(random_uuid).flatten())
    }

    pub fn id(&self) -> Option<&str> {
        match self {
            Self::New(Some(id)) | Self::Resume(id) => Some(id),
            _ => None,
        }
    }

    /// Returns the role with its `--continue` flag removed, unless the start is `AsConfigured`.
    pub fn adapt(&self, role: &Role) -> Role {
        let mut adapted = role.clone();
        if let Some(at) = continue_flag(role).filter(|_| *self != Self::AsConfigured) {
            adapted.command.remove(at);
        }
        adapted
    }

    /// Call it last, since Codex's subcommand must come before its other arguments.
    pub fn add_arguments(&self, role: &Role, launch: &mut Launch) {
        let (flag, id) = match (self, AgentType::of(&role.command)) {
            (Self::Resume(id), AgentType::Codex) => ("resume", id),
            (Self::Resume(id), _) => ("--resume", id),
            (Self::New(Some(id)), _) => (NEW_ID_FLAG, id),
            _ => return,
        };
        insert_arguments(launch, flag, id.clone());
    }

    /// If the program exited because it could not start this way, returns the next way to try and a
    /// notice for the user.
    pub fn fallback(
        &self,
        role: &Role,
        terminal: &Terminal,
        progress: Progress,
    ) -> Option<(Self, String)> {
        terminal.state().exit.filter(|exit| exit.code != 0 && exit.signal.is_none())?;
        // Whitespace is ignored, because a narrow pane can wrap a phrase anywhere.
        let shows = |phrase: &str, lines| {
            let text = terminal.last_lines(lines).into_iter().map(|line| line.text);
            without_spaces(&text.collect::<String>()).contains(&without_spaces(phrase))
        };
        let found_none = || NOT_FOUND.iter().any(|phrase| shows(phrase, LAST_LINES));
        let never_began = !progress.was_ready && !progress.showed_dialog;
        match self {
            Self::AsConfigured if continue_flag(role).is_some() && found_none() => {
                Some((Self::new(role), "has no conversation to continue".into()))
            }
            Self::Resume(id) if never_began || found_none() => Some((
                Self::new(role),
                format!("could not resume its conversation {id}, and has started a new one"),
            )),
            // An older version refuses the flag, and may print its whole help after that.
            Self::New(Some(_)) if never_began && shows(NEW_ID_FLAG.trim_matches('-'), 200) => Some(
                (Self::New(None), format!("does not take {NEW_ID_FLAG}, so it may not be resumed")),
            ),
            _ => None,
        }
    }
}

/// Whether initech chooses this role's conversation. A wrapper script may not accept the arguments
/// for that, so this goes by the command's name and ignores `agent_type`.
pub fn is_resumable(role: &Role) -> bool {
    use AgentType::{ClaudeCode, Codex, Gemini};
    matches!(AgentType::of(&role.command), ClaudeCode | Codex | Gemini) && !chooses_its_own(role)
}

/// Whether the command names a conversation itself, or runs without one.
pub fn chooses_its_own(role: &Role) -> bool {
    let words: &[&str] = match AgentType::of(&role.command) {
        AgentType::ClaudeCode => {
            &["--resume", "-r", NEW_ID_FLAG, "--fork-session", "--from-pr", "--print", "-p"]
        }
        AgentType::Codex => &["resume", "fork", "exec", "agents", "--remote", "--cloud"],
        AgentType::Gemini => &["--resume", "-r", NEW_ID_FLAG, "--session-file", "--prompt", "-p"],
        AgentType::OpenCode | AgentType::Generic => &[],
    };
    role.command.iter().filter_map(|word| word.split('=').next()).any(|word| words.contains(&word))
}

/// Identifies the role's program and folder. A conversation is resumed only if both are unchanged.
pub fn scope(role: &Role) -> String {
    let folder = role.worktree.as_ref().map_or(&role.dir, |plan| &plan.folder);
    format!("{} in {}", AgentType::of(&role.command).name(), folder.display())
}

fn continue_flag(role: &Role) -> Option<usize> {
    // To a wrapper such as `sh`, `-c` means something else.
    let is_claude = AgentType::of(&role.command) == AgentType::ClaudeCode;
    role.command.iter().rposition(|word| word == "--continue" || is_claude && word == "-c")
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

fn random_uuid() -> Option<String> {
    let mut bytes = [0; 16];
    SystemRandom::new().fill(&mut bytes).ok()?;
    Some(uuid::Builder::from_random_bytes(bytes).into_uuid().to_string())
}
