//! MCP over Streamable HTTP, and the guards and server loop that any route can share.

mod clients;
mod endpoint;
mod headers;
mod origin;
mod server;
mod token;

pub use endpoint::Endpoint;
pub use origin::{is_foreign_origin, same_origin};
pub use server::serve;
pub use token::{Token, require_bearer, require_token};

fn header<'a>(headers: &'a axum::http::HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
