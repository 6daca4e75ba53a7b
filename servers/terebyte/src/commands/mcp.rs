//! `terebyte mcp`.

use std::env;
use std::sync::Arc;

use specsmith_mcp::{Result, log_to_stderr, serve_stdio_then};
use terebyte_core::agent::Agent;

use super::block_on;
use crate::flags::Flags;

pub fn run(flags: &Flags) -> Result<()> {
    log_to_stderr();
    let agent = Arc::new(Agent::for_server(flags.settings()?, flags.agent.clone(), program()?));
    Ok(block_on(serve_stdio_then(agent.clone(), || agent.replies_were_sent()))??)
}

/// This program, as a shell's word.
pub fn program() -> Result<String> {
    Ok(shlex::try_quote(&env::current_exe()?.to_string_lossy())?.into_owned())
}
