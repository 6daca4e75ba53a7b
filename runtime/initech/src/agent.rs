//! One agent: its program's life cycle, and what it is doing.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use specsmith_mcp::{Error, Result};
use specsmith_terminal::{Key, Launch, PersonInput, Size, Terminal};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::api::{Activity, AgentStatus};
use crate::config::Role;
use crate::delivery::{Channel, Condition};
use crate::excerpt;
use crate::office::Office;
use crate::queue::Queue;

/// How long a stop lets a message that is being written finish.
const DELIVERY_GRACE: Duration = Duration::from_secs(2);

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
        let stated = self.state().problem.clone();
        stated.or_else(|| ending(&*self.terminal()?))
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
            Some(terminal) => excerpt::tail(&terminal.last_lines(lines as usize), budget),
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

    /// Gives false if it was running already.
    pub(crate) async fn start(self: &Arc<Self>) -> Result<bool> {
        let _life_cycle = self.life_cycle.lock().await;
        if self.live_channel().is_some() {
            return Ok(false);
        }
        self.launch().await.map(|()| true)
    }

    pub(crate) async fn restart(self: &Arc<Self>) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.launch().await
    }

    /// Gives false if it was dead already.
    pub(crate) async fn stop(&self) -> bool {
        let _life_cycle = self.life_cycle.lock().await;
        self.end_run().await
    }

    /// Stops it for good, and deletes its bead, queue and timers.
    pub(crate) async fn retire(&self) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.check_present()?;
        self.end_run().await;
        let _order = self.queue.order.lock().await;
        let name = self.name().to_owned();
        let deleted = self.office.save(move |db| {
            db.execute("DELETE FROM messages WHERE agent = ?", [&name])?;
            db.execute("DELETE FROM timers WHERE agent = ?", [&name])?;
            db.execute("DELETE FROM beads WHERE agent = ?", [&name])
        });
        deleted.await?;
        self.state().is_removed = true;
        Ok(())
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

    async fn launch(self: &Arc<Self>) -> Result<()> {
        self.check_present()?;
        if self.office.is_closing.load(Ordering::SeqCst) {
            return Err(Error::new("initech is quitting, so no agent can start."));
        }
        self.end_run().await;
        let agent = self.clone();
        let flag = crate::delivery::standalone_flag(&self.role).await;
        let terminal = match spawn_blocking(move || agent.spawn(flag)).await? {
            Ok(terminal) => Arc::new(terminal),
            Err(problem) => {
                let words = format!(
                    "{} is dead: {problem}. Install the command and start the agent, or correct \
                     initech.yaml and run initech again.",
                    self.name()
                );
                let mut state = self.state();
                (state.run, state.problem) = (None, Some(problem));
                self.office.note(&words);
                return Err(Error::new(words));
            }
        };
        let run = Run { channel: Channel::new(terminal.clone(), &self.role), terminal };
        let mut state = self.state();
        (state.run, state.problem) = (Some(run.clone()), None);
        // Its pane may have changed meanwhile.
        let size = state.size;
        drop(state);
        self.resize(size);
        self.office.note(format!("{} started", self.name()));
        tokio::spawn(self.clone().watch(run.clone()));
        tokio::spawn(self.clone().drain_queue(run.channel));
        Ok(())
    }

    fn spawn(&self, flag: Option<&str>) -> Result<Terminal, String> {
        let Role { name, command, dir, .. } = &self.role;
        let (program, args) = command.split_first().ok_or("its command is empty")?;
        std::fs::create_dir_all(dir)
            .map_err(|error| format!("could not make {}: {}", dir.display(), error.kind()))?;
        let mut launch = Launch::new(program);
        launch.args = flag.map(String::from).into_iter().chain(args.iter().cloned()).collect();
        launch.cwd = dir.clone();
        launch.size = self.state().size;
        launch.env.insert("INITECH_AGENT".into(), name.clone());
        launch.env.insert("INITECH_SOCKET".into(), self.office.socket.display().to_string());
        launch.secret_variables.push("INITECH_MCP_TOKEN".into());
        Terminal::spawn(launch).map_err(|error| error.to_string())
    }

    /// Gives whether the program was still running.
    async fn end_run(&self) -> bool {
        let Some(run) = self.run() else { return false };
        let _order = timeout(DELIVERY_GRACE, self.queue.order.lock()).await;
        let was_alive = run.terminal.state().exit.is_none();
        if was_alive {
            self.state().problem = Some("stopped".into());
        }
        run.terminal.stop().await;
        if was_alive {
            self.office.note(format!("{} stopped", self.name()));
        }
        was_alive
    }

    /// Tells the fleet of each change in one run, until it ends.
    async fn watch(self: Arc<Self>, run: Run) {
        let mut changes = run.channel.changes();
        let mut asked = None;
        loop {
            match run.channel.condition() {
                Condition::Exited => break,
                Condition::Dialog { question } if asked.as_ref() != Some(&question) => {
                    self.office.note(format!("{} needs a person: {question}", self.name()));
                    asked = Some(question);
                }
                Condition::Dialog { .. } => {}
                _ => asked = None,
            }
            self.office.announce();
            if changes.changed().await.is_err() {
                break;
            }
        }
        let is_current = self.terminal().is_some_and(|now| Arc::ptr_eq(&now, &run.terminal));
        let ended_by_itself = is_current && self.state().problem.is_none();
        match ending(&run.terminal).filter(|_| ended_by_itself) {
            Some(ending) => self.office.note(format!("{} {ending}", self.name())),
            None => self.office.announce(),
        }
    }

    fn condition(&self) -> Condition {
        self.run().map_or(Condition::Exited, |run| run.channel.condition())
    }

    fn run(&self) -> Option<Run> {
        self.state().run.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn ending(terminal: &Terminal) -> Option<String> {
    terminal.state().exit.map(|exit| match exit.signal {
        Some(signal) => format!("ended by signal {signal}"),
        None => format!("exited with code {}", exit.code),
    })
}
