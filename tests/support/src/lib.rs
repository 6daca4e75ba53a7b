//! Drives a server's real binary over its real transports, and pins what crosses the wire.
//!
//! Everything is synchronous, and a fault is a panic that says what was expected. Every wait ends
//! at [`DEADLINE`], so a hang fails its test.
//!
//! ```ignore
//! let home = Home::new();
//! let client = Client::stdio(home.command(env!("CARGO_BIN_EXE_notes")).arg("mcp"));
//! let mut scenario = Scenario::new("../../spec/notes.yaml");
//! scenario.call(&client, "add_note", json!({"text": "Buy milk"})).ok();
//! scenario.call(&client, "add_note", json!({})).refused();
//! pin!("add_note", scenario);
//! ```

#[doc(hidden)]
pub mod blocking;
mod client;
mod contract;
mod coverage;
mod help;
mod home;
mod http;
mod inbox;
mod mask;
mod outcome;
mod process;
mod pty;
mod scenario;
mod wait;

pub use client::{Client, Pending};
pub use coverage::assert_every_tool_pinned;
pub use home::Home;
pub use http::{HttpReply, http_request};
pub use outcome::Outcome;
pub use process::{Finished, Process, run};
pub use pty::Pty;
pub use scenario::Scenario;
pub use serde_json::{Value, json};
pub use wait::{DEADLINE, wait_for, wait_until};

#[doc(hidden)]
pub use insta;
