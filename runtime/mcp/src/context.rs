//! What a handler knows about its call beyond the arguments.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

/// Clients give up on a call at about a minute.
const LONGEST_MCP_WAIT: Duration = Duration::from_secs(50);

pub(crate) type ProgressSink = Arc<dyn Fn(f64, Option<f64>, &str) + Send + Sync>;

/// One call's origin, cancellation and progress.
#[derive(Clone)]
pub struct Context {
    via: Via,
    caller: Option<Arc<Caller>>,
    cancellation: CancellationToken,
    pub(crate) progress: Option<ProgressSink>,
}

/// The face through which a call came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Mcp,
    Cli,
    Page,
}

/// The folder and environment of a client on this machine.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Caller {
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
}

impl Context {
    /// For calling a tool yourself, as a test does.
    pub fn new(via: Via) -> Self {
        Self { via, caller: None, cancellation: CancellationToken::new(), progress: None }
    }

    #[doc(hidden)]
    pub fn with_caller(mut self, caller: Option<Caller>) -> Self {
        self.caller = caller.map(Arc::new);
        self
    }

    pub fn via(&self) -> Via {
        self.via
    }

    /// Present for a command, and for a call to a daemon from its own machine.
    pub fn caller(&self) -> Option<&Caller> {
        self.caller.as_deref()
    }

    /// Resolves once the caller has given up. A handler is never dropped midway, so one that
    /// waits should wait on this too.
    pub async fn cancelled(&self) {
        self.cancellation.cancelled().await;
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// Tells the handler that its caller has given up.
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    /// Cancels the call when the returned value is dropped, as when its connection closes.
    #[doc(hidden)]
    pub fn cancel_on_drop(&self) -> impl Send + Sync + use<> {
        self.cancellation.clone().drop_guard()
    }

    /// Reports progress, if the caller asked for it. `done` must grow with each report.
    pub fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        if let Some(sink) = &self.progress {
            sink(done, total, message);
        }
    }

    /// How long a handler may wait: `requested`, but at most 50 seconds over MCP.
    pub fn longest_wait(&self, requested: Duration) -> Duration {
        match self.via {
            Via::Mcp => requested.min(LONGEST_MCP_WAIT),
            Via::Cli | Via::Page => requested,
        }
    }
}

impl Caller {
    /// This process's own folder and environment.
    #[doc(hidden)]
    pub fn current() -> Self {
        let text = |os: std::ffi::OsString| os.to_string_lossy().into_owned();
        Self {
            cwd: text(std::env::current_dir().unwrap_or_default().into()).into(),
            env: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
        }
    }
}
