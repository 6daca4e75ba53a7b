//! The HTTP plumbing that every server and client here shares. It knows nothing of MCP.

#[cfg(feature = "server")]
mod bearer;
#[cfg(feature = "oauth")]
pub mod oauth;
#[cfg(feature = "server")]
mod origin;
#[cfg(feature = "server")]
mod peer;
#[cfg(feature = "server")]
mod rate;
#[cfg(feature = "server")]
mod routes;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod threads;
#[cfg(feature = "tls")]
pub mod tls;
mod token;

pub use token::Token;
#[cfg(feature = "server")]
pub use {
    bearer::{bearer_token, require_bearer, require_token},
    hyper::body::Incoming,
    origin::{is_foreign_origin, is_named_origin, refuse_origin, same_origin},
    peer::{Address, Peer},
    rate::RateLimiter,
    routes::Routes,
    server::{serve, serve_and_drain, serve_replica, serve_up_to},
};

/// The value of a header, if it is text.
#[cfg(feature = "server")]
pub fn header(
    headers: &axum::http::HeaderMap,
    name: impl axum::http::header::AsHeaderName,
) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
