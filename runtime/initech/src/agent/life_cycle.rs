//! Starting, watching and ending an agent's program.

use std::pin::Pin;
use std::sync::Arc;

use specsmith_mcp::{Error, Result};
use specsmith_terminal::{INLINE_VARIABLE, Launch, Terminal};
use tokio::task::spawn_blocking;

use super::{AGENT_VARIABLE, Agent, Run, STOPPED, SUPERVISOR_VARIABLE, ending};
use crate::briefing::brief;
use crate::config::Role;
use crate::delivery::{Channel, Condition, arguments, without_continue};

impl Agent {
    /// Gives false if it was running already.
    pub(crate) async fn start(self: &Arc<Self>) -> Result<bool> {
        let _life_cycle = self.life_cycle.lock().await;
        if self.live_channel().is_some() {
            return Ok(false);
        }
        self.launch(&self.role).await.map(|()| true)
    }

    pub(crate) async fn restart(self: &Arc<Self>) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.launch(&self.role).await
    }

    /// Gives false if it was dead already.
    pub(crate) async fn stop(&self) -> bool {
        let _life_cycle = self.life_cycle.lock().await;
        let _order = self.queue.pause().await;
        self.end_run().await
    }

    /// Stops it because the fleet is quitting.
    pub(crate) async fn close(&self) {
        self.state().is_closed = true;
        self.stop().await;
    }

    /// Stops it for good, and deletes its bead, queue and timers.
    pub(crate) async fn retire(&self) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.check_present()?;
        let paused = self.queue.pause().await;
        self.end_run().await;
        drop(paused);
        self.queue.discard().await?;
        self.state().is_removed = true;
        Ok(())
    }

    async fn launch(self: &Arc<Self>, role: &Role) -> Result<()> {
        self.check_present()?;
        if self.state().is_closed {
            return Err(Error::new("initech is quitting, so no agent can start."));
        }
        let _order = self.queue.pause().await;
        self.state().is_launching = true;
        self.end_run().await;
        let agent = self.clone();
        let arguments = arguments(role).await;
        let spawned = spawn_blocking(move || agent.spawn(arguments)).await;
        let terminal = match spawned.unwrap_or_else(|fault| Err(fault.to_string())) {
            Ok(terminal) => Arc::new(terminal),
            Err(problem) => {
                let words = format!("{} is dead: {problem}.", self.name());
                let mut state = self.state();
                (state.run, state.problem, state.is_launching) = (None, Some(problem), false);
                self.log.add(&words);
                return Err(Error::new(words));
            }
        };
        let continues = without_continue(role).is_some();
        let run = Run { channel: Channel::new(terminal.clone(), role), terminal, continues };
        let mut state = self.state();
        (state.run, state.problem, state.is_launching) = (Some(run.clone()), None, false);
        // Its pane may have changed meanwhile.
        let size = state.size;
        drop(state);
        self.resize(size);
        self.log.add(format!("{} started", self.name()));
        if let Some(worktree) = self.worktree.clone() {
            tokio::spawn(worktree.follow(run.terminal.clone()));
        }
        tokio::spawn(self.clone().watch(run.clone()));
        tokio::spawn(self.queue.clone().drain(run.channel));
        Ok(())
    }

    fn spawn(&self, arguments: Vec<String>) -> Result<Terminal, String> {
        let Role { name, command, dir, .. } = &self.role;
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
        launch.theme = self.settings.theme;
        launch.env.insert(AGENT_VARIABLE.into(), name.clone());
        launch.env.remove(SUPERVISOR_VARIABLE);
        if self.role.is_supervisor {
            launch.env.insert(SUPERVISOR_VARIABLE.into(), "1".into());
        }
        if self.role.alternate_screen {
            launch.env.remove(INLINE_VARIABLE);
        }
        launch.env.insert("INITECH_SOCKET".into(), self.settings.socket.display().to_string());
        launch.secret_variables.push("INITECH_MCP_TOKEN".into());
        brief(&self.role, &mut launch, &self.log);
        Terminal::spawn(launch).map_err(|error| error.to_string())
    }

    /// Gives whether the program was still running.
    async fn end_run(&self) -> bool {
        let Some(run) = self.run() else { return false };
        let was_alive = run.terminal.state().exit.is_none()
            || self.state().problem.is_none() && run.will_start_afresh();
        if was_alive {
            self.state().problem = Some(STOPPED.into());
        }
        run.terminal.stop().await;
        if was_alive {
            self.log.add(format!("{} stopped", self.name()));
        }
        was_alive
    }

    /// Tells the fleet of each change in one run, until it ends.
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
            let failure = run.channel.reading().failure;
            if let Some(reason) = failure.as_ref().filter(|_| failed.is_none()) {
                self.log.add(format!("{} stopped on an error: {reason}", self.name()));
            }
            failed = failure;
            self.log.announce();
            if changes.changed().await.is_err() {
                break;
            }
        }
        if run.will_start_afresh() {
            return self.start_afresh(run).await;
        }
        match ending(&run.terminal).filter(|_| self.ended_by_itself(&run)) {
            Some(ending) => self.log.add(format!("{} {ending}", self.name())),
            None => self.log.announce(),
        }
    }

    /// Boxed, because it launches a run, whose watcher may call it.
    fn start_afresh(self: Arc<Self>, run: Run) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            let _life_cycle = self.life_cycle.lock().await;
            if let Some(role) = without_continue(&self.role).filter(|_| self.ended_by_itself(&run))
            {
                self.log.add(format!("{} has no conversation to continue", self.name()));
                // A failure is logged, and shows in its status.
                let _ = self.launch(&role).await;
            }
        })
    }

    fn ended_by_itself(&self, run: &Run) -> bool {
        let is_current = self.terminal().is_some_and(|now| Arc::ptr_eq(&now, &run.terminal));
        is_current && self.state().problem.is_none()
    }
}
