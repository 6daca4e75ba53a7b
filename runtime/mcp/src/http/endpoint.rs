//! A service's HTTP endpoint: its options, its routes and how it stops.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{MethodRouter, any, get};
use axum::serve::Listener;
use parking_lot::Mutex;
use specsmith_http::{RateLimiter, Routes, serve_and_drain, serve_replica};

use super::admission::Credentials;
use super::clients::Clients;
use super::direct::Direct;
use super::{Rate, Token, methods};
use crate::protocol::Queue;
use crate::{Error, MAX_STOP_TIME, Result, Service};

/// A service's MCP endpoint. It lets everyone in, unless it has a [`token`](Self::token) or an
/// OAuth issuer, or stands behind [`require_token`](super::require_token).
/// See the [module](super) for an example.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) service: Arc<dyn Service>,
    pub(super) queue: Arc<Queue>,
    pub(super) clients: Arc<Mutex<Clients>>,
    pub(super) is_stateless: bool,
    pub(super) trusts_callers: bool,
    pub(super) credentials: Credentials,
    pub(super) rate_limit: Option<Arc<(Rate, RateLimiter)>>,
}

impl Endpoint {
    /// Its clones share their sessions and their queue of calls.
    pub fn new(service: Arc<dyn Service>) -> Self {
        let (queue, clients) = (Queue::new(service.spec().calls), Arc::default());
        Self {
            service,
            queue,
            clients,
            is_stateless: false,
            trusts_callers: false,
            credentials: Credentials::Unchecked,
            rate_limit: None,
        }
    }

    /// Lets in only the clients that send this token, and the users that the service's
    /// `authenticate` hook names.
    ///
    /// ```
    /// # let service = std::sync::Arc::new(runtime_fixture::journal::Journal::default());
    /// use specsmith_mcp::http::{Endpoint, Token};
    ///
    /// let router = Endpoint::new(service).token(Token::generate()).router();
    /// ```
    pub fn token(self, token: Token) -> Self {
        Self { credentials: Credentials::Token(token), ..self }
    }

    /// Like [`token`](Self::token), for the access tokens of an issuer. Also mount
    /// [`OAuth::metadata`](super::OAuth::metadata), which has an example.
    #[cfg(feature = "oauth")]
    pub fn oauth(self, oauth: super::OAuth) -> Self {
        Self { credentials: Credentials::OAuth(oauth), ..self }
    }

    /// Limits each user's requests. See [`Rate`] for an example.
    pub fn rate_limit(self, rate: Rate) -> Self {
        Self { rate_limit: Some(Arc::new((rate, rate.limiter()))), ..self }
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
        any(methods::handle).with_state(Arc::new(self.clone()))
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

    /// How many clients hold a stream or were heard from in the last five minutes. A stateless
    /// endpoint does not count them.
    pub fn clients(&self) -> usize {
        self.clients.lock().count()
    }

    /// Serves `router`, which holds this endpoint, until `stop`. It then closes the listener and
    /// [shuts down](Self::shut_down), and the calls under way still get their replies. A
    /// stateless endpoint first gives them five seconds to end uncancelled, so that restarting a
    /// replica fails no call. It also runs its handlers on a thread for each core.
    pub async fn serve(
        &self,
        listener: impl Listener<Addr: 'static>,
        router: Router,
        stop: impl Future<Output = ()>,
    ) -> Result<()> {
        self.serve_routes(listener, router, stop).await
    }

    /// Like [`serve`](Self::serve), with this endpoint at `/mcp` beside `/health` and `others`.
    pub(crate) async fn serve_beside(
        &self,
        listener: impl Listener<Addr: 'static>,
        others: Router,
        stop: impl Future<Output = ()>,
    ) -> Result<()> {
        let router = self.router().merge(self.health()).merge(others);
        self.serve_routes(listener, Direct { endpoint: self.clone(), router }, stop).await
    }

    async fn serve_routes(
        &self,
        listener: impl Listener<Addr: 'static>,
        routes: impl Routes,
        stop: impl Future<Output = ()>,
    ) -> Result<()> {
        let outcome = match self.is_stateless {
            true => serve_replica(listener, routes, stop, self.shut_down()).await,
            false => serve_and_drain(listener, routes, stop, self.shut_down()).await,
        };
        // The program may exit before another thread has written its last lines.
        crate::log::flush();
        outcome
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
