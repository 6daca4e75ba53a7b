//! MCP over Streamable HTTP, to mount among your own routes.
//!
//! ```no_run
//! # use runtime_fixture::journal::Journal;
//! use std::sync::Arc;
//! use specsmith_mcp::http::axum::{Router, routing::get};
//! use specsmith_mcp::http::{Endpoint, Token, require_token};
//!
//! # async fn example() -> specsmith_mcp::Result<()> {
//! let endpoint = Endpoint::new(Arc::new(Journal::default()));
//! let token = Token::generate();
//! println!("Token: {}", token.expose());
//!
//! let guarded = require_token(Router::new().route("/v1/mcp", endpoint.service()), token);
//! let router = guarded.merge(endpoint.health()).route("/", get(async || "The journal is at /v1/mcp."));
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:8000").await?;
//! endpoint.serve(listener, router, async { _ = tokio::signal::ctrl_c().await }).await
//! # }
//! ```

mod admission;
mod clients;
mod direct;
mod endpoint;
mod exchange;
mod headers;
mod methods;
#[cfg(feature = "oauth")]
mod oauth;
mod rate;

pub use axum;
pub use endpoint::Endpoint;
#[cfg(feature = "oauth")]
pub use oauth::OAuth;
pub use rate::Rate;
use specsmith_http::header;
#[doc(inline)]
pub use specsmith_http::{Token, require_token, serve};
