//! The client side of the daemon protocol.
//!
//! A call that may have run is never sent again. A call that writes is sent only after the daemon
//! has answered a greeting or a ping. A dead, stuck or outdated daemon, or a different server, is
//! therefore detected while it is still certain that nothing ran.

mod channel;

use std::fmt::{self, Display};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{Method, Request, StatusCode};
use parking_lot::{Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use serde_json::Value;
use specsmith_http::Token;
use specsmith_mcp::{Caller, Effect, Reply, Spec, Tool, Via};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::connection::Connection;
use crate::restart::{is_older, restart_if};
use crate::socket::{self, Socket};
use crate::wire::{self, CallBody, Greeting};
use crate::{Address, Failure, Home, Instance, Launcher};

/// How long a daemon may take to accept a connection and greet.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
/// How often a long call checks that its daemon is still there.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Routers silently drop a connection that stays idle.
const MAX_IDLE_TIME: Duration = Duration::from_secs(20);
const MAX_IDLE_COUNT: usize = 4;
/// The limit on concurrent calls, each of which needs a connection. Further calls wait.
const MAX_CALLS: usize = 100;
/// How many times a call tries to start the daemon. An attempt can find a daemon that is just
/// stopping.
const MAX_STARTS: usize = 3;

/// Which daemon a client calls.
#[derive(Debug)]
pub enum Target {
    /// The daemon of a home, through its socket. With a launcher, a call starts it if need be.
    Local {
        home: Home,
        launcher: Option<Launcher>,
    },
    Remote {
        address: Address,
        token: Option<Token>,
    },
}

/// Calls one daemon, over kept-alive connections that it opens when first needed.
pub struct Client {
    spec: &'static Spec,
    target: Target,
    caller: OnceLock<Caller>,
    idle: Mutex<Vec<(Connection, Instant)>>,
    channels: Mutex<Vec<channel::OpenChannel>>,
    call_permits: Semaphore,
    /// Upgrading the daemon is tried only once, because this program's file may since have been
    /// replaced by an older version.
    has_upgraded: AtomicBool,
}

impl Client {
    pub fn new(spec: &'static Spec, target: Target) -> Self {
        let call_permits = Semaphore::new(MAX_CALLS);
        let (caller, idle, channels, has_upgraded) = Default::default();
        Self { spec, target, caller, idle, channels, call_permits, has_upgraded }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Asks the daemon who it is. Never starts one.
    pub async fn greet(&self) -> Result<Greeting, Failure> {
        let (connection, greeting) = self.greeted().await?;
        self.check_protocol(&greeting)?;
        self.keep(connection);
        Ok(greeting)
    }

    /// Calls a tool and gives the daemon's reply unchanged. Dropping the future cancels the call.
    pub fn call<'a>(
        &'a self,
        tool: &'a Tool,
        arguments: Value,
        via: Via,
    ) -> BoxFuture<'a, Result<Reply, Failure>> {
        // Boxed here, so that it is compiled once in this crate, and not in each crate that calls.
        Box::pin(self.call_in_turn(tool, arguments, via))
    }

    async fn call_in_turn(
        &self,
        tool: &Tool,
        arguments: Value,
        via: Via,
    ) -> Result<Reply, Failure> {
        let _turn = self.call_permits.acquire().await;
        // A command makes only one call, so opening a channel would not pay off.
        if via == Via::Mcp
            && matches!(self.target, Target::Local { .. })
            && let Some(reply) = self.call_on_channel(tool, &arguments, via).await?
        {
            return Ok(reply);
        }
        match Box::pin(self.call_over_http(tool, &arguments, via)).await {
            // The daemon began to stop or restart just after its greeting, and ran nothing.
            Err(Failure::NotRunning) => Box::pin(self.call_over_http(tool, &arguments, via)).await,
            outcome => outcome,
        }
    }

    async fn call_over_http(
        &self,
        tool: &Tool,
        arguments: &Value,
        via: Via,
    ) -> Result<Reply, Failure> {
        let is_local = matches!(self.target, Target::Local { .. });
        let caller = is_local.then(|| self.caller.get_or_init(Caller::current));
        let body = serde_json::to_vec(&CallBody { arguments, via: Some(via), caller });
        let body = body.map_err(|error| self.unreachable(error))?;
        let request = self.request(Method::POST, &format!("{}{}", wire::CALL, tool.name), body)?;

        let mut connection = self.ready().await?;
        let vanished = async {
            sleep(HEARTBEAT).await;
            self.vanished().await
        };
        let (status, body) = tokio::select! {
            answer = connection.exchange(request) => answer.map_err(|error| self.lost(tool, error))?,
            cause = vanished => return Err(self.lost(tool, cause)),
        };
        if status.is_client_error() || status == StatusCode::SERVICE_UNAVAILABLE {
            return Err(self.refused(status, &body));
        }
        let reply = serde_json::from_slice(&body);
        let reply = reply.map_err(|_| self.lost(tool, format!("{status} came with no reply")))?;
        self.keep(connection);
        Ok(reply)
    }

    /// Sends an empty POST to one of the product's own routes, and parses the JSON response.
    pub async fn post<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        let request = self.request(Method::POST, path, Vec::new())?;
        let mut connection = self.ready().await?;
        let exchange =
            async { connection.exchange(request).await.map_err(|error| self.unreachable(error)) };
        let (status, body) = self.patiently(exchange).await?;
        self.keep(connection);
        serde_json::from_slice(&body).map_err(|_| self.refused(status, &body))
    }

    /// Opens a WebSocket at `path` and sends its first message, which holds the token.
    pub async fn upgrade(&self, path: &str) -> Result<Socket, Failure> {
        self.keep(self.ready().await?);
        let open = async {
            socket::open(&self.target, path).await.map_err(|error| self.unreachable(error))
        };
        self.patiently(open).await
    }

    /// A connection to a daemon that has just answered, and was started if need be.
    async fn ready(&self) -> Result<Connection, Failure> {
        let mut greeted = self.greeted().await;
        if let (Ok((_, greeting)), Target::Local { home, launcher: Some(_) }) =
            (&greeted, &self.target)
            && greeting.is_replaceable
            && is_older(&greeting.version, self.spec.version)
            && !self.has_upgraded.swap(true, Relaxed)
        {
            // The result is ignored, because the next greeting shows which daemon is running.
            let _ = Box::pin(restart_if(home, Some(greeting.version.clone()))).await;
            greeted = self.greeted().await;
        }
        for _ in 0..MAX_STARTS {
            let (Err(Failure::NotRunning), Target::Local { home, launcher: Some(launcher) }) =
                (&greeted, &self.target)
            else {
                break;
            };
            let started = launcher.ensure_running(home).await;
            started.map_err(|error| Failure::NotStarted(error.to_string()))?;
            greeted = self.greeted().await;
        }
        let (mut connection, greeting) = greeted?;
        self.check_protocol(&greeting)?;
        if connection.is_open().await {
            return Ok(connection);
        }
        self.patiently(self.connect()).await
    }

    async fn greeted(&self) -> Result<(Connection, Greeting), Failure> {
        self.patiently(async {
            while let Some(mut connection) = self.take_idle() {
                if let Ok(greeting) = self.greet_on(&mut connection).await
                    && connection.is_open().await
                {
                    return Ok((connection, greeting));
                }
            }
            let mut connection = self.connect().await?;
            match (self.greet_on(&mut connection).await, &self.target) {
                // The local daemon hangs up only when it stops.
                (Ok(_) | Err(Failure::Unreachable { .. }), Target::Local { .. })
                    if !connection.is_open().await =>
                {
                    Err(Failure::NotRunning)
                }
                (greeting, _) => Ok((connection, greeting?)),
            }
        })
        .await
    }

    async fn connect(&self) -> Result<Connection, Failure> {
        use std::io::ErrorKind::{ConnectionRefused, NotFound};
        match &self.target {
            Target::Remote { address, .. } => {
                Connection::remote(address).await.map_err(|error| self.unreachable(error))
            }
            Target::Local { home, .. } => Connection::local(home).await.map_err(|error| {
                let absent = matches!(error.kind(), NotFound | ConnectionRefused)
                    || !Instance::is_running(home).unwrap_or(false);
                if absent { Failure::NotRunning } else { self.unreachable(error) }
            }),
        }
    }

    async fn greet_on(&self, connection: &mut Connection) -> Result<Greeting, Failure> {
        let answer = connection.exchange(self.request(Method::GET, wire::GREET, Vec::new())?).await;
        let (status, body) = answer.map_err(|error| self.unreachable(error))?;
        match serde_json::from_slice::<Greeting>(&body) {
            Ok(greeting) if greeting.name != self.spec.name => {
                Err(self
                    .unreachable(format!("it is {:.40}, not {}", greeting.name, self.spec.name)))
            }
            Ok(greeting) => Ok(greeting),
            Err(_) => Err(self.refused(status, &body)),
        }
    }

    fn check_protocol(&self, greeting: &Greeting) -> Result<(), Failure> {
        let is_same = greeting.protocol == wire::PROTOCOL;
        if is_same { Ok(()) } else { Err(self.mismatch(&greeting.version)) }
    }

    /// Resolves if the daemon stops answering, since a network failure may not close the connection.
    async fn vanished(&self) -> String {
        loop {
            if let Err(Failure::Unreachable { cause, .. }) = self.greet().await {
                return cause;
            }
            sleep(HEARTBEAT).await;
        }
    }

    async fn patiently<T>(
        &self,
        attempt: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let late = |_| Err(self.unreachable(format!("no answer came within {CONNECT_TIMEOUT:?}")));
        timeout(CONNECT_TIMEOUT, attempt).await.unwrap_or_else(late)
    }

    fn request(
        &self,
        method: Method,
        path: &str,
        body: Vec<u8>,
    ) -> Result<Request<Full<Bytes>>, Failure> {
        let mut request = Request::builder()
            .method(method)
            .header(CONTENT_TYPE, "application/json")
            .header(wire::EXPECTED_SERVER, wire::identity(self.spec));
        request = match &self.target {
            Target::Local { .. } => request.uri(path).header(HOST, "localhost"),
            Target::Remote { address, .. } => {
                request.uri(format!("{}{path}", address.prefix)).header(HOST, address.authority())
            }
        };
        if let Target::Remote { token: Some(token), .. } = &self.target {
            request = request.header(AUTHORIZATION, format!("Bearer {}", token.expose()));
        }
        // The address was parsed, so only the token can be unfit for a header.
        request.body(body.into()).map_err(|_| self.unauthorized())
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle();
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE_TIME);
        idle.pop().map(|(connection, _)| connection)
    }

    fn keep(&self, connection: Connection) {
        let mut idle = self.idle();
        if idle.len() < MAX_IDLE_COUNT {
            idle.push((connection, Instant::now()));
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Connection, Instant)>> {
        self.idle.lock()
    }

    /// Converts a response which shows that no handler ran into a failure.
    fn refused(&self, status: StatusCode, body: &[u8]) -> Failure {
        // A daemon's own refusals of a protocol or of a tool begin with `NAME/VERSION`.
        let text = String::from_utf8_lossy(body);
        let identity = text.split(' ').next().and_then(|word| word.split_once('/'));
        let version = identity.filter(|(name, _)| *name == self.spec.name).map(|(_, it)| it);
        match status {
            StatusCode::UNAUTHORIZED => self.unauthorized(),
            StatusCode::CONFLICT => self.mismatch(version.unwrap_or_default()),
            StatusCode::NOT_FOUND if version.is_some_and(|it| it != self.spec.version) => {
                self.mismatch(version.unwrap_or_default())
            }
            StatusCode::SERVICE_UNAVAILABLE if matches!(self.target, Target::Local { .. }) => {
                Failure::NotRunning
            }
            _ if status.is_server_error() || status == StatusCode::PAYLOAD_TOO_LARGE => {
                self.unreachable(format!("it answered {status}"))
            }
            _ => self
                .unreachable(format!("it answered {status}, so it may not be {}", self.spec.name)),
        }
    }

    fn lost(&self, tool: &Tool, cause: impl Display) -> Failure {
        match tool.effect {
            Effect::Read => self.unreachable(cause),
            Effect::Write | Effect::Destructive => Failure::OutcomeUnknown {
                server: self.target.to_string(),
                cause: cause.to_string(),
            },
        }
    }

    fn unreachable(&self, cause: impl Display) -> Failure {
        Failure::Unreachable { server: self.target.to_string(), cause: cause.to_string() }
    }

    fn unauthorized(&self) -> Failure {
        Failure::Unauthorized { server: self.target.to_string() }
    }

    fn mismatch(&self, theirs: &str) -> Failure {
        let (server, theirs) = (self.target.to_string(), format!("{theirs:.40}"));
        Failure::VersionMismatch { server, theirs, ours: self.spec.version }
    }
}

impl Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local { home, .. } => home.socket_path().display().fmt(formatter),
            Self::Remote { address, .. } => address.fmt(formatter),
        }
    }
}
