//! buster7's daemon: its terminals, projects and chat, and a handler for each tool of its spec.
//!
//! [`Daemon`] is the `Service` behind every interface of `b7`: MCP, the command line and the board.
//! An interface that draws terminals reaches them through [`Daemon::sessions`]. This crate prints
//! and draws nothing.

mod budget;
mod chat;
mod daemon;
mod files;
mod launch;
mod lost;
mod names;
mod origin;
mod pattern;
mod person;
mod ports;
mod probe;
mod projects;
mod read;
mod revisions;
mod search;
mod send;
mod session;
mod sessions;
mod shell;
mod stops;
mod store;
mod waits;
mod watcher;
mod workspaces;

/// The types and the tool table generated from `buster7.yaml`.
pub mod api {
    specsmith_mcp::include_spec!("buster7");
}

pub use daemon::{Daemon, Settings};
pub use probe::has_coding_agent;
pub use revisions::Revisions;
pub use session::Session;
pub use sessions::{Sessions, end_sessions, has_sessions};
pub use specsmith_terminal::PersonInput;
pub use waits::MAX_WAITS;
