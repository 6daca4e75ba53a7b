//! The routes, and what their handlers share.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::ORIGIN;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, put};
use serde::Deserialize;
use specsmith_mcp::http::Token;
use tokio::sync::Semaphore;
use tokio::sync::futures::Notified;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::throttle::Throttle;
use super::{Limits, reply, rooms, slots};
use crate::blobs::Blobs;
use crate::store::Store;
use crate::wire::{INSTANCE, LONGEST_WAIT};
use crate::{Error, Result};

/// The bytes of large requests that may be in memory at once.
const BODY_MEMORY: usize = 48 << 20;
/// Well under the connections that a relay takes, so that polls cannot shut others out.
const MOST_POLLS: usize = 320;

/// For a relay that only this computer can reach.
const GENEROUS: Limits = Limits {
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
        instance: String,
        stopping: CancellationToken,
    ) -> Self {
        Self {
            store: blobs.store.clone(),
            blobs,
            limits: if token.is_some() { limits } else { GENEROUS },
            throttle: Throttle::new(token.is_some().then_some(limits.requests_per_second)),
            token,
            body_memory: Arc::new(Semaphore::new(BODY_MEMORY)),
            polls: Semaphore::new(MOST_POLLS),
            instance,
            stopping,
        }
    }

    pub fn router(self) -> Router {
        let shared = Arc::new(self);
        Router::new()
            .route("/health", get(async || "ok\n"))
            .route("/v1/rooms", get(rooms::list).post(rooms::create))
            .route("/v1/rooms/{room}/log", get(rooms::log).post(rooms::append))
            .route("/v1/rooms/{room}/keys", get(rooms::keys))
            .route("/v1/rooms/{room}/blobs/{blob}", get(rooms::get_blob).put(rooms::put_blob))
            .route("/v1/slots/{slot}", put(slots::open).delete(slots::close))
            .route("/v1/slots/{slot}/{step}", get(slots::fetch).put(slots::post))
            .fallback(async || Error::refused("this terebyte relay has no such route"))
            .layer(from_fn_with_state(shared.clone(), guard))
            .with_state(shared)
    }

    /// Waits for a ring, and says whether to look again. It does not after `deadline`, or once the
    /// relay is stopping.
    pub async fn rings(&self, ring: Notified<'_>, deadline: Instant) -> Result<bool> {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        let _place = self.polls.try_acquire().map_err(|_| Error::RateLimited)?;
        Ok(self.stopping.run_until_cancelled(timeout_at(deadline, ring)).await.is_some())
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
        Instant::now() + Duration::from_millis(self.wait).min(LONGEST_WAIT)
    }
}

async fn guard(State(relay): Relay, request: Request, next: Next) -> Response {
    if request.headers().get(INSTANCE).is_some_and(|wanted| *wanted != relay.instance) {
        return StatusCode::MISDIRECTED_REQUEST.into_response();
    }
    if request.headers().contains_key(ORIGIN) {
        return Error::refused("web pages may not call a relay").into_response();
    }
    let response = next.run(request).await;
    if relay.token.is_some() && response.status() == StatusCode::INTERNAL_SERVER_ERROR {
        // The cause names the operator's files.
        return reply::refusal(&Error::failed("it cannot use its store"));
    }
    response
}
