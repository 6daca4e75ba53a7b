//! The runtime of a specsmith server.
//!
//! Every face of a server (MCP over stdio, MCP over HTTP, the CLI) ends in one [`Service::call`],
//! which repairs and validates the arguments, runs the handler and renders its result. This is
//! the only crate that knows JSON-RPC, and it knows no product.

mod arguments;
pub mod cli;
mod context;
mod error;
#[doc(hidden)]
pub mod generated;
pub mod http;
mod launch;
mod protocol;
mod reply;
mod service;
mod stdio;
mod table;

pub use context::{Caller, Context, Via};
pub use error::{Error, Result};
pub use launch::{log_to_stderr, main};
pub use reply::{Image, Reply};
pub use serde_json::Value;
pub use service::{Call, Service, call};
pub use specsmith_macros::tools;
pub use stdio::{serve_stdio, serve_stdio_then};
pub use table::{CallOrder, Effect, ErrorStyle, OutputKind, Spec, Tool};

/// Includes the Rust that `build.rs` generated from the spec of this name.
#[macro_export]
macro_rules! include_spec {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
