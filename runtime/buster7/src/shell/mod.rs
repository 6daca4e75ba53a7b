//! What buster7 adds to bash, zsh and fish, on top of the user's own files.
//!
//! A command is never typed. It is left in a file of the session's folder, and one key makes the
//! shell's hooks take it from there and say so in a mark. The terminal engine's `marks` reads those.

mod link;
mod start;

use std::path::Path;

use serde::{Deserialize, Serialize};
use specsmith_terminal::Foreground;

pub use self::link::{Hooks, Link, SavedLink, TAKE_KEY};
pub use self::start::{command_arguments, fallback, prepare, session_folders};

/// A shell that we have hooks for.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Bash,
    Zsh,
    Fish,
}

impl Kind {
    /// `program` is a path or a process's name.
    pub fn of(program: &str) -> Option<Self> {
        match Path::new(program).file_name()?.to_str()?.trim_start_matches('-') {
            "bash" => Some(Self::Bash),
            "zsh" => Some(Self::Zsh),
            "fish" => Some(Self::Fish),
            _ => None,
        }
    }

    fn hooks_file(self) -> &'static str {
        match self {
            Self::Bash => "hooks.bash",
            Self::Zsh => "hooks.zsh",
            Self::Fish => "hooks.fish",
        }
    }
}

/// Whether a shell was started to give prompts, and not to run a script or a `-c` command.
pub fn is_interactive(shell: &Foreground) -> bool {
    const TAKE_A_VALUE: [&str; 6] = ["--rcfile", "--init-file", "--init-command", "-C", "-o", "-O"];
    let Some(arguments) = shell.arguments() else { return false };
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if TAKE_A_VALUE.contains(&argument.as_str()) {
            arguments.next();
        } else if !argument.starts_with(['-', '+']) {
            return false;
        }
    }
    true
}
