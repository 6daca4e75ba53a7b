//! The daemon: a project's fleet, its owner-only socket, its windows and its MCP port.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use initech_core::config::Config;
use initech_core::{Fleet, Options, StartMode};
use specsmith_daemon::{Instance, Record, Server};
use specsmith_mcp::{Error, Result, Subset, http};
use specsmith_terminal::Theme;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;

use crate::banner::NO_SERVER;
use crate::notifier;
use crate::port::{Port, environment_token};
use crate::project::{Project, RunningFleet};
use crate::tui::Windows;

/// How long replies get to reach their clients once the agents have ended.
const REPLY_GRACE: Duration = Duration::from_secs(2);
const TAKE_OVER_FLAG: &str = "--take-over";

/// The one process that may run a project's fleet.
pub struct Host {
    pub project: Project,
    config: Config,
    instance: Instance,
    start_mode: StartMode,
}

impl Host {
    pub fn claim(start_mode: StartMode) -> Result<Self> {
        let project = Project::here()?;
        let config = project.config()?;
        let instance = Instance::claim(&project.home)?.ok_or_else(|| project.already_runs())?;
        let has_agents = project.keepers().count() > 0;
        match start_mode {
            StartMode::Fresh if has_agents => return Err(project.already_runs()),
            // `initech down` ran after the client checked for agents and before this daemon
            // started.
            StartMode::TakeOver if !has_agents && !RunningFleet::exists(&project) => {
                return Err(Error::new("No fleet runs any more. Start it with `initech`."));
            }
            _ => {}
        }
        if !project.home.path().join(".gitignore").exists() {
            project.home.write_secret(".gitignore", b"*\n")?;
        }
        Ok(Self { project, config, instance, start_mode })
    }

    /// Runs the fleet until it is stopped. After a reload it does not return.
    pub fn run(self, theme: Theme, subset: Subset) -> Result<()> {
        let runtime = Runtime::new()?;
        let outcome = runtime.block_on(self.serve(theme, subset));
        if let Ok(Some(program)) = &outcome {
            // For the terminals a reload is the same as a crash: their keepers take them back.
            specsmith_terminal::restore_open_file_limit();
            let own = env::args_os().skip(1).filter(|argument| argument != TAKE_OVER_FLAG);
            let error = Command::new(program).arg(TAKE_OVER_FLAG).args(own).exec();
            return Err(Error::new(format!("Cannot run {}: {error}.", program.display())));
        }
        runtime.shutdown_timeout(REPLY_GRACE);
        outcome.map(drop)
    }

    /// Serves until the fleet stops or reloads. On a reload, returns the program that is to take
    /// over the agents.
    async fn serve(&self, theme: Theme, subset: Subset) -> Result<Option<OsString>> {
        let home = &self.project.home;
        // Do everything that can fail before the first agent starts.
        let signals = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()];
        let signals = signals.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
        // The fleet outlives the terminal that it was started in.
        let _hangups = signal(SignalKind::hangup())?;
        let (earlier, mut record) = self.records(subset)?;
        let port = match &self.config.mcp {
            Some(settings) => Some(Port::open(settings, &mut record).await?),
            None => None,
        };
        let options = Options { start_mode: self.start_mode, socket: &home.socket_path(), theme };
        let fleet = Fleet::open(self.config.clone(), options).await?;
        let server = Server::new(fleet.clone(), port.as_ref().map(|port| port.address));
        let server = server.restricted(&record.subset())?.restartable();
        if earlier.as_ref() != Some(&record) {
            record.save(home)?;
        }
        let socket = self.instance.listen()?;
        for mut signal in signals {
            let fleet = Arc::clone(&fleet);
            tokio::spawn(async move {
                signal.recv().await;
                fleet.quit();
            });
        }

        let mut listeners = JoinSet::new();
        let banner = port.map(|port| port.serve(&fleet, &server, &mut listeners));
        let windows = Windows::new(Arc::clone(&fleet), banner.clone());
        let routes = server.local_router().merge(windows.router());
        listeners.spawn(http::serve(socket, routes, server.stopping()));
        fleet.start().await;
        self.announce(banner.as_deref());
        tokio::spawn(notifier::run(Arc::clone(&windows)));

        tokio::select! {
            () = fleet.quit_requested() => server.stop(),
            // With its state folder deleted, no command could find this fleet to stop it.
            () = self.instance.home_deleted() => server.stop(),
            () = server.stopping() => {}
        }
        if let Some(successor) = server.successor() {
            fleet.add_to_log("Reloading");
            server.calls_finished().await;
            fleet.hand_over().await;
            let _ = timeout(REPLY_GRACE, std::mem::take(&mut listeners).join_all()).await;
            // A signal during a reload still ends the fleet.
            if fleet.quit_requested().now_or_never().is_none() {
                return Ok(Some(successor));
            }
        }
        self.stop(&fleet, &windows).await?;
        server.calls_finished().await;
        let _ = timeout(REPLY_GRACE, listeners.join_all()).await;
        Ok(None)
    }

    /// Returns the previous daemon's record, if this daemon takes over from it, and this daemon's
    /// record.
    fn records(&self, subset: Subset) -> Result<(Option<RunningFleet>, RunningFleet)> {
        let takes_over =
            self.start_mode == StartMode::TakeOver || self.project.keepers().count() > 0;
        let earlier = if takes_over { RunningFleet::load(&self.project.home)? } else { None };
        let mut record = earlier.clone().unwrap_or_default();
        // After a crash, keep the earlier settings: the command that started this daemon does not
        // know how the fleet was first started.
        if self.start_mode != StartMode::TakeOver || earlier.is_none() {
            record.environment_token = environment_token().or(record.environment_token);
            (record.read_only, record.groups) = (subset.read_only, subset.groups);
        }
        Ok((earlier, record))
    }

    async fn stop(&self, fleet: &Fleet, windows: &Windows) -> Result<()> {
        // If the state folder was deleted, a new folder at its path may belong to another fleet.
        let has_home = !self.instance.has_lost_home();
        let forgotten = has_home.then(|| RunningFleet::forget(&self.project.home));
        fleet.shut_down().await;
        if has_home {
            let keepers = self.project.keepers();
            spawn_blocking(move || keepers.end_all()).await??;
        }
        let _ = timeout(REPLY_GRACE, windows.close_all()).await;
        Ok(forgotten.transpose().map(drop)?)
    }

    fn announce(&self, banner: Option<&str>) {
        for notice in &self.config.notices {
            let _closed = writeln!(io::stderr(), "notice: {notice}");
        }
        if self.start_mode != StartMode::TakeOver {
            let _closed = writeln!(io::stdout(), "{}", banner.unwrap_or(NO_SERVER));
        }
    }
}
