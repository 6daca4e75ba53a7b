//! One named terminal.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use specsmith_mcp::{Context, Error, Result};
use specsmith_terminal::{self as terminal, AgentState, ShellPhase, Size, State, Terminal};

use crate::api::{self, ErrorCode, SessionState};
use crate::launch::{Plan, Program};
use crate::watcher::Watcher;
use crate::{budget, send};

/// The longest wait for a new session's first screen.
const START_UP: Duration = Duration::from_secs(5);
/// An rc file that stays silent this long after printing may be asking a question.
const RC_FILE_PAUSE: Duration = Duration::from_secs(1);
/// How much of a command or a folder a description shows.
const SHOWN_BYTES: usize = 2000;

/// A terminal that the daemon keeps until it is killed.
pub struct Session {
    id: String,
    name: String,
    workspace: Option<String>,
    program: Program,
    first_folder: PathBuf,
    created_at: Timestamp,
    terminal: Terminal,
    pub(crate) senders: send::Senders,
    pub(crate) person: terminal::Person,
}

impl Session {
    /// Blocks while the program starts.
    pub(crate) fn start(plan: Plan, name: String) -> Result<Self> {
        let Plan { id, workspace, program, launch, .. } = plan;
        let first_folder = launch.cwd.clone();
        let terminal = Terminal::spawn(launch).map_err(|error| {
            ErrorCode::TerminalFailed.error(format!(
                "No session was made: {}. Check that SHELL, in env or in your environment, \
                 names a shell.",
                budget::abridged(&error.to_string(), SHOWN_BYTES)
            ))
        })?;
        let (created_at, senders) = (Timestamp::now(), send::Senders::default());
        let person = terminal::Person::default();
        Ok(Self {
            id,
            workspace,
            name,
            program,
            first_folder,
            created_at,
            terminal,
            senders,
            person,
        })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The id of the workspace that it started in.
    pub fn workspace(&self) -> Option<&str> {
        self.workspace.as_deref()
    }

    pub fn terminal(&self) -> &Terminal {
        &self.terminal
    }

    pub fn state(&self) -> SessionState {
        let state = self.terminal.state();
        if state.exit.is_some() {
            return SessionState::Exited;
        }
        match (state.agent.as_ref().map(|report| report.state), state.shell) {
            (Some(AgentState::Working), _) => SessionState::Running,
            (Some(AgentState::Blocked), _) => SessionState::Waiting,
            (Some(AgentState::Idle | AgentState::Done), _) => SessionState::Idle,
            (None, ShellPhase::Ready) if state.continuing => SessionState::Waiting,
            (None, ShellPhase::Finished | ShellPhase::Prompting | ShellPhase::Ready) => {
                SessionState::Idle
            }
            _ if self.asks_for_password(&state) => SessionState::Waiting,
            _ if self.is_unmarked_shell_in_front() => SessionState::Idle,
            _ => SessionState::Running,
        }
    }

    pub fn describe(&self) -> api::Session {
        let size = self.terminal.size();
        let (Program::Shell { path: command, .. } | Program::Command(command)) = &self.program;
        let cwd = self.terminal.cwd().unwrap_or_else(|| self.first_folder.clone());
        api::Session {
            id: self.id.clone(),
            name: self.name.clone(),
            command: budget::abridged(command, SHOWN_BYTES),
            cwd: budget::abridged(&cwd.to_string_lossy(), SHOWN_BYTES),
            pid: self.terminal.pid().into(),
            cols: size.cols.into(),
            rows: size.rows.into(),
            state: self.state(),
            foreground: self.foreground(),
            exit_code: self.terminal.state().exit.map(|exit| exit.code.into()),
            workspace: self.workspace.clone(),
            created_at: format!("{:.0}", self.created_at),
            screen: None,
        }
    }

    pub fn resize(&self, size: Size) -> Result<()> {
        if self.terminal.state().exit.is_some() {
            return Err(self.refusal(terminal::Error::Exited));
        }
        self.terminal.resize(size).map_err(|error| self.refusal(error))
    }

    pub(crate) fn foreground(&self) -> Option<String> {
        let is_alive = self.terminal.state().exit.is_none();
        self.terminal.foreground().filter(|_| is_alive).map(|program| program.name)
    }

    /// Echo is off while a line is read, and a question has been standing before the cursor.
    pub(crate) fn asks_for_password(&self, state: &State) -> bool {
        state.cursor.column > 0
            && state.last_output.is_some_and(|last| last.elapsed() >= send::QUIET)
            && self.terminal.tty_mode().is_some_and(|mode| mode.asks_for_password())
    }

    /// The only sign that a shell such as dash or fish runs no command.
    pub(crate) fn is_unmarked_shell_in_front(&self) -> bool {
        matches!(self.program, Program::Shell { has_marks: false, .. })
            && self.terminal.foreground().is_some_and(|front| front.pid == self.terminal.pid())
    }

    /// Waits for the first prompt or, from any other program, a pause in its output.
    pub(crate) async fn first_screen_drawn(&self, context: &Context) {
        let started = Instant::now();
        let mut watcher = Watcher::new(&self.terminal, context, started + START_UP);
        loop {
            let state = self.terminal.state();
            let settled = match self.program {
                Program::Shell { has_marks: true, .. } => {
                    state.last_output.map(|last| last + RC_FILE_PAUSE)
                }
                Program::Shell { .. } => state.last_output.map(|last| last + send::QUIET),
                Program::Command(_) => {
                    let paused = state.last_output.unwrap_or(started) + send::QUIET;
                    Some(paused.min(started + send::SPINNER))
                }
            };
            let is_drawn = state.prompts > 0
                || state.exit.is_some()
                || settled.is_some_and(|time| time <= Instant::now());
            if is_drawn || !watcher.next(settled).await {
                return;
            }
        }
    }

    /// Words a terminal's failure for the caller.
    pub(crate) fn refusal(&self, error: terminal::Error) -> Error {
        let name = &self.name;
        match error {
            terminal::Error::Exited => ErrorCode::SessionExited.error(format!(
                "Session {name} has exited. read_screen still shows it; start another with \
                 new_session."
            )),
            terminal::Error::LineTooLong { .. } | terminal::Error::Stalled { .. } => {
                ErrorCode::InputRefused.error(format!("In session {name}, {error}."))
            }
            _ => ErrorCode::TerminalFailed
                .error(format!("In session {name}, {error}. Start another with new_session.")),
        }
    }
}
