//! A service's endpoint: its options, its routes and its end.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::middleware::from_fn;
use axum::routing::{MethodRouter, get, post};
use axum::serve::Listener;
use parking_lot::Mutex;
use specsmith_http::{same_local_origin, serve_and_drain};

use super::clients::Clients;
use super::methods::{end_session, listen, receive};
use crate::protocol::Queue;
use crate::{Error, MAX_STOP_TIME, Result, Service};

/// A service's MCP endpoint. Put [`require_token`](super::require_token) in front of it.
/// See the [module](super) for an example.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) service: Arc<dyn Service>,
    pub(super) queue: Arc<Queue>,
    pub(super) clients: Arc<Mutex<Clients>>,
    pub(super) is_stateless: bool,
    pub(super) trusts_callers: bool,
}

impl Endpoint {
    /// Its clones share their sessions and their queue of calls.
    pub fn new(service: Arc<dyn Service>) -> Self {
        let (queue, clients) = (Queue::new(service.spec().calls), Arc::default());
        Self { service, queue, clients, is_stateless: false, trusts_callers: false }
    }

    /// Keeps no sessions, so that any replica can answer any request. A client then cancels a
    /// call only by hanging up.
    ///
    /// ```
    /// # let service = std::sync::Arc::new(runtime_fixture::journal::Journal::default());
    /// let router = specsmith_mcp::http::Endpoint::new(service).stateless(true).router();
    /// ```
    pub fn stateless(self, is_stateless: bool) -> Self {
        Self { is_stateless, ..self }
    }

    /// Gives callers the text of an [unexpected error](Error). Use it only if they could learn
    /// the server's secrets anyway, as when a tool runs their commands.
    ///
    /// ```
    /// # let service = std::sync::Arc::new(runtime_fixture::journal::Journal::default());
    /// let endpoint = specsmith_mcp::http::Endpoint::new(service).trust_callers();
    /// assert_eq!(endpoint.clients(), 0);
    /// ```
    pub fn trust_callers(self) -> Self {
        Self { trusts_callers: true, ..self }
    }

    /// The endpoint as a tower service, to mount at any path.
    pub fn service<S: Clone + Send + Sync + 'static>(&self) -> MethodRouter<S> {
        let methods = post(receive).get(listen).delete(end_session);
        methods.layer(from_fn(same_local_origin)).with_state(self.clone())
    }

    /// A router that has [`service`](Self::service) at `/mcp`.
    pub fn router(&self) -> Router {
        Router::new().route("/mcp", self.service())
    }

    /// A router with `GET /health`, to merge outside the token's check. It answers 200, or 503
    /// once the endpoint is stopping.
    pub fn health(&self) -> Router {
        let stop = self.queue.stop.clone();
        let answer = async move || match stop.is_cancelled() {
            false => (StatusCode::OK, "ok\n"),
            true => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
        };
        Router::new().route("/health", get(answer))
    }

    /// How many clients hold a stream or were heard from in the last five minutes.
    pub fn clients(&self) -> usize {
        self.clients.lock().count()
    }

    /// Serves `router`, which holds this endpoint, until `stop`. It then closes the listener and
    /// [shuts down](Self::shut_down), and the calls under way still get their replies.
    pub async fn serve(
        &self,
        listener: impl Listener<Addr: 'static>,
        router: Router,
        stop: impl Future<Output = ()>,
    ) -> Result<()> {
        serve_and_drain(listener, router, stop, self.shut_down()).await
    }

    /// Refuses new calls, cancels those under way and waits for their handlers. It fails if one
    /// still runs after [`MAX_STOP_TIME`]. With an accept loop of your own, await it before you exit.
    ///
    /// ```
    /// # let service = std::sync::Arc::new(runtime_fixture::journal::Journal::default());
    /// # let endpoint = specsmith_mcp::http::Endpoint::new(service);
    /// # specsmith_mcp::cli::block_on(async {
    /// endpoint.shut_down().await
    /// # }).unwrap().unwrap();
    /// ```
    pub async fn shut_down(&self) -> Result<()> {
        let seconds = MAX_STOP_TIME.as_secs();
        let late = || Error::new(format!("A call did not end within {seconds} s of the stop."));
        self.queue.shut_down().await.then_some(()).ok_or_else(late)
    }
}
