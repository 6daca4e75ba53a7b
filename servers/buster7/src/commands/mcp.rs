//! `b7 mcp`

use std::sync::Arc;

use specsmith_mcp::{Result, log_to_stderr, serve_stdio};

use super::block_on;
use crate::connection::Flags;
use crate::forwarder::Forwarder;

pub fn run(flags: &Flags) -> Result<()> {
    log_to_stderr();
    let forwarder = Arc::new(Forwarder::new(flags)?);
    Ok(block_on(serve_stdio(forwarder))??)
}
