//! Asks a running MCP server who it is and what it offers. It calls no tool, and reads no resource.
//!
//! This is the client's half of `specsmith-mcp`. It is a crate of its own so that no server links
//! TLS, and so that `specsmith` needs no async runtime.

mod conversation;
mod error;
mod http;
mod stdio;

use std::process::Command;
use std::time::{Duration, Instant};

pub use conversation::Listing;
pub use error::Error;

/// The size limit of one reply, and of all pages of a list together.
const MAX_MESSAGE_LENGTH: usize = 16 << 20;

/// Starts a server, lists it over stdio, and ends it with all that it started.
pub fn list_command(command: Command, timeout: Duration) -> Result<Listing, Error> {
    let mut server = stdio::Server::start(command, Instant::now() + timeout)?;
    let listing = conversation::list(&mut server);
    let stderr_tail = server.end();
    listing.map_err(|error| error.with_log(&stderr_tail))
}

/// Lists the server at a Streamable HTTP endpoint. Each header is `Name: value`.
pub fn list_url(url: &str, headers: &[String], timeout: Duration) -> Result<Listing, Error> {
    let mut endpoint = http::Endpoint::new(url, headers, Instant::now() + timeout)?;
    let listing = conversation::list(&mut endpoint);
    endpoint.end_session();
    listing
}
