//! Logs requests, without their bodies, queries or tokens.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::ConnectInfo;
use axum::http::{Extensions, HeaderMap, StatusCode};

use crate::header;

/// Who sent a request.
#[derive(Clone, Debug)]
pub struct Peer {
    pub address: Option<SocketAddr>,
    /// The authenticated user's name, once it is known.
    pub user: Option<Arc<str>>,
    /// The W3C trace context that came with the request, if it is well formed.
    pub traceparent: Option<String>,
}

impl Peer {
    pub fn of(headers: &HeaderMap, extensions: &Extensions) -> Self {
        let address = extensions.get::<ConnectInfo<SocketAddr>>().map(|address| address.0);
        Self { address, user: None, traceparent: None }
            .with_traceparent(header(headers, "traceparent"))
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
            tool = %tool,
            outcome = %outcome,
            ms = started.elapsed().as_micros() as f64 / 1000.0,
            user = self.user.as_deref(),
            peer = self.address.map(tracing::field::display),
            traceparent = self.traceparent.as_ref().map(tracing::field::display),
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
            peer = self.address.map(tracing::field::display),
            traceparent = self.traceparent.as_ref().map(tracing::field::display),
            "refused"
        );
    }
}
