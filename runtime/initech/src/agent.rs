//! One agent, and what it is doing.

mod life_cycle;
mod peek;
mod resume;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Error, Result};
use specsmith_terminal::{Keepers, Key, PersonInput, Size, Terminal, Theme};

use crate::api::{Activity, AgentStatus};
use crate::config::{AgentType, Role};
use crate::conversation::{Conversation, Start};
use crate::delivery::{Channel, Condition, Observation};
use crate::log::Log;
use crate::note::Environment;
use crate::queue::{Queue, Sent};
use crate::store::{Store, StoredAgent};
use crate::worktree::{Changes, Worktree};

pub const STOPPED: &str = "stopped";

/// What every agent's terminal starts with.
pub struct Settings {
    pub keepers: Keepers,
    pub environment: Environment,
    /// The colours reported to agents that query their terminal. They come from the window that
    /// opened most recently.
    pub theme: Mutex<Theme>,
}

pub struct Agent {
    role: Role,
    settings: Arc<Settings>,
    store: Arc<Store>,
    log: Log,
    pub(crate) queue: Arc<Queue>,
    pub(crate) worktree: Option<Arc<Worktree>>,
    /// Held through each start and stop.
    life_cycle: tokio::sync::Mutex<()>,
    /// The conversation that its next run resumes.
    conversation: tokio::sync::Mutex<Option<Conversation>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The last run stays after it ends, so that its text can be read.
    run: Option<Run>,
    /// Why there is no live run. It is `None` if the program exited by itself.
    problem: Option<String>,
    size: Size,
    /// True before the first run and during a restart, when the agent is reported as starting
    /// rather than dead.
    is_launching: bool,
    is_removed: bool,
    is_stored_as_stopped: bool,
    /// The fleet is quitting or reloading.
    is_closed: bool,
}

#[derive(Clone)]
struct Run {
    terminal: Arc<Terminal>,
    channel: Arc<Channel>,
    start: Start,
}

impl Run {
    /// If this run failed to open its conversation, returns how to start the next run and the
    /// reason.
    fn fallback(&self, role: &Role) -> Option<(Start, String)> {
        self.start.fallback(role, &self.terminal, self.channel.progress())
    }
}

impl Agent {
    pub(crate) fn new(
        role: Role,
        stored: StoredAgent,
        settings: Arc<Settings>,
        store: Arc<Store>,
        log: Log,
    ) -> Arc<Self> {
        let state = State {
            is_launching: true,
            is_stored_as_stopped: stored.is_stopped,
            ..State::default()
        };
        Arc::new(Self {
            queue: Arc::new(Queue::new(role.name.clone(), store.clone(), log.clone())),
            worktree: role.worktree.clone().map(|plan| Worktree::new(plan, log.clone())),
            life_cycle: ().into(),
            conversation: stored.conversation.into(),
            state: state.into(),
            role,
            settings,
            store,
            log,
        })
    }

    pub fn name(&self) -> &str {
        &self.role.name
    }

    /// Its last terminal, live or not. There is none if it could not start.
    pub fn terminal(&self) -> Option<Arc<Terminal>> {
        self.run().map(|run| run.terminal)
    }

    pub fn activity(&self) -> Activity {
        match self.condition() {
            // Queued messages are blocked until a person closes the view that hides the input.
            Condition::Idle | Condition::Working
                if self.queued() > 0 && self.is_stuck_in_view() =>
            {
                Activity::Waiting
            }
            Condition::Starting | Condition::Working => Activity::Running,
            Condition::Idle => Activity::Idle,
            Condition::Dialog { .. } => Activity::Waiting,
            Condition::Exited => Activity::Dead,
        }
    }

    /// Its branch and its work there, as git last reported them.
    pub fn changes(&self) -> Option<Changes> {
        self.worktree.as_ref()?.changes()
    }

    pub fn bead(&self) -> Option<String> {
        self.queue.summary().bead
    }

    /// Why it could not start, how it ended, or why its last turn failed.
    pub fn problem(&self) -> Option<String> {
        match self.condition() {
            Condition::Exited => {
                let state = self.state();
                state.problem.clone().or_else(|| exit_reason(&state.run.as_ref()?.terminal))
            }
            Condition::Starting => None,
            _ => Some(format!("its last turn failed: {}", self.observation()?.failure?)),
        }
    }

    /// A sentence that explains why the agent started a new conversation instead of resuming.
    pub fn notice(&self) -> Option<String> {
        Some(format!("{} {}.", self.name(), self.live_channel()?.notice()?))
    }

    /// Whether stopping the agent now would interrupt a turn or a background command.
    pub fn is_at_work(&self) -> bool {
        matches!(self.condition(), Condition::Working | Condition::Dialog { .. })
            || self.background().is_some()
    }

    /// Whether someone stopped or removed the agent on purpose.
    pub fn was_stopped(&self) -> bool {
        let state = self.state();
        state.problem.as_deref() == Some(STOPPED) || state.is_removed
    }

    /// How many turns this run of its program has finished.
    pub fn turns(&self) -> u64 {
        self.observation().map_or(0, |observation| observation.turns)
    }

    /// What it has running in the background.
    pub fn background(&self) -> Option<String> {
        self.observation()?.background
    }

    /// Whether the agent's input holds unsubmitted text, judging by the keys sent to it.
    pub fn has_draft(&self) -> bool {
        self.live_channel().is_some_and(|channel| channel.has_draft())
    }

    /// Whether the key would suspend the agent. Its pane has no shell from which to resume it.
    pub fn would_suspend(&self, key: Key) -> bool {
        self.live_channel().is_some_and(|channel| channel.would_suspend(key))
    }

    /// The question that its dialog asks, or else why its queue is held.
    pub fn waiting_on(&self) -> Option<String> {
        match self.condition() {
            Condition::Dialog { question } => Some(question),
            Condition::Exited => None,
            _ if self.queued() == 0 => None,
            _ => self.run()?.channel.hold().map(|hold| hold.to_string()),
        }
    }

    pub fn queued(&self) -> u64 {
        self.queue.summary().queued
    }

    /// Passes on a person's key, paste or click. A dead agent ignores it.
    pub async fn person_input(&self, input: PersonInput) -> Result<()> {
        if let Some(channel) = self.live_channel()
            && let Err(error) = channel.person_input(input).await
        {
            self.log.add(format!("{} did not take what was typed: {error}", self.name()));
            return Err(Error::new(error.to_string()));
        }
        Ok(())
    }

    /// Resizes the terminal. Later runs start with this size too.
    pub fn resize(&self, size: Size) {
        let mut state = self.state();
        state.size = size;
        if let Some(run) = state.run.as_ref().filter(|run| run.terminal.size() != size.clamped()) {
            // It fails only once the program has gone.
            let _ = run.terminal.resize(size);
        }
    }

    /// Blocks while it reads the process table.
    pub(crate) fn status(&self, asked: Instant) -> AgentStatus {
        let worktree = self.worktree.as_ref();
        // Read the problem before the counts, so that stale counts are never reported as current.
        let worktree_problem = worktree.and_then(|it| it.problem(asked));
        let changes = self.changes();
        let (activity, held) = (self.activity(), self.queue.summary());
        AgentStatus {
            name: self.name().to_owned(),
            activity,
            alive: activity != Activity::Dead,
            bead_id: held.bead,
            memory: self.terminal().map_or(0, |terminal| terminal.tree_memory()),
            queued: Some(held.queued).filter(|count| *count > 0),
            timers: Some(held.timers).filter(|count| *count > 0),
            waiting_on: self.waiting_on(),
            background: self.background(),
            problem: self.problem(),
            notice: self.notice(),
            changed: changes.as_ref().map(|it| it.files),
            ahead: changes.as_ref().and_then(|it| it.commits),
            merged: changes.as_ref().and_then(|it| it.is_merged.then_some(true)),
            branch: changes.and_then(|it| it.branch),
            worktree: worktree.map(|it| it.folder().display().to_string()),
            worktree_problem,
            undelivered: Some(self.queue.failures()).filter(|all| !all.is_empty()),
        }
    }

    /// Whether the agent has finished its work and emptied its queue, needs a person, or is dead.
    pub(crate) fn has_settled(&self) -> bool {
        match self.activity() {
            Activity::Waiting | Activity::Dead => true,
            Activity::Running => false,
            Activity::Idle => {
                let held = self.queue.summary();
                held.queued == 0
                    && held.sending.is_none()
                    && self.run().is_some_and(|run| run.channel.observation().has_finished_work)
            }
        }
    }

    pub(crate) async fn diff(&self, path: Option<String>, budget: usize) -> Result<String> {
        let worktree = self.worktree.clone().ok_or_else(|| {
            Error::new(format!(
                "{} has no worktree, so its changes cannot be separated from anyone else's. Set \
                 `worktrees: true` in initech.yaml, or run git diff in {}.",
                self.name(),
                self.role.dir.display()
            ))
        })?;
        let diff = tokio::task::spawn_blocking(move || worktree.diff(path.as_deref(), budget));
        diff.await?.map_err(|error| Error::new(error.to_string()))
    }

    pub(crate) fn role(&self) -> &Role {
        &self.role
    }

    /// Whether this is a coding agent: either its type says so, or it reports its state like one.
    pub(crate) fn is_coding_agent(&self) -> bool {
        self.role.agent_type != AgentType::Generic
            || self.terminal().is_some_and(|terminal| terminal.state().agent.is_some())
    }

    pub(crate) async fn send(&self, text: String, enter: bool) -> Result<Sent> {
        let channel = || match self.live_channel() {
            None if self.condition() == Condition::Exited => Err(self.dead()),
            channel => Ok(channel),
        };
        self.queue.send(text, enter, channel).await
    }

    pub(crate) async fn press(&self, keys: &[Key]) -> Result<()> {
        let (name, channel) = (self.name(), self.live_channel().ok_or_else(|| self.dead())?);
        if keys.iter().any(|&key| channel.would_suspend(key)) {
            return Err(Error::new(format!(
                "No key was pressed. Ctrl+Z would suspend {name}, whose pane has no shell to \
                 bring it back. Press Escape to interrupt it, or stop it."
            )));
        }
        let pressed = channel.press(keys).await;
        pressed.map_err(|error| Error::new(format!("{name} did not take the keys: {error}.")))
    }

    pub(crate) async fn set_bead(&self, bead: Option<String>) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.check_present()?;
        self.store.set_bead(self.name(), bead).await
    }

    /// Fails if the agent was removed after the caller looked it up.
    fn check_present(&self) -> Result<()> {
        match self.state().is_removed {
            true => Err(Error::new(format!("{} has just been removed.", self.name()))),
            false => Ok(()),
        }
    }

    fn dead(&self) -> Error {
        let (name, problem) = (self.name(), self.problem().unwrap_or("not started yet".into()));
        Error::new(format!("{name} is dead ({problem}), so nothing was sent. Start it first."))
    }

    fn is_stuck_in_view(&self) -> bool {
        self.observation().is_some_and(|observation| observation.is_stuck_in_view)
    }

    fn observation(&self) -> Option<Observation> {
        Some(self.live_channel()?.observation())
    }

    fn live_channel(&self) -> Option<Arc<Channel>> {
        let channel = self.run()?.channel;
        (!matches!(channel.condition(), Condition::Exited)).then_some(channel)
    }

    fn condition(&self) -> Condition {
        let state = self.state();
        match &state.run {
            _ if state.is_launching => Condition::Starting,
            Some(run) => match run.channel.condition() {
                Condition::Exited
                    if state.problem.is_none() && run.fallback(&self.role).is_some() =>
                {
                    Condition::Starting
                }
                condition => condition,
            },
            None => Condition::Exited,
        }
    }

    fn run(&self) -> Option<Run> {
        self.state().run.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

fn exit_reason(terminal: &Terminal) -> Option<String> {
    terminal.state().exit.map(|exit| match exit.signal {
        Some(signal) => format!("ended by signal {signal}"),
        None => format!("exited with code {}", exit.code),
    })
}
