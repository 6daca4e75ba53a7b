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
mod server;
#[cfg(feature = "tls")]
pub mod tls;
mod token;

pub use token::Token;
#[cfg(feature = "server")]
pub use {
    bearer::{bearer_token, require_bearer, require_token},
    origin::{is_foreign_origin, is_named_origin, refuse_origin, same_origin},
    peer::Peer,
    rate::RateLimiter,
    server::{serve, serve_and_drain, serve_replica, serve_up_to},
};

/// The value of a header, if it is text.
#[cfg(feature = "server")]
pub fn header<'a>(headers: &'a axum::http::HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
