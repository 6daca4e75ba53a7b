//! initech's fleet: its config, its agents, and a handler for each tool of its spec.
//!
//! [`Fleet`] is the `Service` that MCP, the command line and the TUI all call. This crate prints
//! and draws nothing.

mod access;
mod adoption;
mod agent;
mod briefing;
pub mod config;
mod connection;
mod conversation;
mod delivery;
mod excerpt;
mod fleet;
mod log;
mod note;
mod queue;
mod roster;
mod store;
mod timers;
mod tools;
pub mod variables;
mod worktree;

/// The types and the tool table generated from `initech.yaml`.
pub mod api {
    specsmith_mcp::include_spec!("initech");
}

pub use access::refusal;
pub use agent::Agent;
pub use config::Config;
pub use connection::EndpointInfo;
pub use fleet::{Fleet, Options, StartMode, keepers};
pub use log::LogLine;
pub use specsmith_terminal::PersonInput;
pub use tools::WAIT_CUT_SHORT;
pub use worktree::Changes;
