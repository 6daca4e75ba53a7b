//! One agent, and what it is doing.

mod life_cycle;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Error, Result};
use specsmith_terminal::{Key, PersonInput, Size, Terminal};

use crate::api::{Activity, AgentStatus};
use crate::config::Role;
use crate::delivery::{Channel, Condition};
use crate::excerpt;
use crate::office::Office;
use crate::queue::Queue;

pub struct Agent {
    role: Role,
    pub(crate) office: Arc<Office>,
    pub(crate) queue: Queue,
    /// Held through each start and stop.
    life_cycle: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The last run stays after it ends, so that its text can be read.
    run: Option<Run>,
    /// Why there is no live run, unless its program just exited.
    problem: Option<String>,
    size: Size,
    /// Between two runs of a restart it counts as starting, not dead.
    is_launching: bool,
    is_removed: bool,
}

#[derive(Clone)]
struct Run {
    terminal: Arc<Terminal>,
    channel: Arc<Channel>,
}

impl Agent {
    pub(crate) fn new(role: Role, size: Size, office: Arc<Office>) -> Arc<Self> {
        let state = State { size, ..State::default() }.into();
        Arc::new(Self { role, office, queue: Queue::default(), life_cycle: ().into(), state })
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
            Condition::Starting | Condition::Working => Activity::Running,
            Condition::Idle => Activity::Idle,
            Condition::Dialog { .. } => Activity::Waiting,
            Condition::Exited => Activity::Dead,
        }
    }

    pub fn bead(&self) -> Option<String> {
        self.office.store.holdings(self.name()).bead
    }

    /// Why it could not start, or how it ended.
    pub fn problem(&self) -> Option<String> {
        let state = self.state();
        let problem = state.problem.clone().or_else(|| ending(&state.run.as_ref()?.terminal));
        problem.filter(|_| !state.is_launching)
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
        self.office.store.holdings(self.name()).queued
    }

    /// Passes on a person's key, paste or click. A dead agent ignores it.
    pub async fn person_input(&self, input: PersonInput) -> Result<()> {
        if let Some(channel) = self.live_channel()
            && let Err(error) = channel.person_input(input).await
        {
            self.office.note(format!("{} did not take what was typed: {error}", self.name()));
            return Err(Error::new(error.to_string()));
        }
        Ok(())
    }

    /// The size holds for later runs too.
    pub fn resize(&self, size: Size) {
        let mut state = self.state();
        state.size = size;
        if let Some(run) = state.run.as_ref().filter(|run| run.terminal.size() != size.clamped()) {
            // It fails only once the program has gone.
            let _ = run.terminal.resize(size);
        }
    }

    /// Blocks while it reads the process table.
    pub(crate) fn status(&self) -> AgentStatus {
        let (activity, held) = (self.activity(), self.office.store.holdings(self.name()));
        AgentStatus {
            name: self.name().to_owned(),
            activity,
            alive: activity != Activity::Dead,
            bead_id: held.bead,
            memory: self.terminal().map_or(0, |terminal| terminal.tree_memory()),
            queued: Some(held.queued).filter(|count| *count > 0),
            timers: Some(held.timers).filter(|count| *count > 0),
            waiting_on: self.waiting_on(),
            problem: self.problem(),
            undelivered: Some(self.queue.failures()).filter(|all| !all.is_empty()),
        }
    }

    pub(crate) fn last_text(&self, lines: u64, budget: usize) -> String {
        match self.terminal() {
            Some(terminal) => {
                let (lines, earlier) = terminal.last_lines_within(lines as usize, budget);
                excerpt::tail(&lines, earlier, budget)
            }
            None => self.problem().map(|problem| format!("[{problem}]")).unwrap_or_default(),
        }
    }

    /// It has finished its work and its queue, needs a person, or is dead.
    pub(crate) fn has_settled(&self) -> bool {
        match self.activity() {
            Activity::Waiting | Activity::Dead => true,
            Activity::Running => false,
            Activity::Idle => {
                let held = self.office.store.holdings(self.name());
                held.queued == 0
                    && !held.is_sending
                    && self.run().is_some_and(|run| run.channel.has_finished_work())
            }
        }
    }

    pub(crate) async fn press(&self, keys: &[Key]) -> Result<()> {
        let pressed = self.channel()?.press(keys).await;
        pressed
            .map_err(|error| Error::new(format!("{} did not take the keys: {error}.", self.name())))
    }

    pub(crate) async fn set_bead(&self, bead: Option<String>) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.check_present()?;
        let name = self.name().to_owned();
        let saved = self.office.save(move |db| match bead {
            Some(bead) => db.execute("REPLACE INTO beads VALUES (?, ?)", [name, bead]),
            None => db.execute("DELETE FROM beads WHERE agent = ?", [name]),
        });
        saved.await.map(drop)
    }

    /// For a call that found the agent just before its removal.
    pub(crate) fn check_present(&self) -> Result<()> {
        match self.state().is_removed {
            true => Err(Error::new(format!("{} has just been removed.", self.name()))),
            false => Ok(()),
        }
    }

    pub(crate) fn channel(&self) -> Result<Arc<Channel>> {
        self.live_channel().ok_or_else(|| {
            let (name, problem) = (self.name(), self.problem().unwrap_or("not started yet".into()));
            Error::new(format!("{name} is dead ({problem}), so nothing was sent. Start it first."))
        })
    }

    fn live_channel(&self) -> Option<Arc<Channel>> {
        let channel = self.run()?.channel;
        (!matches!(channel.condition(), Condition::Exited)).then_some(channel)
    }

    fn condition(&self) -> Condition {
        let state = self.state();
        match &state.run {
            _ if state.is_launching => Condition::Starting,
            Some(run) => run.channel.condition(),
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

fn ending(terminal: &Terminal) -> Option<String> {
    terminal.state().exit.map(|exit| match exit.signal {
        Some(signal) => format!("ended by signal {signal}"),
        None => format!("exited with code {}", exit.code),
    })
}
