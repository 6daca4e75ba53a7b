//! The runtime of a specsmith server.
//!
//! Every face of a server (MCP over stdio, MCP over HTTP, the CLI) ends in one [`call`],
//! which repairs and validates the arguments, runs the handler and renders its result. No
//! handler sees JSON-RPC, and this crate knows no product.
//!
//! What this documentation shows is public, and keeps working. Items hidden from it serve
//! generated code and this repository's products, and may change.

mod arguments;
#[doc(hidden)]
pub mod cli;
mod context;
mod error;
#[doc(hidden)]
pub mod generated;
#[doc(hidden)]
pub mod http;
mod launch;
mod protocol;
mod reply;
mod service;
mod stdio;
mod table;

pub use context::{Caller, Context, Via};
pub use error::{Error, Result};
pub use launch::main;
pub use reply::{Image, Reply};
pub use serde_json::Value;
pub use service::{Service, call};
pub use specsmith_macros::tools;
pub use stdio::serve_stdio;
pub use table::{Effect, Spec, Tool};
#[doc(hidden)]
pub use {
    launch::log_to_stderr,
    service::Call,
    stdio::serve_stdio_then,
    table::{CallOrder, ErrorStyle, OutputKind},
};

/// Includes the Rust that `build.rs` generated from the spec of this name.
#[macro_export]
macro_rules! include_spec {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
