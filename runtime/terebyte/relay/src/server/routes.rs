//! The routes, and what their handlers share.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post, put};
use serde::Deserialize;
use specsmith_http::Token;
use tokio::sync::futures::Notified;
use tokio::sync::{RwLock, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::health::{self, Health};
use super::metrics::{self, Metrics};
use super::queue::Queues;
use super::throttle::Throttle;
use super::{Limits, erasing, heads, reply, rooms, slots, transfers};
use crate::blobs::Blobs;
use crate::buffers::Buffers;
use crate::changes::ChangeFile;
use crate::store::Store;
use crate::wire::{INSTANCE, MAX_WAIT};
use crate::{Error, Result};

/// The bytes of large requests that may be in memory at once.
const BODY_MEMORY: usize = 48 << 20;
/// Well under the relay's connection limit, so that long polls cannot crowd out other requests.
const MAX_POLLS: usize = 320;
/// How long a relay that is stopping waits for its stores.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

const PROXY_HEADERS: &[&str] =
    &["forwarded", "via", "x-real-ip", "cf-connecting-ip", "true-client-ip"];

/// The limits of a relay that only this computer can reach.
const LOCAL_LIMITS: Limits = Limits {
    room_bytes: u64::MAX,
    rooms_per_member: u64::MAX,
    requests_per_second: u32::MAX,
    slots_per_address: 64,
};

pub(super) struct Shared {
    pub store: Arc<dyn Store>,
    pub blobs: Blobs,
    pub token: Option<Token>,
    pub limits: Limits,
    pub throttle: Throttle,
    pub body_memory: Arc<Semaphore>,
    pub buffers: Buffers,
    pub forwarded_header: Option<HeaderName>,
    pub queues: Queues,
    pub health: Health,
    pub metrics: Metrics,
    /// The change stamp, which only a relay that runs in a home has.
    pub changes: Option<Arc<ChangeFile>>,
    /// Each write in progress holds a read lock. Shutdown takes the write lock to wait for them.
    writes: Arc<RwLock<()>>,
    polls: Semaphore,
    instance: String,
    stopping: CancellationToken,
}

pub(super) type Relay = State<Arc<Shared>>;

impl Shared {
    pub fn new(
        blobs: Blobs,
        token: Option<Token>,
        limits: Limits,
        forwarded_header: Option<HeaderName>,
        instance: String,
        stopping: CancellationToken,
    ) -> Self {
        Self {
            store: blobs.store.clone(),
            blobs,
            limits: if token.is_some() { limits } else { LOCAL_LIMITS },
            throttle: Throttle::new(token.is_some().then_some(limits.requests_per_second)),
            token,
            body_memory: Arc::new(Semaphore::new(BODY_MEMORY)),
            buffers: Buffers::default(),
            forwarded_header,
            queues: Queues::default(),
            health: Health::default(),
            metrics: Metrics::default(),
            changes: None,
            writes: Arc::default(),
            polls: Semaphore::new(MAX_POLLS),
            instance,
            stopping,
        }
    }

    pub fn router(self: Arc<Self>) -> Router {
        Router::new()
            .route("/health", get(health::report))
            .route("/metrics", get(metrics::report))
            .route("/v1/heads", post(heads::list))
            .route("/v1/rooms", get(rooms::list).post(rooms::create))
            .route("/v1/usage", get(erasing::usage))
            .route("/v1/rooms/{room}", delete(erasing::destroy))
            .route("/v1/rooms/{room}/destruction", get(erasing::destruction))
            .route("/v1/rooms/{room}/blobs", get(erasing::named_blobs))
            .route("/v1/rooms/{room}/sweep", post(erasing::sweep))
            .route("/v1/rooms/{room}/log", get(rooms::log).post(rooms::append))
            .route("/v1/rooms/{room}/keys", get(rooms::keys))
            .route(
                "/v1/rooms/{room}/blobs/{blob}",
                get(transfers::get_blob).put(transfers::put_blob),
            )
            .route(
                "/v1/rooms/{room}/bundle",
                put(transfers::put_bundle).post(transfers::get_bundle),
            )
            .route("/v1/slots/{slot}", put(slots::open).delete(slots::close))
            .route("/v1/slots/{slot}/{step}", get(slots::fetch).put(slots::post))
            .fallback(async || Error::refused("this terebyte relay has no such route"))
            .layer(from_fn_with_state(self.clone(), guard))
            .layer(from_fn_with_state(self.clone(), measure))
            .with_state(self)
    }

    /// Whether `offered` is the token, or none is needed.
    pub fn accepts(&self, offered: Option<&str>) -> bool {
        self.token.as_ref().is_none_or(|token| token.matches(offered.unwrap_or_default()))
    }

    /// Runs a write to completion, even if its client disconnects or the relay is told to stop.
    pub async fn write<T: Send + 'static>(
        &self,
        write: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let share = self.writes.clone().try_read_owned().map_err(|_| Error::Stopping)?;
        let changes = self.changes.clone();
        let task = tokio::spawn(async move {
            let (_share, outcome) = (share, write.await);
            changes.inspect(|changes| changes.renew());
            outcome
        });
        task.await.map_err(Error::failed)?
    }

    pub async fn finish_writes(&self) {
        if timeout(SHUTDOWN_TIMEOUT, self.writes.write()).await.is_err() {
            reply::log(&Error::failed("it stopped before its store had finished a write"));
        }
    }

    /// Ends a wait when the relay is told to stop, so that the client tries its next address.
    pub async fn unless_stopping<T>(&self, wait: impl Future<Output = T>) -> Result<T> {
        self.stopping.run_until_cancelled(wait).await.ok_or(Error::Stopping)
    }

    pub fn polls_waiting(&self) -> usize {
        MAX_POLLS - self.polls.available_permits()
    }

    /// Waits for a change or for `deadline`. Returns false if `deadline` had already passed.
    pub async fn wait_for(&self, change: Notified<'_>, deadline: Instant) -> Result<bool> {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        let _permit = self.polls.try_acquire().map_err(|_| Error::RateLimited)?;
        if self.unless_stopping(timeout_at(deadline, change)).await?.is_ok() {
            self.metrics.count_woken_poll();
        }
        Ok(true)
    }
}

/// The query of a poll.
#[derive(Deserialize)]
pub(super) struct Poll {
    #[serde(default)]
    pub from: u64,
    /// In milliseconds.
    #[serde(default)]
    wait: u64,
}

impl Poll {
    pub fn deadline(&self) -> Instant {
        Instant::now() + Duration::from_millis(self.wait).min(MAX_WAIT)
    }
}

async fn measure(State(relay): Relay, request: Request, next: Next) -> Response {
    let (route, began) = (metrics::route(request.method(), request.uri().path()), Instant::now());
    let response = next.run(request).await;
    relay.metrics.count_request(route, response.status(), began.elapsed());
    response
}

async fn guard(State(relay): Relay, request: Request, next: Next) -> Response {
    if request.headers().get(INSTANCE).is_some_and(|wanted| *wanted != relay.instance) {
        return StatusCode::MISDIRECTED_REQUEST.into_response();
    }
    if request.headers().contains_key(ORIGIN) {
        return Error::refused("web pages may not call a relay").into_response();
    }
    if relay.token.is_none() && request.uri().path() != "/health" && is_forwarded(request.headers())
    {
        return Error::refused(
            "it came through a proxy, and this relay has no token. Its operator must start it with \
             --token or --forwarded-header",
        )
        .into_response();
    }
    let response = next.run(request).await;
    if relay.token.is_some() && response.status() == StatusCode::INTERNAL_SERVER_ERROR {
        // Hide the cause from clients, because it names the operator's files.
        return reply::refusal(&Error::failed("it cannot use its store"));
    }
    response
}

/// Whether a proxy has added one of its headers, or has passed on the public name that it serves.
fn is_forwarded(headers: &HeaderMap) -> bool {
    let is_proxys = |name: &HeaderName| {
        name.as_str().starts_with("x-forwarded-") || PROXY_HEADERS.contains(&name.as_str())
    };
    let is_this_computer = |authority: Authority| {
        let host = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
        let is_own = |ip: IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
        host.parse().is_ok_and(is_own) || host.rsplit('.').next() == Some("localhost")
    };
    let is_public = |host: &HeaderValue| !host.as_bytes().try_into().is_ok_and(is_this_computer);
    headers.keys().any(is_proxys) || headers.get(HOST).is_some_and(is_public)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use specsmith_daemon::Home;

    use super::*;
    use crate::Folder;

    #[tokio::test]
    async fn stopping_waits_for_a_write_whose_author_hung_up() {
        let home = tempfile::tempdir().unwrap();
        let blobs = Folder(Home::new(home.path()).unwrap()).open().unwrap();
        let relay =
            Shared::new(blobs, None, LOCAL_LIMITS, None, "".into(), CancellationToken::new());
        let (finish, finished) = tokio::sync::oneshot::channel();
        assert_eq!(relay.write(finished.map(|_| Ok(()))).now_or_never(), None);

        let mut stopped = Box::pin(relay.finish_writes());
        assert_eq!((&mut stopped).now_or_never(), None);
        assert_eq!(relay.write(async { Ok(()) }).await, Err(Error::Stopping));
        finish.send(()).expect("the write goes on");
        stopped.await;
    }
}
