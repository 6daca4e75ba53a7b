//! Finds out what would receive input that is typed now: a shell's prompt, a program that is
//! reading, or nothing.

use std::time::{Duration, Instant};

use specsmith_terminal::{Foreground, Position, Reading, ShellPhase, State, Terminal, TtyMode};

use crate::shell::{self, Hooks, Kind, Link};

/// The pause in output that ends a `settle` wait, unless the caller gives another.
pub const QUIET_PERIOD: Duration = Duration::from_millis(300);
/// How long a program that reads must be silent before it counts as having stopped for input.
const MIN_IDLE_TIME: Duration = Duration::from_secs(1);

pub enum InputTarget {
    /// A shell with our hooks is at its prompt.
    Prompt(Foreground),
    /// A shell that was started inside the session is at its prompt, and can be given the hooks.
    NewShell(Foreground, Kind),
    /// A shell that cannot have the hooks, such as dash, is at its prompt.
    PlainPrompt,
    /// A program would get what is typed now.
    Reader(Foreground),
    /// The system does not say whether this program reads, and nothing on the screen suggests it.
    Unknown(Foreground),
    /// Nothing is reading, so input would stay in the terminal's queue until something does.
    Busy(Reading),
}

/// Inspects one session's terminal.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub terminal: &'a Terminal,
    pub link: &'a Link,
    /// The session was started with a shell, and not with a command.
    pub is_shell: bool,
}

impl Probe<'_> {
    pub fn input_target(self, state: &State) -> InputTarget {
        // A shell that has just ended a command is about to draw its prompt, so skip the system
        // calls.
        let is_between = matches!(state.shell, ShellPhase::Finished | ShellPhase::Prompting);
        if is_between && state.last_output.is_some_and(|last| last.elapsed() < QUIET_PERIOD) {
            return InputTarget::Busy(Reading::Busy);
        }
        let (Some(program), Some(mode)) = (self.terminal.foreground(), self.terminal.tty_mode())
        else {
            return InputTarget::Busy(Reading::Busy);
        };
        let kind = Kind::of(&program.name);
        let is_hooked = kind.is_some() || program.pid == self.terminal.pid();
        if state.shell == ShellPhase::Ready && is_hooked && !mode.canonical && !state.full_screen {
            return InputTarget::Prompt(program);
        }
        // The order matters: a program still appears to be waiting until it has read its input.
        let (has_input, reading) = (self.terminal.has_unread_input(), self.terminal.reading());
        let may_be_shell = kind.is_some() || self.is_shell && program.pid == self.terminal.pid();
        let seems_to_read = !mode.canonical || reading >= Reading::Polling;
        let has_changed = || {
            self.terminal.foreground().as_ref() != Some(&program)
                || self.terminal.tty_mode() != Some(mode)
                || may_be_shell && !self.is_waiting(state, reading)
        };
        // The reader may be the shell itself, at a prompt whose mark we have not parsed yet.
        if seems_to_read && has_changed() {
            return InputTarget::Busy(Reading::Busy);
        }
        if reading >= Reading::Unknown
            && let Some(prompt) = self.prompt_without_hooks(&program, state, mode)
        {
            return if has_input { InputTarget::Busy(Reading::Busy) } else { prompt };
        }
        let shows_question = !mode.echo || state.cursor.column > 0;
        match reading {
            _ if !mode.canonical || state.agent.is_some() => InputTarget::Reader(program),
            Reading::Polling | Reading::Blocked | Reading::Stopped => InputTarget::Reader(program),
            Reading::Unknown if shows_question => InputTarget::Reader(program),
            Reading::Unknown => InputTarget::Unknown(program),
            Reading::No | Reading::Busy => InputTarget::Busy(reading),
        }
    }

    /// The foreground process is waiting, and `state` reflects all that it has printed.
    fn is_waiting(self, state: &State, reading: Reading) -> bool {
        reading >= Reading::Unknown
            && self.terminal.is_up_to_date()
            && self.terminal.state().output_bytes == state.output_bytes
    }

    fn prompt_without_hooks(
        self,
        program: &Foreground,
        state: &State,
        mode: TtyMode,
    ) -> Option<InputTarget> {
        let Some(kind) = Kind::of(&program.name) else {
            let is_first = self.is_shell && program.pid == self.terminal.pid();
            return (is_first && self.link.kind.is_none()).then_some(InputTarget::PlainPrompt);
        };
        let edits_a_line = !mode.canonical && (state.bracketed_paste || !mode.maps_enter);
        if !edits_a_line {
            return None;
        }
        let has_failed = match self.link.hooks_of(program) {
            None if shell::is_interactive(program) => {
                return Some(InputTarget::NewShell(program.clone(), kind));
            }
            None => false,
            Some(Hooks::Offered) => true,
            // The user's files have kept the hooks from marking the prompt.
            Some(Hooks::Working) => state.shell == ShellPhase::Prompting,
        };
        let is_quiet = state.last_output.is_none_or(|last| last.elapsed() >= QUIET_PERIOD);
        has_failed.then_some(if is_quiet {
            InputTarget::PlainPrompt
        } else {
            InputTarget::Busy(Reading::Busy)
        })
    }

    /// A shell with hooks has acted on all of its input, and is still at its prompt.
    pub fn is_idle_at_prompt(self) -> bool {
        let state = self.terminal.state();
        matches!(self.input_target(&state), InputTarget::Prompt(_))
            && !self.terminal.has_unread_input()
            && self.is_waiting(&state, self.terminal.reading())
    }

    /// A shell is at a prompt that no mark has announced.
    pub fn is_at_unmarked_prompt(self, state: &State) -> bool {
        matches!(self.input_target(state), InputTarget::NewShell(..) | InputTarget::PlainPrompt)
    }

    /// Whether the program asks for a password or has stopped for other input. A server that polls
    /// its keyboard does not count, because it has other work and shows no question.
    pub fn has_stopped(self, state: &State, silent_since: Instant) -> bool {
        let silence = silent_since.elapsed();
        let asks_for_password = || self.terminal.tty_mode().is_some_and(TtyMode::asks_for_password);
        if state.cursor.column > 0 && silence >= QUIET_PERIOD && asks_for_password() {
            return true;
        }
        if state.agent.is_some() || silence < MIN_IDLE_TIME {
            return false;
        }
        let reading = self.terminal.reading();
        let is_asking = match reading {
            Reading::No | Reading::Busy => false,
            Reading::Stopped => true,
            Reading::Blocked => state.full_screen || state.cursor.column > 0,
            Reading::Unknown | Reading::Polling => {
                state.full_screen || looks_like_prompt(&text_before(self.terminal, state.cursor))
            }
        };
        is_asking && !self.terminal.has_unread_input() && self.is_waiting(state, reading)
    }
}

/// Whether a coding agent has the keyboard. Not all of them report their state.
pub fn has_coding_agent(terminal: &Terminal) -> bool {
    const PROGRAMS: [&str; 3] = ["claude", "codex", "gemini"];
    terminal.state().agent.is_some()
        || terminal.foreground().is_some_and(|program| PROGRAMS.contains(&program.name.as_str()))
}

/// The text of a line up to `at`, with its trailing blanks.
pub fn text_before(terminal: &Terminal, at: Position) -> String {
    let line = terminal.text_between(Position { column: 0, ..at }, Some(at)).pop();
    let text = line.map(|line| line.text).unwrap_or_default();
    // `format!` cannot do this, since it panics at a width of over 65,535.
    let blanks = " ".repeat(at.column.saturating_sub(text.chars().count()));
    text + &blanks
}

/// Tells `(Pdb) ` and `Name: ` from `Downloading... ` and `42%`.
fn looks_like_prompt(text: &str) -> bool {
    let words = text.trim_end();
    let is_progress = words.ends_with(['.', '…'])
        || words.strip_suffix('%').is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()));
    let invites = words.len() < text.len() || words.ends_with(['>', ':', '?', '$', '#', ']']);
    !words.is_empty() && invites && !is_progress
}
