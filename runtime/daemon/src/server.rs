//! The server side of the daemon protocol.

mod channel;

use std::ffi::OsString;
use std::future::ready;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{Extensions, HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use specsmith_http::Peer;
use specsmith_mcp::http::Endpoint;
use specsmith_mcp::{Caller, Context, MAX_STOP_TIME, Reply, Service, Subset, Value, Via};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::started_on_demand;
use crate::wire::{self, CallBody, Greeting, RestartBody};

/// The routes through which clients call a service, and the daemon's shutdown signal.
#[derive(Clone)]
pub struct Server {
    service: Arc<dyn Service>,
    /// What clients over TCP get, which may be a subset of `service`.
    remote_service: Arc<dyn Service>,
    address: Option<SocketAddr>,
    endpoint: Endpoint,
    calls: TaskTracker,
    /// Cancels the calls under way.
    ending: CancellationToken,
    stopping: CancellationToken,
    instance: u64,
    can_restart: bool,
    /// The program to execute next, if the daemon is stopping for a restart.
    successor: Arc<Mutex<Option<OsString>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Listener {
    Local,
    Remote,
}

type Refusal = (StatusCode, String);

impl Server {
    /// `address` is where the daemon listens for TCP. Clients get it in the greeting.
    pub fn new(service: Arc<dyn Service>, address: Option<SocketAddr>) -> Self {
        let endpoint = Endpoint::new(service.clone()).trust_callers();
        let (calls, ending, stopping, can_restart, successor) = Default::default();
        let instance = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        Self {
            remote_service: service.clone(),
            service,
            address,
            endpoint,
            calls,
            ending,
            stopping,
            instance,
            can_restart,
            successor,
        }
    }

    /// Accepts [`restart`](crate::restart). Once it is stopping, the daemon must then ask for its
    /// [`successor`](Self::successor).
    pub fn restartable(self) -> Self {
        Self { can_restart: true, ..self }
    }

    /// The program to pass to [`become_successor`](crate::become_successor), if the daemon is
    /// stopping for a restart.
    pub fn successor(&self) -> Option<OsString> {
        self.successor.lock().clone()
    }

    /// Offers only `subset` over TCP, both at the MCP endpoint and on the routes for calls. The
    /// owner's socket keeps every tool.
    pub fn restricted(self, subset: &Subset) -> specsmith_mcp::Result<Self> {
        let remote_service = subset.apply(self.service.clone())?;
        let endpoint = Endpoint::new(remote_service.clone()).trust_callers();
        Ok(Self { remote_service, endpoint, ..self })
    }

    /// The service's MCP endpoint. Whoever has a daemon's token can act as its owner, so callers
    /// get the text of every error.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The routes for the owner-only socket, whose clients may name their folder and environment
    /// and may stop the daemon.
    pub fn local_router(&self) -> Router {
        let server = self.clone();
        let stop = move || {
            server.stop();
            async { StatusCode::ACCEPTED }
        };
        let server = self.clone();
        let calls = move |request: Request| ready(server.accept_channel(request));
        self.router(Listener::Local)
            .route(wire::STOP, post(stop))
            .route(wire::RESTART, post(restart).with_state(self.clone()))
            .route(crate::channel::PATH, get(calls))
    }

    /// The routes for TCP. They check no token, so wrap them in `require_token`. Middleware that
    /// knows the caller can put a `Via` in the request's extensions, which overrides the one in the
    /// body.
    pub fn remote_router(&self) -> Router {
        self.router(Listener::Remote)
    }

    /// Makes SIGINT and SIGTERM ask the daemon to stop. SIGHUP is left alone for `nohup`.
    pub fn stop_on_signals(&self) -> io::Result<()> {
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let (mut signals, server) = (signal(kind)?, self.clone());
            tokio::spawn(async move {
                signals.recv().await;
                server.stop();
            });
        }
        Ok(())
    }

    /// Asks the daemon to stop. This also cancels a pending restart, if the daemon has not yet
    /// released its resources.
    pub fn stop(&self) {
        let mut successor = self.successor.lock();
        *successor = None;
        self.stopping.cancel();
    }

    /// Resolves once the daemon has been asked to stop.
    pub fn stopping(&self) -> impl Future<Output = ()> + Send + use<> {
        self.stopping.clone().cancelled_owned()
    }

    /// Cancels the calls under way, and waits up to [`MAX_STOP_TIME`] for their handlers.
    pub async fn calls_finished(&self) {
        self.ending.cancel();
        self.calls.close();
        let own = tokio::time::timeout(MAX_STOP_TIME, self.calls.wait());
        if !matches!(tokio::join!(own, self.endpoint.shut_down()), (Ok(()), Ok(()))) {
            tracing::warn!("a call did not end in time, and is cut short");
        }
    }

    fn is_replaceable(&self) -> bool {
        let is_idle = self.calls.is_empty() && self.endpoint.clients() == 0;
        self.can_restart && started_on_demand() && is_idle
    }

    fn router(&self, listener: Listener) -> Router {
        Router::new()
            .route(wire::GREET, get(greet))
            .route(&format!("{}{{name}}", wire::CALL), post(call))
            .layer(DefaultBodyLimit::max(wire::MAX_BODY_BYTES))
            .with_state((self.clone(), listener))
    }
}

async fn greet(State((server, _)): State<(Server, Listener)>) -> Result<Json<Greeting>, Refusal> {
    if server.stopping.is_cancelled() {
        return Err((StatusCode::SERVICE_UNAVAILABLE, "The daemon is stopping.".into()));
    }
    let spec = server.service.spec();
    Ok(Json(Greeting {
        name: spec.name.into(),
        version: spec.version.into(),
        address: server.address.map(|address| address.to_string()),
        protocol: wire::PROTOCOL,
        instance: server.instance,
        is_replaceable: server.is_replaceable(),
    }))
}

async fn restart(State(server): State<Server>, body: Bytes) -> StatusCode {
    let Ok(RestartBody { program, version }) = serde_json::from_slice(&body) else {
        return StatusCode::BAD_REQUEST;
    };
    let is_meant = |version| version == server.service.spec().version && server.is_replaceable();
    let mut successor = server.successor.lock();
    if !server.can_restart || server.stopping.is_cancelled() || !version.is_none_or(is_meant) {
        return StatusCode::CONFLICT;
    }
    *successor = Some(program);
    server.stopping.cancel();
    StatusCode::ACCEPTED
}

async fn call(
    State((server, listener)): State<(Server, Listener)>,
    Path(name): Path<String>,
    headers: HeaderMap,
    extensions: Extensions,
    body: Bytes,
) -> Result<Json<Reply>, Refusal> {
    let spec = server.service.spec();
    if headers.get(wire::EXPECTED_SERVER).is_some_and(|expected| *expected != wire::identity(spec))
    {
        return Err((StatusCode::CONFLICT, format!("{}/{}", spec.name, spec.version)));
    }
    // A command that MCP does not offer is available only on the owner's socket.
    let is_offered = |tool: &specsmith_mcp::Tool| server.remote_service.offers(tool) && tool.mcp;
    let tool = spec.tool(&name).filter(|tool| listener == Listener::Local || is_offered(tool));
    let tool = tool.ok_or_else(|| {
        (StatusCode::NOT_FOUND, format!("{}/{} has no tool {name:?}.", spec.name, spec.version))
    })?;
    let body = parse(&body)?;
    if server.stopping.is_cancelled() {
        return Err((StatusCode::SERVICE_UNAVAILABLE, "The daemon is stopping.".into()));
    }

    let caller = body.caller.filter(|_| listener == Listener::Local);
    let via = extensions.get::<Via>().copied().or(body.via).unwrap_or(Via::Cli);
    let context = Context::new(via).with_caller(caller);
    // A closed connection drops this future, which signals cancellation. The handler runs in its
    // own task, so it is not dropped.
    let _cancel = context.cancel_on_drop();
    let (service, ending) = (server.service, server.ending);
    // Calls from a web page are frequent, so they are not logged, like the page's other requests.
    let is_logged = listener == Listener::Remote && via != Via::Page;
    let logged = is_logged.then(|| (Peer::of(&headers, &extensions), Instant::now()));
    let call = context.clone();
    let handler = async move {
        let mut answer = pin!(specsmith_mcp::call(&*service, tool, body.arguments, &call));
        let reply = match ending.run_until_cancelled(&mut answer).await {
            Some(reply) => reply,
            None => {
                call.cancel();
                answer.await
            }
        };
        if let Some((peer, started)) = logged {
            peer.log_call(tool.name, if reply.is_error { "error" } else { "ok" }, started);
        }
        reply
    };
    let reply = server.calls.spawn(handler).await;
    let reply = reply.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    context.mark_delivered();
    Ok(Json(reply))
}

fn parse(body: &[u8]) -> Result<CallBody<Value, Caller>, Refusal> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(|error| {
        (StatusCode::BAD_REQUEST, format!("The body must be {{\"arguments\":{{…}}}}: {error}."))
    })
}
