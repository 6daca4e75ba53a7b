//! One input and what has come of it, judged against the terminal as it was just before.

use std::sync::Arc;
use std::time::{Duration, Instant};

use specsmith_terminal::{AgentReport, Finish, Position, ShellPhase, State, Terminal};

use super::echo::Echo;
use super::keystrokes::Keystrokes;

/// How long a shell may take to act on a line before it counts as having ignored it.
const READING_DELAY: Duration = Duration::from_secs(3);

pub struct Exchange {
    pub sent_at: Instant,
    /// The input went to the line editor of a shell that marks its commands.
    pub at_prompt: bool,
    pub echo: Echo,
    /// What a REPL showed before the input, and will show again after its answer.
    pub prompt: String,
    /// Empty unless the output was a whole screen.
    pub screen_before: String,
    before: Counts,
    origin: Position,
    lines_entered: usize,
    /// How many lines the input fills at a prompt.
    height: u64,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    commands: u64,
    finishes: u64,
    reports: u64,
}

/// Where an exchange's output is.
pub enum Place {
    /// The shell has not acted on the input.
    Nowhere,
    /// The program draws all over the screen.
    Screen,
    /// Between a shell's marks, or after its echo.
    Marked { start: Position, end: Option<Position> },
    /// After the cursor, mixed with the echo.
    Echoed { start: Position, end: Option<Position> },
}

impl Counts {
    fn of(state: &State) -> Self {
        Self {
            commands: state.command.map_or(0, |command| command.number),
            finishes: state.finish.map_or(0, |finish| finish.number),
            reports: state.agent.as_ref().map_or(0, |report| report.number),
        }
    }
}

impl Exchange {
    /// Call just before `keystrokes` are written.
    pub fn begin(terminal: &Terminal, keystrokes: &Keystrokes) -> Self {
        let state = terminal.state();
        let origin = state.cursor;
        let prompt = terminal.text_between(Position { column: 0, ..origin }, Some(origin)).pop();
        Self {
            sent_at: Instant::now(),
            at_prompt: state.shell == ShellPhase::Ready,
            echo: Echo::new(keystrokes, terminal.tty_mode()),
            prompt: prompt.map(|line| line.text.trim_end().to_owned()).unwrap_or_default(),
            screen_before: if is_drawn(&state) { terminal.screen_text() } else { String::new() },
            before: Counts::of(&state),
            origin,
            lines_entered: keystrokes.lines_entered(state.bracketed_paste),
            height: keystrokes.text.split('\n').count() as u64,
        }
    }

    /// What a call without input waits on: `latest`, unless a command has begun that it did not
    /// begin, and then that command. In a session without marks, all of its output.
    pub fn current(latest: Option<Arc<Self>>, terminal: &Terminal) -> Arc<Self> {
        let state = terminal.state();
        let now = Counts::of(&state);
        let is_current = |latest: &Arc<Self>| {
            now.commands <= latest.before.commands + u64::from(latest.at_prompt)
        };
        latest.filter(is_current).unwrap_or_else(|| {
            let has_ended = state.command.is_none_or(|command| command.end.is_some());
            Arc::new(Self {
                sent_at: Instant::now(),
                at_prompt: state.shell != ShellPhase::Unknown,
                echo: Echo::default(),
                prompt: String::new(),
                screen_before: String::new(),
                before: Counts {
                    commands: now.commands.saturating_sub(1),
                    finishes: now.finishes.saturating_sub(has_ended.into()),
                    reports: 0,
                },
                origin: if state.shell == ShellPhase::Unknown {
                    Position::default()
                } else {
                    state.cursor
                },
                lines_entered: 0,
                height: 1,
            })
        })
    }

    /// While the shell has yet to act on an entered line, the time at which to stop expecting it.
    pub fn unread_until(&self, state: &State) -> Option<Instant> {
        let is_unread = self.at_prompt
            && self.lines_entered > 0
            && !self.began_command(state)
            && self.finish(state).is_none()
            && !self.is_incomplete(state);
        Some(self.sent_at + READING_DELAY).filter(|limit| is_unread && Instant::now() < *limit)
    }

    /// The shell asks for the rest of a command.
    pub fn is_incomplete(&self, state: &State) -> bool {
        state.shell == ShellPhase::Ready
            && state.continuing
            && state.input_start.line > self.origin.line
    }

    /// The input sits at a prompt, and nothing will run until more comes.
    pub fn is_unentered(&self, state: &State) -> bool {
        self.at_prompt && self.lines_entered == 0 && state.shell == ShellPhase::Ready
    }

    /// Some of the input may be left for the shell to read when the command ends.
    pub fn may_run_more(&self) -> bool {
        self.lines_entered > usize::from(self.at_prompt)
    }

    /// The shell's return to its prompt, unless it has begun another command since.
    pub fn finish(&self, state: &State) -> Option<Finish> {
        state.finish.filter(|finish| {
            finish.number > self.before.finishes
                && !(self.may_run_more() && state.shell == ShellPhase::Running)
        })
    }

    /// What a coding agent has said since the input.
    pub fn new_report<'a>(&self, state: &'a State) -> Option<&'a AgentReport> {
        state.agent.as_ref().filter(|report| report.number > self.before.reports)
    }

    pub fn exit_code(&self, state: &State, is_silent: bool) -> Option<i32> {
        if let Some(exit) = state.exit {
            return Some(exit.code);
        }
        // After an empty line or a comment, a shell repeats the code of the command before.
        let ran_nothing = self.at_prompt && !self.began_command(state) && is_silent;
        self.finish(state).filter(|_| !ran_nothing)?.exit_code
    }

    pub fn place(&self, state: &State) -> Place {
        let finish = self.finish(state);
        if finish.is_none() && is_drawn(state) {
            return Place::Screen;
        }
        let end = match finish {
            Some(finish) => Some(finish.at),
            None if self.is_incomplete(state) => Some(Position { column: 0, ..state.input_start }),
            None => None,
        };
        let below = |lines| Position { line: self.origin.line + lines, column: 0 };
        match state.command.filter(|_| self.began_command(state)) {
            Some(command) if self.at_prompt && command.number > self.before.commands + 1 => {
                Place::Marked { start: below(1), end }
            }
            Some(command) => Place::Marked { start: command.start, end: command.end },
            // A syntax error is printed without a command having begun.
            None if self.at_prompt && end.is_some() => {
                Place::Marked { start: below(self.height), end }
            }
            None if self.at_prompt && self.lines_entered > 0 => Place::Nowhere,
            None => Place::Echoed { start: self.origin, end },
        }
    }

    fn began_command(&self, state: &State) -> bool {
        Counts::of(state).commands > self.before.commands
    }
}

/// Coding agents redraw above the cursor even when they stay on the main screen.
fn is_drawn(state: &State) -> bool {
    state.full_screen || state.agent.is_some()
}
