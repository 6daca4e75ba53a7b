//! One input, the command that it belongs to, and what has been shown of its output.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use specsmith_terminal::{AgentReport, Command, Ending, Position, ShellPhase, State, Terminal};

use super::echo::Echo;
use super::keystrokes::Keystrokes;
use super::seen::Seen;
use crate::probe;

#[derive(Serialize, Deserialize)]
pub struct Exchange {
    #[serde(skip, default = "Instant::now")]
    pub sent_at: Instant,
    /// The command that the input began or went to. Its end is the end of the exchange.
    pub command: Option<Command>,
    /// The program that got the input, if no shell's prompt did.
    pub typed_into: Option<String>,
    /// How much of a text of several lines has been typed, if not all of it.
    pub typed_bytes: Option<usize>,
    /// The input was typed at a prompt without Enter, so nothing runs until more is sent.
    pub is_unentered: bool,
    pub echo: Echo,
    /// Where the output begins, if not where the command's does.
    pub start: Option<Position>,
    /// Where the echo of typed input begins, and the prompt that stood before it.
    pub origin: Option<(Position, String)>,
    /// The text holds only comments, and a shell may repeat the last exit code for it.
    pub runs_nothing: bool,
    /// The numbers of the last command and of a coding agent's last report, at the time.
    commands: u64,
    reports: u64,
    /// The text that was there before the input. It is left out even when the result is fetched
    /// again.
    seen_before: Seen,
    /// What the replies to this input have shown, and whether one of them gave the final result.
    shown: Mutex<Option<(Seen, bool)>>,
}

impl Exchange {
    /// An exchange without input. It follows the terminal's last command or, if there are no shell
    /// marks, all of its output.
    pub fn observed(state: &State) -> Self {
        let start = match (&state.command, state.shell) {
            (Some(_), _) => None,
            (None, ShellPhase::Unknown) => Some(Position::default()),
            (None, _) => Some(state.cursor),
        };
        Self {
            sent_at: Instant::now(),
            command: state.command.clone(),
            typed_into: None,
            typed_bytes: None,
            is_unentered: false,
            echo: Echo::default(),
            start,
            origin: None,
            runs_nothing: false,
            commands: state.command.as_ref().map_or(0, |command| command.number),
            reports: 0,
            seen_before: Seen::default(),
            shown: Mutex::default(),
        }
    }

    /// `command` is what the shell started for `text`, and `before` is the state before it took the
    /// text.
    pub fn submitted(command: Command, text: &str, before: &State) -> Self {
        let is_comment = |line: &str| line.trim().is_empty() || line.trim().starts_with('#');
        Self {
            commands: command.number,
            command: Some(command),
            start: None,
            runs_nothing: !before.continuing && text.lines().all(is_comment),
            ..Self::observed(before)
        }
    }

    /// Call just before `keystrokes` are typed. `unseen` is the first line of the same program's
    /// output that no reply has shown.
    pub fn typed(
        terminal: &Terminal,
        keystrokes: &Keystrokes,
        typed_into: Option<String>,
        unseen: Option<u64>,
    ) -> Self {
        let state = terminal.state();
        let command = state.command.clone().filter(|command| command.ending().is_none());
        let mut first = unseen.unwrap_or(u64::MAX).min(state.cursor.line);
        let mut origin = Some((state.cursor, probe::text_before(terminal, state.cursor)));
        let mut seen_before = Seen::default();
        if state.full_screen {
            seen_before.screen = terminal.screen_text();
        } else if state.agent.is_some() || typed_into.is_some() && has_footer(terminal, &state) {
            // A coding agent draws its answer above the cursor, over the lines of its composer.
            let own = command.as_ref().map_or(1, |command| command.start.line);
            (first, origin) = (first.min(state.top_line.max(own)), None);
            let known = terminal.text_between(Position { line: first, column: 0 }, None);
            for line in known.iter().filter(|line| unseen.is_none_or(|at| line.number < at)) {
                seen_before.add(line.number, &line.text);
            }
        }
        Self {
            command,
            typed_into,
            echo: Echo::new(keystrokes, terminal.tty_mode()),
            start: Some(Position { line: first, column: 0 }),
            origin,
            reports: state.agent.as_ref().map_or(0, |report| report.number),
            seen_before,
            ..Self::observed(&state)
        }
    }

    /// Ties an exchange that an earlier daemon saved to the terminal's command, if it is current.
    pub fn resumed(self, state: &State) -> Option<Self> {
        let command = self.command.as_ref().and(state.command.clone());
        self.is_current(state).then_some(Self { command, ..self })
    }

    /// No later command has begun.
    pub fn is_current(&self, state: &State) -> bool {
        state.command.as_ref().map_or(0, |command| command.number) == self.commands
    }

    /// Whether this input went to the running program, at the same prompt.
    pub fn was_typed_at(&self, prompt: &str, state: &State) -> bool {
        let is_same = |(_, own): &(_, String)| own == prompt && !prompt.trim().is_empty();
        self.is_current(state) && self.origin.as_ref().is_some_and(is_same)
    }

    pub fn ending(&self) -> Option<Ending> {
        self.command.as_ref()?.ending()
    }

    /// What a coding agent has said since the input.
    pub fn new_report<'a>(&self, state: &'a State) -> Option<&'a AgentReport> {
        state.agent.as_ref().filter(|report| report.number > self.reports)
    }

    pub fn exit_code(&self, ending: Ending, is_silent: bool) -> Option<i32> {
        // A syntax error also runs nothing, but it prints a message, and its exit code is valid.
        let ran_nothing = self.runs_nothing || !ending.ran && is_silent;
        ending.exit_code.filter(|_| !ran_nothing)
    }

    pub fn note_reply(&self, seen: Seen, is_final: bool) {
        *self.shown() = Some((seen, is_final));
    }

    /// What earlier replies have shown. Once the final result has been given, a call without input
    /// gets all of it again. `is_continued` says that this call has more input.
    pub fn seen(&self, is_continued: bool) -> Seen {
        match &*self.shown() {
            Some((seen, is_final)) if is_continued || !is_final => seen.clone(),
            _ => self.seen_before.clone(),
        }
    }

    fn shown(&self) -> MutexGuard<'_, Option<(Seen, bool)>> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether there is text below the cursor, as under the composer of a coding agent.
fn has_footer(terminal: &Terminal, state: &State) -> bool {
    *terminal.line_range().end() > state.cursor.line
}
