//! Opens, starts and shuts down a project's fleet of agents.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use specsmith_mcp::{Error, Result};
use specsmith_terminal::{DAEMON_VARIABLE, Keepers, Launch, Theme};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};

use crate::adoption::Survivors;
use crate::agent::{Agent, Settings};
use crate::api::Connection;
use crate::config::Config;
use crate::connection::EndpointInfo;
use crate::excerpt::counted;
use crate::log::{Log, LogLine};
use crate::note::Environment;
use crate::roster::Roster;
use crate::store::Store;
use crate::timers::Timers;
use crate::variables;

const HIDDEN_TOKEN: &str = "********";

/// The keeper processes, which keep a fleet's terminals alive between daemons.
pub fn keepers(state_folder: &Path) -> Keepers {
    Keepers::new(state_folder.join("terminals"))
}

pub struct Options<'a> {
    pub start_mode: StartMode,
    /// What agents get as `INITECH_SOCKET`.
    pub socket: &'a Path,
    pub theme: Theme,
}

/// Why a daemon was started. Terminals that outlived the last daemon are adopted in every case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartMode {
    /// To start the fleet, with its conversations and its added agents.
    Resume,
    /// To start the fleet with new conversations and without added agents.
    Fresh,
    /// To carry on for a daemon that has crashed or was reloaded.
    TakeOver,
}

/// A project's agents, and the `Service` that answers initech's tools.
pub struct Fleet {
    config: Config,
    pub(crate) log: Log,
    pub(crate) roster: Arc<Roster>,
    pub(crate) timers: Arc<Timers>,
    timer_task: AbortHandle,
    endpoint: OnceLock<EndpointInfo>,
    settings: Arc<Settings>,
    is_fresh: bool,
    has_started: watch::Sender<bool>,
    quit: watch::Sender<bool>,
}

impl Fleet {
    /// Adopts the agents that still run, and starts none. The caller must be the project's only
    /// daemon.
    pub async fn open(config: Config, options: Options<'_>) -> Result<Arc<Self>> {
        let folder = config.state_folder();
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(|error| {
            Error::new(format!("Cannot make {}: {}.", folder.display(), error.kind()))
        })?;
        let log = Log::default();
        let store = Store::open(folder.join("initech.db"), log.clone()).await?;
        let survivors = Survivors::find(keepers(&folder), &log).await?;
        let is_taken_over = options.start_mode == StartMode::TakeOver || !survivors.is_empty();
        let is_fresh = options.start_mode == StartMode::Fresh;
        if !is_taken_over {
            store.begin_fleet(is_fresh).await?;
        }
        let inherited =
            survivors.environment().filter(|_| options.start_mode == StartMode::TakeOver);
        let settings = Arc::new(Settings {
            keepers: keepers(&folder),
            environment: environment(inherited, &config, options.socket),
            theme: options.theme.into(),
        });
        let stored = store.agents().await?;
        let roster =
            Roster::new(&config, &stored, &survivors, settings.clone(), store.clone(), log.clone());
        survivors.restore(&roster, &stored, &store, &log).await?;
        let roster = Arc::new(roster);
        let timers = Arc::new(Timers::new(store.clone(), log.clone(), roster.clone()));
        timers.fire().await?;
        for (name, held) in store.summaries() {
            let count = held.queued + held.timers;
            if count > 0 && roster.find(&name).is_err() {
                let messages = counted(count, "message");
                log.add(format!("Keeping {messages} for {name} until it is added again"));
            }
        }
        Ok(Arc::new(Self {
            timer_task: tokio::spawn(timers.clone().run()).abort_handle(),
            config,
            log,
            roster,
            timers,
            endpoint: OnceLock::new(),
            settings,
            is_fresh,
            has_started: watch::Sender::default(),
            quit: watch::Sender::default(),
        }))
    }

    /// Starts every agent that is not adopted or stopped.
    pub async fn start(&self) {
        let is_fresh = self.is_fresh;
        let start = |agent: Arc<Agent>| async move { agent.start_with_fleet(is_fresh).await };
        JoinSet::from_iter(self.agents().into_iter().map(start)).join_all().await;
        self.has_started.send_replace(true);
    }

    pub async fn started(&self) {
        // The sender is ours, so this cannot fail.
        let _ = self.has_started.subscribe().wait_for(|has_started| *has_started).await;
    }

    /// The base environment of every agent.
    pub fn environment(&self) -> &Environment {
        &self.settings.environment
    }

    /// Sets the colours reported to agents, from each agent's next start.
    pub fn set_theme(&self, theme: Theme) {
        *self.settings.theme.lock() = theme;
    }

    /// The configured agents in the config's order, followed by the added ones.
    pub fn agents(&self) -> Vec<Arc<Agent>> {
        self.roster.all()
    }

    pub fn agent(&self, name: &str) -> Result<Arc<Agent>> {
        self.roster.find(name)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Fires on a change in the roster, an activity, a bead, a queue, the timers or the log.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.log.changes()
    }

    pub fn add_to_log(&self, text: &str) {
        self.log.add(text);
    }

    /// Oldest first.
    pub fn log(&self) -> Vec<LogLine> {
        self.log.lines()
    }

    pub fn set_endpoint(&self, endpoint: EndpointInfo) {
        self.endpoint.get_or_init(|| endpoint);
        self.log.notify_watchers();
    }

    /// `None` when there is no MCP server.
    pub fn connection(&self) -> Option<Connection> {
        self.connection_with(self.endpoint.get()?.token.expose())
    }

    /// Like `connection`, with stars for the token everywhere.
    pub fn hidden_connection(&self) -> Option<Connection> {
        self.connection_with(HIDDEN_TOKEN)
    }

    /// Asks whoever runs the fleet to shut it down.
    pub fn quit(&self) {
        self.quit.send_replace(true);
    }

    pub async fn quit_requested(&self) {
        // The sender is ours, so this cannot fail.
        let _ = self.quit.subscribe().wait_for(|is_asked| *is_asked).await;
    }

    /// Ends every agent's process tree. Timers and queues stay for the next start.
    pub async fn shut_down(&self) {
        self.timer_task.abort();
        let stop = |agent: Arc<Agent>| async move { agent.close().await };
        JoinSet::from_iter(self.roster.close().into_iter().map(stop)).join_all().await;
    }

    /// Leaves every agent running for the next daemon to adopt.
    pub async fn hand_over(&self) {
        self.timer_task.abort();
        let release = |agent: Arc<Agent>| async move { agent.hand_over().await };
        JoinSet::from_iter(self.roster.close().into_iter().map(release)).join_all().await;
    }

    fn connection_with(&self, token: &str) -> Option<Connection> {
        Some(self.endpoint.get()?.describe(self.config.mcp.as_ref()?.port, token))
    }
}

/// The environment that all agents share. It is based on the environment that the fleet was first
/// started with, if known, and otherwise on this process's.
fn environment(inherited: Option<Environment>, config: &Config, socket: &Path) -> Environment {
    let mut environment = inherited.unwrap_or_else(|| Launch::new("").env);
    for name in [variables::TOKEN, variables::AGENT, variables::SUPERVISOR, DAEMON_VARIABLE] {
        environment.remove(name);
    }
    let project = config.path.parent().unwrap_or(&config.path);
    for (name, path) in [(variables::SOCKET, socket), (variables::PROJECT, project)] {
        environment.insert(name.into(), path.display().to_string());
    }
    environment
}
