//! The fleet from its start to its end.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::sync::{Arc, OnceLock};

use specsmith_mcp::{Error, Result};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};

use crate::agent::{Agent, Settings};
use crate::api::Connection;
use crate::config::Config;
use crate::connection::EndpointInfo;
use crate::excerpt::counted;
use crate::log::{Log, LogLine};
use crate::queue::Queue;
use crate::roster::Roster;
use crate::store::Store;
use crate::timers::Timers;

const HIDDEN_TOKEN: &str = "********";

/// A project's agents, and the `Service` that answers initech's tools.
pub struct Fleet {
    config: Config,
    pub(crate) log: Log,
    pub(crate) roster: Arc<Roster>,
    pub(crate) timers: Arc<Timers>,
    timer_task: OnceLock<AbortHandle>,
    endpoint: OnceLock<EndpointInfo>,
    quit: watch::Sender<bool>,
}

impl Fleet {
    /// Starts every agent that can start. The caller must be the project's only instance.
    pub async fn start(config: Config, settings: Settings) -> Result<Arc<Self>> {
        let folder = config.state_folder();
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(|error| {
            Error::new(format!("Cannot make {}: {}.", folder.display(), error.kind()))
        })?;
        let log = Log::default();
        let store = Store::open(folder.join("initech.db"), log.clone()).await?;
        let roster = Arc::new(Roster::new(&config, settings, store.clone(), log.clone()));
        let fleet = Arc::new(Self {
            config,
            timers: Arc::new(Timers::new(store.clone(), log.clone(), roster.clone())),
            log,
            roster,
            timer_task: OnceLock::new(),
            endpoint: OnceLock::new(),
            quit: watch::Sender::default(),
        });
        fleet.recover(&store).await?;
        // One that fails has logged why, and shows it in its status.
        let start = |agent: Arc<Agent>| async move { agent.start().await };
        JoinSet::from_iter(fleet.agents().into_iter().map(start)).join_all().await;
        fleet.timer_task.get_or_init(|| tokio::spawn(fleet.timers.clone().run()).abort_handle());
        Ok(fleet)
    }

    /// Those of the config in its order, then those added.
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

    /// Oldest first.
    pub fn log(&self) -> Vec<LogLine> {
        self.log.lines()
    }

    pub fn set_endpoint(&self, endpoint: EndpointInfo) {
        self.endpoint.get_or_init(|| endpoint);
        self.log.announce();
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
        if let Some(task) = self.timer_task.get() {
            task.abort();
        }
        let stop = |agent: Arc<Agent>| async move { agent.close().await };
        JoinSet::from_iter(self.roster.close().into_iter().map(stop)).join_all().await;
    }

    fn connection_with(&self, token: &str) -> Option<Connection> {
        Some(self.endpoint.get()?.describe(self.config.mcp.as_ref()?.port, token))
    }

    /// Accounts for what the last instance left behind.
    async fn recover(&self, store: &Arc<Store>) -> Result<()> {
        for (name, text) in store.interrupted_messages().await? {
            let absent = || Arc::new(Queue::new(name.clone(), store.clone(), self.log.clone()));
            let queue = self.agent(&name).map_or_else(|_| absent(), |agent| agent.queue.clone());
            let reason = "initech ended while sending it, and it will not be sent again";
            queue.note_failure("Uncertain", &text, reason);
        }
        // Only now, so that another crash may repeat a report but cannot lose one.
        store.delete_interrupted_messages().await?;
        self.timers.fire().await?;
        for (name, held) in store.all_holdings() {
            let count = held.queued + held.timers;
            if count > 0 && self.agent(&name).is_err() {
                let messages = counted(count, "message");
                self.log.add(format!("Keeping {messages} for {name} until it is added again"));
            }
        }
        Ok(())
    }
}
