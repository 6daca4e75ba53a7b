//! The accept loop, with limits on connections and on the time to send headers.

use std::any::Any;
use std::convert::Infallible;
use std::future::ready;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::coop::unconstrained;
use tokio::task::{JoinSet, yield_now};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::threads::{self, Threads};
use crate::{Address, Routes};

/// Further connections wait in the system's backlog until one closes.
const MAX_CONNECTIONS: u32 = 512;
/// A connection that sends no request's headers within this time is closed, even an idle one.
const MAX_HEADER_TIME: Duration = Duration::from_secs(30);
/// How long the last replies have to reach their clients at a stop.
const MAX_FLUSH_TIME: Duration = Duration::from_secs(2);
/// How long a stopping replica keeps an idle connection, on which a request may be on its way.
const REPLICA_IDLE_TIME: Duration = Duration::from_millis(500);
/// How long a stopping replica lets requests run undisturbed.
const REPLICA_GRACE_TIME: Duration = Duration::from_secs(5);

/// Serves `router` on a TCP or Unix listener until `stop`, then lets replies under way finish.
///
/// Over TCP, handlers can take `ConnectInfo<SocketAddr>`.
///
/// ```no_run
/// # use specsmith_http::serve;
/// # use axum::{Router, routing::get};
/// # async fn example(listener: tokio::net::TcpListener) {
/// let router = Router::new().route("/", get(async || "Hello."));
/// serve(listener, router, async { _ = tokio::signal::ctrl_c().await }).await;
/// # }
/// ```
pub async fn serve<L: Listener<Addr: 'static>>(
    listener: L,
    router: Router,
    stop: impl Future<Output = ()>,
) {
    serve_and_drain(listener, router, stop, async {}).await;
}

/// Like [`serve`], but after `stop` it keeps the requests under way open until `drain` is done.
pub async fn serve_and_drain<L: Listener<Addr: 'static>, T>(
    listener: L,
    routes: impl Routes,
    stop: impl Future<Output = ()>,
    drain: impl Future<Output = T>,
) -> T {
    serve_up_to(MAX_CONNECTIONS, listener, routes, stop, drain).await
}

/// Like [`serve_and_drain`], with another limit on connections.
pub async fn serve_up_to<L: Listener<Addr: 'static>, T>(
    max_connections: u32,
    mut listener: L,
    routes: impl Routes,
    stop: impl Future<Output = ()>,
    drain: impl Future<Output = T>,
) -> T {
    let mut connections = Connections::new(max_connections, routes, Threads::current());
    connections.accept_until(&mut listener, stop).await;
    drop(listener);
    connections.finish(drain).await
}

/// Like [`serve_and_drain`], for one of several servers behind a load balancer. The balancer can
/// safely retry only a connection that was refused, so every request that has reached this server
/// is answered, and has five seconds before `drain` begins. It uses a thread for each core.
pub async fn serve_replica<L: Listener<Addr: 'static>, T>(
    mut listener: L,
    routes: impl Routes,
    stop: impl Future<Output = ()>,
    drain: impl Future<Output = T>,
) -> T {
    let mut connections = Connections::new(MAX_CONNECTIONS, routes, Threads::per_core());
    connections.accept_until(&mut listener, stop).await;
    // Closing a listener resets the connections in its backlog, so take those first. The yield
    // lets tokio learn of them.
    yield_now().await;
    unconstrained(connections.accept_until(&mut listener, ready(()))).await;
    drop(listener);

    connections.no_keep_alive.store(true, Relaxed);
    connections.wait_until_closed(REPLICA_IDLE_TIME).await;
    connections.close_when_idle.cancel();
    connections.wait_until_closed(REPLICA_GRACE_TIME - REPLICA_IDLE_TIME).await;
    connections.finish(drain).await
}

/// Dropping this closes them all.
struct Connections<R> {
    routes: R,
    threads: Threads,
    permits: Arc<Semaphore>,
    tasks: JoinSet<()>,
    /// Once set, each reply tells the client that its connection will close.
    no_keep_alive: Arc<AtomicBool>,
    close_when_idle: CancellationToken,
}

impl<R: Routes> Connections<R> {
    fn new(max_connections: u32, routes: R, threads: Threads) -> Self {
        let permits = Arc::new(Semaphore::new(max_connections as usize));
        let (tasks, no_keep_alive, close_when_idle) = Default::default();
        Self { routes: routes.prepared(), threads, permits, tasks, no_keep_alive, close_when_idle }
    }

    async fn accept_until<L: Listener<Addr: 'static>>(
        &mut self,
        listener: &mut L,
        stop: impl Future<Output = ()>,
    ) {
        let accepting = async {
            while let Ok(permit) = self.permits.clone().acquire_owned().await {
                let (stream, peer) = listener.accept().await;
                while self.tasks.try_join_next().is_some() {}
                self.spawn::<L>(stream, (&peer as &dyn Any).downcast_ref().copied(), permit);
            }
        };
        // Connections that are already waiting are accepted, even if `stop` is ready too.
        tokio::select! {
            biased;
            () = accepting => {}
            () = unconstrained(stop) => {}
        }
    }

    fn spawn<L: Listener>(
        &mut self,
        stream: L::Io,
        peer: Option<SocketAddr>,
        permit: OwnedSemaphorePermit,
    ) {
        // Each connection gets its own count and token, so that threads do not contend for them.
        let shared =
            Arc::new((self.routes.clone(), peer.map(Address::from), self.no_keep_alive.clone()));
        let close_when_idle = self.close_when_idle.child_token();
        let service = service_fn(move |request: Request<Incoming>| {
            let shared = shared.clone();
            async move {
                let (routes, peer, no_keep_alive) = &*shared;
                let is_last = no_keep_alive.load(Relaxed);
                let mut response = routes.respond(request, peer.as_ref()).await;
                if is_last {
                    let close = HeaderValue::from_static("close");
                    response.headers_mut().entry(CONNECTION).or_insert(close);
                }
                Ok::<_, Infallible>(response)
            }
        });
        let runtime = self.threads.least_busy();
        let held = (permit, runtime.clone());
        let serving = async move {
            let Some(stream) = threads::adopt(stream) else { return };
            let mut builder = http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(MAX_HEADER_TIME);
            let mut connection =
                pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
            if close_when_idle.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _closed = connection.await;
            }
            drop(held);
        };
        self.tasks.spawn_on(serving, &runtime);
    }

    async fn wait_until_closed(&mut self, limit: Duration) {
        let _late = timeout(limit, async { while self.tasks.join_next().await.is_some() {} }).await;
    }

    async fn finish<T>(mut self, drain: impl Future<Output = T>) -> T {
        self.close_when_idle.cancel();
        let drained = drain.await;
        self.wait_until_closed(MAX_FLUSH_TIME).await;
        drained
    }
}
