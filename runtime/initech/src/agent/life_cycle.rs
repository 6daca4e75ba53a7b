//! Starting, adopting, watching and ending an agent's program.

use std::pin::Pin;
use std::sync::Arc;

use jiff::Timestamp;
use specsmith_mcp::{Error, Result};
use specsmith_terminal::{INLINE_VARIABLE, Launch, Terminal};
use tokio::task::spawn_blocking;

use super::{Agent, Run, STOPPED, exit_reason};
use crate::briefing::brief;
use crate::config::Role;
use crate::conversation::{self, Start};
use crate::delivery::{Channel, Condition, arguments};
use crate::note::Note;
use crate::store::Message;
use crate::variables;

impl Agent {
    /// Starts an agent of a fleet that has just opened, unless it is adopted or stopped.
    pub(crate) async fn start_with_fleet(self: &Arc<Self>, is_fresh: bool) {
        let _life_cycle = self.life_cycle.lock().await;
        if self.state().is_launching {
            // A failure is logged, and shows in its status.
            let _ = self.launch_next(is_fresh).await;
        }
    }

    /// Returns false if the agent was already running.
    pub(crate) async fn start(self: &Arc<Self>) -> Result<bool> {
        let _life_cycle = self.life_cycle.lock().await;
        if self.live_channel().is_some() {
            return Ok(false);
        }
        self.launch_next(false).await.map(|_| true)
    }

    pub(crate) async fn restart(self: &Arc<Self>, is_fresh: bool) -> Result<Start> {
        let _life_cycle = self.life_cycle.lock().await;
        self.launch_next(is_fresh).await
    }

    /// Returns false if the agent was already dead.
    pub(crate) async fn stop(&self) -> bool {
        let _life_cycle = self.life_cycle.lock().await;
        let _order = self.queue.pause().await;
        if !self.state().is_removed {
            self.store_stopped(true).await;
        }
        let was_launching = self.state().is_launching;
        if was_launching {
            self.mark_dead(STOPPED);
        }
        self.end_run().await || was_launching
    }

    /// Stops it because the fleet is quitting.
    pub(crate) async fn close(&self) {
        self.state().is_closed = true;
        let _life_cycle = self.life_cycle.lock().await;
        let _order = self.queue.pause().await;
        self.end_run().await;
    }

    /// Waits for a start or a delivery in progress to finish, and blocks any further one. The
    /// terminal goes back to its keeper when this process ends.
    pub(crate) async fn hand_over(&self) {
        self.state().is_closed = true;
        let _life_cycle = self.life_cycle.lock().await;
        std::mem::forget(self.queue.pause().await);
    }

    /// Stops it for good, and deletes its bead, queue, timers and conversation id.
    pub(crate) async fn remove(&self) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.check_present()?;
        let paused = self.queue.pause().await;
        self.end_run().await;
        drop(paused);
        self.queue.discard().await?;
        self.state().is_removed = true;
        Ok(())
    }

    /// Takes over a terminal from the last daemon, with the message that was being written to it.
    pub(crate) async fn adopt(
        self: &Arc<Self>,
        terminal: Terminal,
        note: Note,
        interrupted: Option<Message>,
    ) {
        let note = Note { environment: self.settings.environment.clone(), ..note };
        self.state().size = terminal.size();
        let run = self.install(terminal, note);
        if let Some(message) = interrupted {
            self.queue.finish_interrupted(run.channel.clone(), message).await;
        }
        self.follow(run);
    }

    /// Marks an agent that has no terminal as dead, so that it does not start with the fleet.
    pub(crate) fn mark_dead(&self, problem: &str) {
        let mut state = self.state();
        (state.problem, state.is_launching) = (Some(problem.into()), false);
        self.log.notify_watchers();
    }

    /// Ends the last run, and starts one in the same conversation or in a new one.
    async fn launch_next(self: &Arc<Self>, is_fresh: bool) -> Result<Start> {
        let _order = self.prepare_launch().await?;
        let (start, notice) = self.choose_start(is_fresh).await;
        self.launch(start.clone(), notice).await.map(|()| start)
    }

    /// No message is sent until the result is dropped.
    async fn prepare_launch(&self) -> Result<impl Sized> {
        self.check_present()?;
        if self.state().is_closed {
            return Err(Error::new("initech is quitting or reloading, so no agent can start."));
        }
        let order = self.queue.pause().await;
        self.state().is_launching = true;
        self.end_run().await;
        self.store_stopped(false).await;
        Ok(order)
    }

    async fn launch(self: &Arc<Self>, start: Start, notice: Option<String>) -> Result<()> {
        let role = start.adapt(&self.role);
        let arguments = arguments(&role, &self.settings.environment).await;
        let mut note = Note {
            agent: role.name.clone(),
            agent_type: role.agent_type,
            start,
            scope: conversation::scope(&role),
            started_ms: Timestamp::now().as_millisecond(),
            notice,
            environment: self.settings.environment.clone(),
            ..Note::default()
        };
        note.progress.message = self.queue.summary().sending.unwrap_or_default();
        let (agent, first_note) = (self.clone(), note.clone());
        let spawned = spawn_blocking(move || agent.spawn(&role, arguments, &first_note)).await;
        let terminal = match spawned.unwrap_or_else(|fault| Err(fault.to_string())) {
            Ok(terminal) => terminal,
            Err(problem) => {
                let words = format!("{} is dead: {problem}.", self.name());
                self.state().run = None;
                self.mark_dead(&problem);
                self.log.add(&words);
                return Err(Error::new(words));
            }
        };
        let event = match (&note.notice, &note.start) {
            (Some(notice), _) => notice.clone(),
            (None, Start::Resume(id)) => format!("started, to resume its conversation {id}"),
            (None, _) => "started".to_owned(),
        };
        let run = self.install(terminal, note);
        // The pane may have been resized while the program was starting.
        let size = self.state().size;
        self.resize(size);
        self.log.add(format!("{} {event}", self.name()));
        self.follow(run);
        Ok(())
    }

    fn spawn(&self, role: &Role, arguments: Vec<String>, note: &Note) -> Result<Terminal, String> {
        let Role { name, command, dir, .. } = role;
        let program = command.first().ok_or("its command is empty")?;
        let dir = &match &self.worktree {
            Some(worktree) => worktree.create(name).map(|()| worktree.start())?,
            None => dir.clone(),
        };
        std::fs::create_dir_all(dir)
            .map_err(|error| format!("could not make {}: {}", dir.display(), error.kind()))?;
        let mut launch = Launch::new(program);
        launch.args = arguments;
        launch.cwd = dir.clone();
        launch.size = self.state().size;
        launch.theme = *self.settings.theme.lock();
        launch.env.clone_from(&note.environment);
        launch.env.insert(variables::AGENT.into(), name.clone());
        if role.is_supervisor {
            launch.env.insert(variables::SUPERVISOR.into(), "1".into());
        }
        if role.alternate_screen {
            launch.env.remove(INLINE_VARIABLE);
        }
        brief(role, matches!(note.start, Start::Resume(_)), &mut launch, &self.log);
        note.start.add_arguments(role, &mut launch);
        self.settings.keepers.spawn(launch, note).map_err(|error| error.to_string())
    }

    /// Makes a terminal the agent's current one.
    fn install(&self, terminal: Terminal, note: Note) -> Run {
        let (terminal, start) = (Arc::new(terminal), note.start.clone());
        let run =
            Run { channel: Channel::new(terminal.clone(), &self.role, note), terminal, start };
        let mut state = self.state();
        (state.run, state.problem, state.is_launching) = (Some(run.clone()), None, false);
        run
    }

    fn follow(self: &Arc<Self>, run: Run) {
        if let Some(worktree) = self.worktree.clone() {
            tokio::spawn(worktree.follow(run.terminal.clone()));
        }
        tokio::spawn(self.clone().watch(run.clone()));
        tokio::spawn(self.queue.clone().drain(run.channel));
    }

    /// Stops the current run. Returns whether the program was still running.
    async fn end_run(&self) -> bool {
        let Some(run) = self.run() else { return false };
        self.record_conversation(&run).await;
        let was_alive = run.terminal.state().exit.is_none()
            || self.state().problem.is_none() && run.fallback(&self.role).is_some();
        if was_alive {
            self.state().problem = Some(STOPPED.into());
        }
        run.terminal.stop().await;
        if was_alive {
            self.log.add(format!("{} stopped", self.name()));
        }
        was_alive
    }

    /// A failure is only logged, so that a full disk does not keep an agent from being stopped.
    async fn store_stopped(&self, is_stopped: bool) {
        let was_stopped = std::mem::replace(&mut self.state().is_stored_as_stopped, is_stopped);
        if was_stopped != is_stopped
            && let Err(error) = self.store.set_stopped(self.name(), is_stopped).await
        {
            self.log.add(error.message());
        }
    }

    /// Logs and broadcasts each change of state in one run, until the run ends.
    async fn watch(self: Arc<Self>, run: Run) {
        let mut changes = run.channel.changes();
        let (mut asked, mut failed) = (None, None);
        loop {
            match run.channel.condition() {
                Condition::Exited => break,
                Condition::Dialog { question } if asked.as_ref() != Some(&question) => {
                    self.log.add(format!("{} needs a person: {question}", self.name()));
                    asked = Some(question);
                }
                Condition::Dialog { .. } => {}
                _ => asked = None,
            }
            let failure = run.channel.observation().failure;
            if let Some(reason) = failure.as_ref().filter(|_| failed.is_none()) {
                self.log.add(format!("{} stopped on an error: {reason}", self.name()));
            }
            failed = failure;
            self.log.notify_watchers();
            self.record_conversation(&run).await;
            if changes.changed().await.is_err() {
                break;
            }
        }
        if let Some((start, notice)) = run.fallback(&self.role) {
            return self.fall_back(run, start, notice).await;
        }
        match exit_reason(&run.terminal).filter(|_| self.ended_by_itself(&run)) {
            Some(exit_reason) => self.log.add(format!("{} {exit_reason}", self.name())),
            None => self.log.notify_watchers(),
        }
    }

    /// Launches the fallback run. The future is boxed because it is recursive: the new run's
    /// watcher may call this again.
    fn fall_back(
        self: Arc<Self>,
        run: Run,
        start: Start,
        notice: String,
    ) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            let _life_cycle = self.life_cycle.lock().await;
            if self.ended_by_itself(&run)
                && let Ok(_order) = self.prepare_launch().await
            {
                // Keep the earliest notice, since that one explains why the conversation was lost.
                let notice = run.channel.notice().unwrap_or(notice);
                // A failure is logged, and shows in its status.
                let _ = self.launch(start, Some(notice)).await;
            }
        })
    }

    fn ended_by_itself(&self, run: &Run) -> bool {
        let is_current = self.terminal().is_some_and(|now| Arc::ptr_eq(&now, &run.terminal));
        is_current && self.state().problem.is_none()
    }
}
