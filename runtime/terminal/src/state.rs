//! What is known about a terminal and the program in it, apart from its text.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::Notice;

/// A terminal at one moment. Cheap to take.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// Set once the program has ended and its last output is on the screen.
    pub exit: Option<Exit>,
    pub shell: ShellPhase,
    /// How many prompts have been finished (mark B after mark A). Redrawing one does not count.
    pub prompts: u64,
    /// The command line that the shell is working on, or the last one.
    pub command: Option<Command>,
    /// Where the last prompt ended (mark B).
    pub input_start: Position,
    /// The last prompt asks for the rest of a command (mark A with `k=s`).
    pub continuing: bool,
    /// The last OSC 7501 report. It is dropped when the shell's command ends.
    pub agent: Option<AgentReport>,
    pub last_output: Option<Instant>,
    /// How many bytes the program has written.
    pub output_bytes: u64,
    /// The alternate screen is showing.
    pub full_screen: bool,
    pub bracketed_paste: bool,
    pub title: Option<String>,
    pub bells: u64,
    pub notice: Option<Notice>,
    /// Under a full-screen program, where the cursor was when that began.
    pub cursor: Position,
    /// The line in the main screen's top row. Earlier lines can no longer change.
    pub top_line: u64,
}

/// A place in the text, which keeps its meaning through scrolling, resizing and `clear`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The logical line, from 1. Rows that wrap are one line.
    pub line: u64,
    /// Characters of that line before this place.
    pub column: usize,
}

impl Default for Position {
    fn default() -> Self {
        Self { line: 1, column: 0 }
    }
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// As a shell reports it: 128 plus the signal's number if one ended it.
    pub code: i32,
    pub signal: Option<i32>,
}

impl Exit {
    pub(crate) const KILLED: Self = Self::from_signal(libc::SIGKILL);

    pub(crate) const fn from_signal(signal: i32) -> Self {
        Self { code: 128 + signal, signal: Some(signal) }
    }
}

/// Where a shell is, by its OSC 133 marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ShellPhase {
    /// No mark has been seen.
    #[default]
    Unknown,
    /// After A: the prompt is being drawn.
    Prompting,
    /// After B: the shell reads a command.
    Ready,
    /// After T: the shell has taken a command from its owner, and has yet to start it.
    Taken,
    /// After C: a command runs.
    Running,
    /// After D: the next prompt has not begun.
    Finished,
}

/// One line that a shell was given: a command, a syntax error or nothing at all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    /// Counts from 1.
    pub number: u64,
    /// The number that the shell's mark T carried. A line that was typed has none.
    pub ticket: Option<u64>,
    /// Where its output begins. This moves once, when a command that was taken starts.
    pub start: Position,
    #[serde(with = "ending")]
    pub(crate) ending: Arc<OnceLock<Ending>>,
}

impl Command {
    /// How it ended. Clones share this value, so an old clone still sees it after later commands.
    pub fn ending(&self) -> Option<Ending> {
        self.ending.get().copied()
    }
}

/// Serializes the shared ending as its current value.
mod ending {
    use serde::{Deserializer, Serializer};

    use super::*;

    pub fn serialize<S: Serializer>(cell: &OnceLock<Ending>, to: S) -> Result<S::Ok, S::Error> {
        cell.get().serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Arc<OnceLock<Ending>>, D::Error> {
        Ok(Arc::new(Option::<Ending>::deserialize(from)?.map(OnceLock::from).unwrap_or_default()))
    }
}

/// The result of a [`Command`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// Its output lies between these two.
    pub start: Position,
    pub end: Position,
    pub exit_code: Option<i32>,
    /// The shell started something. If not, `exit_code` may be that of the command before.
    pub ran: bool,
    /// The shell asks for the rest of the command.
    pub incomplete: bool,
}

/// The status that a coding agent reports through OSC 7501.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentReport {
    /// Counts reports from 1, so that a repeated state can be told from an old one.
    pub number: u64,
    pub state: AgentState,
    pub app: Option<String>,
    /// Why it is blocked, such as `permission`.
    pub kind: Option<String>,
    pub message: Option<String>,
    /// Its turn ended in an error, such as the API's, which `message` may describe.
    pub has_failed: bool,
    /// What it has running in the background.
    pub background: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AgentState {
    Idle,
    Working,
    Blocked,
    Done,
}

/// The leader of the process group that reads the terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Foreground {
    pub pid: u32,
    pub name: String,
    /// Changes when the process runs another program, even one of the same name.
    pub image: u64,
}

/// Whether the foreground programs are reading the terminal, from least to most certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    /// They all wait for something else.
    No,
    /// One is computing, and none is reading.
    Busy,
    /// The system does not say, as for a program that runs as another user.
    Unknown,
    /// One waits for the keyboard among other things, as servers and line editors do.
    Polling,
    /// One thread is blocked on the keyboard, while others may work.
    Blocked,
    /// Nothing can go on until a key comes.
    Stopped,
}

/// How the kernel treats input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TtyMode {
    /// Input is held until a line ends, and a long line is cut.
    pub canonical: bool,
    pub echo: bool,
    /// Enter arrives as a line feed. Line editors turn this off, and `read -n` does not.
    pub maps_enter: bool,
    /// A line feed that the program prints also returns to the first column.
    pub maps_newline: bool,
}

impl TtyMode {
    /// A line is being read unseen, as `sudo`, `ssh` and `read -s` do.
    pub fn asks_for_password(self) -> bool {
        self.canonical && !self.echo
    }
}
