//! buster7's daemon: the terminal sessions it owns, and a handler for each tool of its spec.
//!
//! [`Daemon`] is the `Service` that every face of `b7` calls. A face that draws terminals reaches
//! them through [`Daemon::sessions`]. This crate prints and draws nothing.

mod budget;
mod daemon;
mod launch;
mod pattern;
mod read;
mod search;
mod send;
mod session;
mod sessions;
mod shell;
mod watcher;

/// The types and the tool table generated from `buster7.yaml`.
pub mod api {
    specsmith_mcp::include_spec!("buster7");
}

pub use daemon::{Daemon, Settings};
pub use session::Session;
pub use sessions::Sessions;
