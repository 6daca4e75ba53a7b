//! MCP's messages, whatever carries them.

mod access;
mod connection;
mod envelope;
mod job;
mod lists;
mod message;
mod progress;
mod queue;
mod results;
pub(crate) mod revision;
mod session;

pub(crate) use connection::{Connection, Ending, Outlet};
pub(crate) use message::{Fault, Message, Request};
pub(crate) use queue::Queue;
pub(crate) use session::needs_stream;

/// The longest line or body that is read.
pub(crate) const MAX_MESSAGE_LENGTH: usize = 16 << 20;
