//! What is known about a terminal and the program in it, apart from its text.

use std::time::Instant;

use serde::{Deserialize, Serialize};

/// A terminal at one moment. Cheap to take.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// Set once the program has ended and its last output is on the screen.
    pub exit: Option<Exit>,
    pub shell: ShellPhase,
    /// How many prompts have been finished (mark B after mark A). Redrawing one does not count.
    pub prompts: u64,
    /// The running command, or the last one.
    pub command: Option<Command>,
    /// The last mark D, which also follows a line that began no command.
    pub finish: Option<Finish>,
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
    /// Under a full-screen program, where the cursor was when that began.
    pub cursor: Position,
}

/// A place in the text, which keeps its meaning through scrolling, resizing and `clear`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShellPhase {
    /// No mark has been seen.
    #[default]
    Unknown,
    /// After A: the prompt is being drawn.
    Prompting,
    /// After B: the shell reads a command.
    Ready,
    /// After C: a command runs.
    Running,
    /// After D: the next prompt has not begun.
    Finished,
}

/// One command, from mark C to mark D.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Command {
    /// Counts from 1.
    pub number: u64,
    /// Where its output begins.
    pub start: Position,
    /// Where its output ends, once it has.
    pub end: Option<Position>,
    pub exit_code: Option<i32>,
}

/// A shell's return from a line: a command, a syntax error or nothing at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finish {
    /// Counts from 1.
    pub number: u64,
    pub at: Position,
    pub exit_code: Option<i32>,
}

/// What a coding agent says of itself through OSC 7501.
#[derive(Clone, Debug, PartialEq, Eq)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentState {
    Idle,
    Working,
    Blocked,
    Done,
}

/// The leader of the process group that reads the terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreground {
    pub pid: u32,
    pub name: String,
}

/// How the kernel treats input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TtyMode {
    /// Input is held until a line ends, and a long line is cut.
    pub canonical: bool,
    pub echo: bool,
}

impl TtyMode {
    /// A line is being read unseen, as `sudo`, `ssh` and `read -s` do.
    pub fn asks_for_password(self) -> bool {
        self.canonical && !self.echo
    }
}
