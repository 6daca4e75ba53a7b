//! The accept loop, with bounds on connections and on the time to send headers.

use std::any::Any;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// More wait in the system's backlog.
const MAX_CONNECTIONS: u32 = 512;
/// Also how long an idle connection is kept.
const HEADER_TIME: Duration = Duration::from_secs(30);
const TIME_TO_FINISH: Duration = Duration::from_secs(2);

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
    router: Router,
    stop: impl Future<Output = ()>,
    drain: impl Future<Output = T>,
) -> T {
    serve_up_to(MAX_CONNECTIONS, listener, router, stop, drain).await
}

/// Like [`serve_and_drain`], with another limit on connections.
pub async fn serve_up_to<L: Listener<Addr: 'static>, T>(
    max_connections: u32,
    mut listener: L,
    router: Router,
    stop: impl Future<Output = ()>,
    drain: impl Future<Output = T>,
) -> T {
    let closing = CancellationToken::new();
    let _close_connections = closing.clone().drop_guard();
    let places = Arc::new(Semaphore::new(max_connections as usize));
    let stopping = CancellationToken::new();
    let accepting = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            let (stream, peer) = listener.accept().await;
            let peer = (&peer as &dyn Any).downcast_ref::<SocketAddr>().copied();
            if let Some(tcp) = (&stream as &dyn Any).downcast_ref::<TcpStream>() {
                let _closed = tcp.set_nodelay(true);
            }
            let conversation = converse::<L>(stream, peer, router.clone(), stopping.clone());
            let conversation = closing.clone().run_until_cancelled_owned(conversation);
            tokio::spawn(async move {
                conversation.await;
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accepting => {}
        () = stop => {}
    }
    drop(listener);
    stopping.cancel();
    let drained = drain.await;
    let _late = tokio::time::timeout(TIME_TO_FINISH, places.acquire_many(max_connections)).await;
    drained
}

async fn converse<L: Listener>(
    stream: L::Io,
    peer: Option<SocketAddr>,
    router: Router,
    stopping: CancellationToken,
) {
    let routes = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        if let Some(peer) = peer {
            request.extensions_mut().insert(ConnectInfo(peer));
        }
        routes.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME);
    let mut connection =
        pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _closed = connection.await;
    }
}
