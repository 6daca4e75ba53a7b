//! Starting, watching and ending an agent's program.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use specsmith_mcp::{Error, Result};
use specsmith_terminal::{Launch, Terminal};
use tokio::sync::MutexGuard;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::{Agent, Run, ending};
use crate::config::Role;
use crate::delivery::{Channel, Condition};

/// How long a stop lets a message that is being written finish.
const DELIVERY_GRACE: Duration = Duration::from_secs(2);

impl Agent {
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
        let _order = self.pause_deliveries().await;
        self.end_run().await
    }

    /// Stops it for good, and deletes its bead, queue and timers.
    pub(crate) async fn retire(&self) -> Result<()> {
        let _life_cycle = self.life_cycle.lock().await;
        self.check_present()?;
        let paused = self.pause_deliveries().await;
        self.end_run().await;
        drop(paused);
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

    async fn launch(self: &Arc<Self>) -> Result<()> {
        self.check_present()?;
        if self.office.is_closing.load(Ordering::SeqCst) {
            return Err(Error::new("initech is quitting, so no agent can start."));
        }
        let _order = self.pause_deliveries().await;
        self.state().is_launching = true;
        self.end_run().await;
        let agent = self.clone();
        let flag = crate::delivery::standalone_flag(&self.role).await;
        let spawned = spawn_blocking(move || agent.spawn(flag)).await;
        let terminal = match spawned.unwrap_or_else(|fault| Err(fault.to_string())) {
            Ok(terminal) => Arc::new(terminal),
            Err(problem) => {
                let words = format!("{} is dead: {problem}.", self.name());
                let mut state = self.state();
                (state.run, state.problem, state.is_launching) = (None, Some(problem), false);
                self.office.note(&words);
                return Err(Error::new(words));
            }
        };
        let run = Run { channel: Channel::new(terminal.clone(), &self.role), terminal };
        let mut state = self.state();
        (state.run, state.problem, state.is_launching) = (Some(run.clone()), None, false);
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

    /// Lets a message that is being written finish, unless it is stuck. New ones wait meanwhile.
    async fn pause_deliveries(&self) -> Option<MutexGuard<'_, ()>> {
        timeout(DELIVERY_GRACE, self.queue.order.lock()).await.ok()
    }

    /// Gives whether the program was still running.
    async fn end_run(&self) -> bool {
        let Some(run) = self.run() else { return false };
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
}
