//! What a handler knows about its call beyond the arguments.

use std::any::Any;
use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::User;

/// Clients give up on a call at about a minute.
const MAX_MCP_WAIT: Duration = Duration::from_secs(50);

pub(crate) type ProgressSink = Arc<dyn Fn(f64, Option<f64>, &str) + Send + Sync>;

/// One call's origin, cancellation, progress and state. Clones belong to the same call.
///
/// ```
/// use std::time::Duration;
/// use specsmith_mcp::{Context, Error, Result};
///
/// async fn brew(context: &Context) -> Result<String> {
///     context.progress(0.0, Some(1.0), "brewing");
///     let time = context.longest_wait(Duration::from_secs(180));
///     tokio::select! {
///         () = tokio::time::sleep(time) => Ok("Ready.".to_owned()),
///         () = context.cancelled() => Err(Error::new("The brew was cancelled.")),
///     }
/// }
/// ```
#[derive(Clone)]
pub struct Context {
    via: Via,
    caller: Option<Arc<Caller>>,
    pub(crate) user: Option<User>,
    #[cfg(feature = "http")]
    pub(crate) headers: Option<Arc<axum::http::HeaderMap>>,
    pub(crate) is_remote: bool,
    pub(crate) traceparent: Option<Arc<str>>,
    cancellation: CancellationToken,
    pub(crate) progress: Option<ProgressSink>,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Shared {
    /// At most one value of each type.
    state: Vec<Arc<dyn Any + Send + Sync>>,
    on_delivery: Delivery,
    /// Whether the caller itself cancelled. A stopping server does too, but still replies.
    is_abandoned: bool,
}

/// The callbacks that wait for a reply to be written. Dropping them runs none.
#[derive(Default)]
pub(crate) struct Delivery(Vec<Box<dyn FnOnce() + Send>>);

/// How a call came.
///
/// ```
/// use specsmith_mcp::{Context, Via};
///
/// assert_eq!(Context::new(Via::Cli).via(), Via::Cli);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    /// From an MCP client, over stdio or HTTP.
    Mcp,
    /// From a command.
    Cli,
    /// From a page in a browser.
    Page,
}

/// The folder and environment of a client on this machine.
///
/// ```
/// use specsmith_mcp::{Caller, Context, Via};
///
/// let context = Context::new(Via::Cli).with_caller(Some(Caller::current()));
/// assert!(context.caller().is_some_and(|caller| caller.cwd.is_absolute()));
/// ```
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Caller {
    /// Its working folder.
    pub cwd: PathBuf,
    /// Its environment variables.
    pub env: BTreeMap<String, String>,
}

impl Context {
    /// For calling a tool yourself, as a test does. Make a new one for each call.
    pub fn new(via: Via) -> Self {
        Self::with_cancellation(via, CancellationToken::new())
    }

    pub(crate) fn with_cancellation(via: Via, cancellation: CancellationToken) -> Self {
        let (caller, traceparent, progress, shared) = Default::default();
        Self {
            via,
            caller,
            user: None,
            #[cfg(feature = "http")]
            headers: None,
            is_remote: false,
            traceparent,
            cancellation,
            progress,
            shared,
        }
    }

    /// Marks the caller as one who must not see an [unexpected error's](crate::Error) text. Use
    /// it if you pass a stranger's request to [`call`](crate::call) yourself.
    ///
    /// ```
    /// use specsmith_mcp::{Context, Via};
    ///
    /// let context = Context::new(Via::Page).with_remote(true);
    /// assert!(context.is_remote() && context.traceparent().is_none());
    /// ```
    pub fn with_remote(self, is_remote: bool) -> Self {
        Self { is_remote, ..self }
    }

    /// Whether the caller came over HTTP, and is not trusted as the server's owner.
    pub fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// The W3C `traceparent` of a call over HTTP, to pass on to the services that you call.
    pub fn traceparent(&self) -> Option<&str> {
        self.traceparent.as_deref()
    }

    /// Who is calling, if OAuth or the `authenticate` hook has said so. It is `None` over stdio, for
    /// a command, and for a client with the server's fixed token.
    pub fn user(&self) -> Option<&User> {
        self.user.as_ref()
    }

    /// Sets what [`user`](Self::user) gives, as for a test. See [`User`] for an example.
    pub fn with_user(self, user: Option<User>) -> Self {
        Self { user, ..self }
    }

    /// A header of the HTTP request, by its name in any case. If it was sent twice, this is the
    /// last value, which is the one that a proxy adds.
    ///
    /// Only the `authenticate` hook can read `Authorization`, so that no handler can pass the
    /// caller's token on to another service.
    ///
    /// ```
    /// let context = specsmith_mcp::Context::new(specsmith_mcp::Via::Cli);
    /// assert_eq!(context.header("Accept-Language"), None);
    /// ```
    #[cfg_attr(not(feature = "http"), allow(unused_variables))]
    pub fn header(&self, name: &str) -> Option<&str> {
        #[cfg(feature = "http")]
        if let Some(headers) = &self.headers {
            return str::from_utf8(headers.get_all(name).iter().next_back()?.as_bytes()).ok();
        }
        None
    }

    /// Sets what [`caller`](Self::caller) gives.
    pub fn with_caller(mut self, caller: Option<Caller>) -> Self {
        self.caller = caller.map(Arc::new);
        self
    }

    /// Like [`with_caller`](Self::with_caller), for a caller who makes many calls.
    pub fn with_shared_caller(mut self, caller: Arc<Caller>) -> Self {
        self.caller = Some(caller);
        self
    }

    /// How the call came.
    pub fn via(&self) -> Via {
        self.via
    }

    /// Present for a command, and for a call to a daemon from its own machine.
    pub fn caller(&self) -> Option<&Caller> {
        self.caller.as_deref()
    }

    /// Resolves once the caller has given up, or the server is stopping. A handler is never
    /// dropped midway, so one that waits should wait on this too.
    pub async fn cancelled(&self) {
        self.cancellation.cancelled().await;
    }

    /// Whether the caller has given up, or the server is stopping.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// Tells the handler that its caller has given up.
    pub fn cancel(&self) {
        self.shared.lock().is_abandoned = true;
        self.cancellation.cancel();
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.shared.lock().is_abandoned
    }

    /// Cancels the call when the returned value is dropped, as when its connection closes.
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
            Via::Mcp => requested.min(MAX_MCP_WAIT),
            Via::Cli | Via::Page => requested,
        }
    }

    /// Keeps a value for the rest of this call, in place of any other of its type. This is how a
    /// hook hands something to the handler, or the handler to `after_call`.
    ///
    /// ```
    /// # let context = specsmith_mcp::Context::new(specsmith_mcp::Via::Mcp);
    /// struct Account(u64);
    ///
    /// context.insert(Account(7));
    /// assert_eq!(context.get::<Account>().map(|account| account.0), Some(7));
    /// ```
    pub fn insert<T: Send + Sync + 'static>(&self, value: T) {
        let state = &mut self.shared.lock().state;
        state.retain(|kept| !kept.is::<T>());
        state.push(Arc::new(value));
    }

    /// The value of this type that [`insert`](Self::insert) kept.
    pub fn get<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.shared.lock().state.iter().find_map(|kept| kept.clone().downcast().ok())
    }

    /// Runs `callback` once the reply has been written to standard output, or handed to an HTTP
    /// connection. It never runs if the caller cancels the call or is gone by then.
    ///
    /// ```
    /// # let context = specsmith_mcp::Context::new(specsmith_mcp::Via::Mcp);
    /// let (mark_read, marked) = std::sync::mpsc::channel();
    /// context.on_delivery(move || mark_read.send("message 7").unwrap());
    /// assert!(marked.try_recv().is_err());
    ///
    /// context.mark_delivered();
    /// assert_eq!(marked.try_recv(), Ok("message 7"));
    /// ```
    pub fn on_delivery(&self, callback: impl FnOnce() + Send + 'static) {
        self.shared.lock().on_delivery.0.push(Box::new(callback));
    }

    /// Runs the callbacks of [`on_delivery`](Self::on_delivery). If you use [`call`](crate::call)
    /// yourself, call this once you have passed the reply on.
    pub fn mark_delivered(&self) {
        self.take_delivery().confirm();
    }

    pub(crate) fn take_delivery(&self) -> Delivery {
        mem::take(&mut self.shared.lock().on_delivery)
    }
}

impl Delivery {
    /// Joins the callbacks of replies that are written together.
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Runs the callbacks. One that panics must not take the transport with it.
    pub fn confirm(self) {
        for callback in self.0 {
            let _printed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(callback));
        }
    }
}

impl Caller {
    /// This process's own folder and environment.
    pub fn current() -> Self {
        let text = |os: std::ffi::OsString| os.to_string_lossy().into_owned();
        Self {
            cwd: text(std::env::current_dir().unwrap_or_default().into()).into(),
            env: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
        }
    }
}
