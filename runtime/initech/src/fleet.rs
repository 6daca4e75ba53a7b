//! The fleet from its start to its end.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use specsmith_mcp::{Error, Result};
use specsmith_terminal::Size;
use tokio::sync::{Notify, watch};
use tokio::task::{AbortHandle, JoinSet};

use crate::api::Connection;
use crate::config::Config;
use crate::excerpt::counted;
use crate::log::{Log, LogLine};
use crate::office::Office;
use crate::store::Store;
use crate::{Agent, EndpointInfo, queue};

const HIDDEN_TOKEN: &str = "********";

pub struct Settings {
    /// What agents get as `INITECH_SOCKET`.
    pub socket: PathBuf,
    /// Each terminal's size until its pane gives it one.
    pub size: Size,
}

/// A project's agents, and the `Service` that answers initech's tools.
pub struct Fleet {
    config: Config,
    pub(crate) size: Size,
    pub(crate) office: Arc<Office>,
    pub(crate) agents: Mutex<Vec<Arc<Agent>>>,
    pub(crate) timer_set: Notify,
    timer_task: OnceLock<AbortHandle>,
    endpoint: OnceLock<EndpointInfo>,
    quit: watch::Sender<bool>,
}

impl Fleet {
    /// Starts every agent that can start. The caller must be the project's only instance.
    pub async fn start(config: Config, Settings { socket, size }: Settings) -> Result<Arc<Self>> {
        let folder = config.state_folder();
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(|error| {
            Error::new(format!("Cannot make {}: {}.", folder.display(), error.kind()))
        })?;
        let office = Arc::new(Office {
            socket,
            store: Store::open(folder.join("initech.db")).await?,
            log: Log::default(),
            changes: watch::Sender::default(),
            is_closing: false.into(),
        });
        let agents = config.roles.iter().map(|role| Agent::new(role.clone(), size, office.clone()));
        let fleet = Arc::new(Self {
            agents: Mutex::new(agents.collect()),
            config,
            size,
            office,
            timer_set: Notify::new(),
            timer_task: OnceLock::new(),
            endpoint: OnceLock::new(),
            quit: watch::Sender::default(),
        });
        fleet.recover().await?;
        // One that fails has logged why, and shows it in its status.
        let start = |agent: Arc<Agent>| async move { agent.start().await };
        JoinSet::from_iter(fleet.agents().into_iter().map(start)).join_all().await;
        fleet.timer_task.get_or_init(|| tokio::spawn(fleet.clone().run_timers()).abort_handle());
        Ok(fleet)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Fires on a change in the roster, an activity, a bead, a queue, the timers or the log.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.office.changes.subscribe()
    }

    /// Oldest first.
    pub fn log(&self) -> Vec<LogLine> {
        self.office.log.lines()
    }

    pub fn set_endpoint(&self, endpoint: EndpointInfo) {
        self.endpoint.get_or_init(|| endpoint);
        self.office.announce();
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
        self.office.is_closing.store(true, Ordering::SeqCst);
        if let Some(task) = self.timer_task.get() {
            task.abort();
        }
        let stop = |agent: Arc<Agent>| async move { agent.stop().await };
        JoinSet::from_iter(self.agents().into_iter().map(stop)).join_all().await;
    }

    fn connection_with(&self, token: &str) -> Option<Connection> {
        Some(self.endpoint.get()?.describe(self.config.mcp.as_ref()?.port, token))
    }

    /// Accounts for what the last instance left behind.
    async fn recover(&self) -> Result<()> {
        for (name, text) in self.office.store.transact(queue::interrupted).await? {
            let reason = "initech ended while sending it, and it will not be sent again";
            let report = queue::failure_report("Uncertain", &text, reason);
            self.office.note(format!("{name}: {report}"));
            if let Ok(agent) = self.agent(&name) {
                agent.queue.note_failure(report);
            }
        }
        // Only now, so that another crash may repeat a report but cannot lose one.
        self.office.save(queue::forget_interrupted).await?;
        self.fire_timers().await?;
        for (name, held) in self.office.store.all_holdings() {
            let count = held.queued + held.timers;
            if count > 0 && self.agent(&name).is_err() {
                let messages = counted(count, "message");
                self.office.note(format!("Keeping {messages} for {name} until it is added again"));
            }
        }
        Ok(())
    }
}
