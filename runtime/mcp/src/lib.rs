//! The runtime of a specsmith server.
//!
//! MCP over stdio, MCP over HTTP and the command line all end in one [`call`], which repairs and
//! validates the arguments, runs the handler and renders its result. No handler sees JSON-RPC,
//! and this crate knows no product.
//!
//! Start a server with [`main`], or with [`App`] to add commands and flags of your own. The
//! examples use `Journal`, a small generated server with the tools `append` and `entries`.
//! This is all of it, as the tests compile it:
//!
#![doc = concat!("```text\n", include_str!("../journal.rs"), "```")]
//!
//! What this documentation shows is public, and keeps working. Items hidden from it serve
//! generated code, and may change.

// Parts of the protocol, such as status codes and headers, matter only over HTTP or OAuth.
#![cfg_attr(not(feature = "oauth"), allow(dead_code, unused_imports))]

mod app;
mod arguments;
mod asks;
mod bytes;
pub mod cli;
mod context;
mod error;
#[doc(hidden)]
pub mod generated;
#[cfg(feature = "http")]
pub mod http;
mod keywords;
mod log;
mod output;
mod protocol;
mod reply;
mod resources;
mod secret;
mod service;
mod shutdown;
mod stdio;
mod subset;
mod table;
mod user;

pub use app::{App, Mode, Start, main};
pub use asks::Question;
pub use bytes::Bytes;
pub use clap;
pub use context::{Caller, Context, Via};
pub use error::{Error, Result};
#[cfg(feature = "dates")]
pub use jiff::{self, Timestamp, civil::Date};
pub use log::log_to_stderr;
pub use reply::{Image, Reply};
pub use resources::{Completion, Cursor, Message, Page, Role};
pub use secret::Secret;
pub use serde_json::Value;
pub use service::{Authentication, Call, Service, call};
pub use shutdown::MAX_STOP_TIME;
pub use specsmith_macros::tools;
pub use stdio::serve_stdio;
pub use subset::Subset;
#[doc(hidden)]
pub use table::{CallOrder, ErrorStyle, OutputKind};
pub use table::{Effect, Spec, Tool};
pub use user::User;

/// Includes the Rust that `build.rs` generated from the spec of this name. See the
/// [crate's page](crate) for an example.
#[macro_export]
macro_rules! include_spec {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
