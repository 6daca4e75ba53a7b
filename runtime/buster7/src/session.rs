//! One named terminal.

mod note;

use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use specsmith_mcp::{Context, Error, Result};
use specsmith_terminal::{
    self as terminal, AgentState, Foreground, Keepers, ShellPhase, Size, State, Terminal,
};

use self::note::Identity;
pub(crate) use self::note::Note;
use crate::api::{self, ErrorCode, SessionState};
use crate::launch::{Plan, Program};
use crate::person::Keyboard;
use crate::ports::Ports;
use crate::probe::{Probe, QUIET_PERIOD};
use crate::shell::{Hooks, Kind, Link};
use crate::watcher::Watcher;
use crate::{budget, lost, send};

/// The longest wait for a new session's first screen.
const START_UP_TIMEOUT: Duration = Duration::from_secs(5);
/// How much of a command or a folder a description shows.
pub(crate) const MAX_SHOWN_BYTES: usize = 2000;

/// A terminal that runs until it is killed, and survives restarts of the daemon.
pub struct Session {
    identity: Identity,
    pub(crate) ports: Ports,
    terminal: Terminal,
    link: Link,
    started: Instant,
    pub(crate) senders: send::Senders,
    pub(crate) keyboard: Keyboard,
}

impl Session {
    /// Blocks while the program starts.
    pub(crate) fn start(plan: Plan, name: String, keepers: &Keepers) -> Result<Self> {
        let Plan { id, workspace, made_by, program, launch, mut link, .. } = plan;
        let first_folder = launch.cwd.clone().into();
        let created_at = Timestamp::now().as_microsecond();
        let identity = Identity { id, name, workspace, made_by, program, first_folder, created_at };
        // Without the label, only the wording of a later error suffers.
        let _ = lost::label(link.folder(), &identity.id, &identity.name);
        let terminal = keepers.spawn(launch, &Note::first(&identity, &link)).map_err(|error| {
            let advice = match error {
                terminal::Error::Io(_) => {
                    "Check that the daemon's folder is writable and has room."
                }
                _ => "Check that SHELL, in env or in your environment, names a shell.",
            };
            let error = budget::abridged(&error.to_string(), MAX_SHOWN_BYTES);
            ErrorCode::TerminalFailed.error(format!("No session was made: {error}. {advice}"))
        })?;
        link.keep_folder();
        // If the rc files have replaced the shell with another, that one does not have our hooks.
        let is_ours =
            |shell: &Foreground| link.kind.is_some() && Kind::of(&shell.name) == link.kind;
        if let Some(shell) = terminal.foreground().filter(is_ours) {
            link.note(shell, Hooks::Working);
        }
        let session = Self::new(identity, terminal, link);
        session.save_note();
        Ok(session)
    }

    fn new(identity: Identity, terminal: Terminal, link: Link) -> Self {
        let (ports, senders, keyboard) = Default::default();
        Self { identity, ports, terminal, link, started: Instant::now(), senders, keyboard }
    }

    /// The folder of its shell's files, in the daemon's home.
    pub(crate) fn folder(&self) -> &Path {
        self.link.folder()
    }

    pub(crate) fn created_at(&self) -> Timestamp {
        Timestamp::from_microsecond(self.identity.created_at).unwrap_or_default()
    }

    pub fn id(&self) -> &str {
        &self.identity.id
    }

    pub fn name(&self) -> &str {
        &self.identity.name
    }

    /// The id of the workspace that it started in.
    pub fn workspace(&self) -> Option<&str> {
        self.identity.workspace.as_deref()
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
            (None, ShellPhase::Ready) => SessionState::Idle,
            _ if self.probe().is_at_unmarked_prompt(&state) => SessionState::Idle,
            _ if self.has_stopped(&state) => SessionState::Waiting,
            (None, ShellPhase::Finished | ShellPhase::Prompting) => SessionState::Idle,
            _ => SessionState::Running,
        }
    }

    pub fn describe(&self) -> api::Session {
        let size = self.terminal.size();
        let (Program::Shell(command) | Program::Command(command)) = &self.identity.program;
        let cwd = self.terminal.cwd().unwrap_or_else(|| self.identity.first_folder.clone().into());
        let state = self.terminal.state();
        let exit_code = state.exit.map(|exit| i64::from(exit.code));
        let ending = state.command.as_ref().and_then(|command| command.ending());
        api::Session {
            id: self.identity.id.clone(),
            name: self.identity.name.clone(),
            command: command.clone(),
            cwd: budget::abridged(&cwd.to_string_lossy(), MAX_SHOWN_BYTES),
            pid: self.terminal.pid().into(),
            cols: size.cols.into(),
            rows: size.rows.into(),
            state: self.state(),
            foreground: self.foreground(),
            exit_code,
            last_exit_code: exit_code
                .or(ending.filter(|it| it.ran).and_then(|it| it.exit_code).map(i64::from)),
            title: state.title,
            ports: self.ports.of(&self.terminal),
            made_by: self.identity.made_by.clone(),
            workspace: self.identity.workspace.clone(),
            created_at: format!("{:.0}", self.created_at()),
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

    pub(crate) fn probe(&self) -> Probe<'_> {
        let is_shell = matches!(self.identity.program, Program::Shell(_));
        Probe { terminal: &self.terminal, link: &self.link, is_shell }
    }

    fn has_stopped(&self, state: &State) -> bool {
        self.probe().has_stopped(state, state.last_output.unwrap_or(self.started))
    }

    /// Waits for a shell's first prompt or question, or for a pause in another program's output.
    pub(crate) async fn first_screen_drawn(&self, context: &Context) {
        let mut watcher = Watcher::new(&self.terminal, context, self.started + START_UP_TIMEOUT);
        loop {
            let (state, now) = (self.terminal.state(), Instant::now());
            let paused = state.last_output.unwrap_or(self.started) + QUIET_PERIOD;
            let is_drawn = match self.identity.program {
                _ if state.prompts > 0 || state.exit.is_some() => true,
                Program::Shell(_) => {
                    let is_at_prompt = || self.probe().is_at_unmarked_prompt(&state);
                    paused <= now && (is_at_prompt() || self.has_stopped(&state))
                }
                Program::Command(_) => paused.min(self.started + send::MAX_SPINNER_TIME) <= now,
            };
            let poll_at = if paused > now { paused } else { now + QUIET_PERIOD };
            if is_drawn || !watcher.next(Some(poll_at)).await {
                return;
            }
        }
    }

    /// Turns a terminal's failure into an error for the caller.
    pub(crate) fn refusal(&self, error: terminal::Error) -> Error {
        let name = &self.identity.name;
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
