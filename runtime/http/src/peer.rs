//! Logs requests, without their bodies, queries or tokens.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::ConnectInfo;
use axum::http::{Extensions, HeaderMap, HeaderName, StatusCode};

use crate::header;

static TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

/// Where a connection comes from.
#[derive(Clone, Debug)]
pub struct Address {
    pub socket: SocketAddr,
    /// Formatted once for all of the connection's lines in the log.
    text: Arc<str>,
}

impl From<SocketAddr> for Address {
    fn from(socket: SocketAddr) -> Self {
        Self { socket, text: socket.to_string().into() }
    }
}

impl Address {
    /// The address of a request that came through a router.
    pub fn of(extensions: &Extensions) -> Option<Self> {
        extensions.get::<ConnectInfo<SocketAddr>>().map(|address| address.0.into())
    }
}

/// Who sent a request.
#[derive(Clone, Debug)]
pub struct Peer {
    pub address: Option<Address>,
    /// The authenticated user's name, once it is known.
    pub user: Option<Arc<str>>,
    /// The W3C trace context that came with the request, if it is well formed.
    pub traceparent: Option<String>,
}

impl Peer {
    pub fn of(headers: &HeaderMap, extensions: &Extensions) -> Self {
        Self::new(headers, Address::of(extensions))
    }

    pub fn new(headers: &HeaderMap, address: Option<Address>) -> Self {
        Self { address, user: None, traceparent: None }
            .with_traceparent(header(headers, &TRACEPARENT))
    }

    /// Takes `offered` in place of the present `traceparent`, if it is well formed.
    pub fn with_traceparent(mut self, offered: Option<&str>) -> Self {
        let is_well_formed = |text: &&str| {
            text.split('-').map(str::len).eq([2, 32, 16, 2])
                && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
        };
        self.traceparent = offered.filter(is_well_formed).map(str::to_owned).or(self.traceparent);
        self
    }

    /// Logs a call that has ended. `outcome` is `ok`, `error` or `cancelled`.
    pub fn log_call(&self, tool: &str, outcome: &str, started: Instant) {
        tracing::info!(
            tool,
            outcome,
            ms = started.elapsed().as_micros() as f64 / 1000.0,
            user = self.user.as_deref(),
            peer = self.address.as_ref().map(|address| &*address.text),
            traceparent = self.traceparent.as_deref(),
            "call"
        );
    }

    /// Logs a request that was refused, with its HTTP status or its JSON-RPC error code.
    pub fn log_refusal(&self, status: Option<StatusCode>, code: Option<i32>) {
        self.log_refusal_with_reason(status, code, None);
    }

    /// Like [`log_refusal`](Self::log_refusal). The reason must quote nothing of the request.
    pub fn log_refusal_with_reason(
        &self,
        status: Option<StatusCode>,
        code: Option<i32>,
        reason: Option<&str>,
    ) {
        tracing::info!(
            status = status.map(|status| status.as_u16()),
            code,
            reason,
            user = self.user.as_deref(),
            peer = self.address.as_ref().map(|address| &*address.text),
            traceparent = self.traceparent.as_deref(),
            "refused"
        );
    }
}
