//! The generated commands, one for each tool.

use std::process::ExitCode;

use specsmith_mcp::cli::Invocation;
use specsmith_mcp::{Context, Result, Via, call};

use super::block_on;
use crate::connection::Flags;
use crate::forwarder::Forwarder;

pub fn run(flags: &Flags, mut invocation: Invocation) -> Result<ExitCode> {
    let (forwarder, context) = (Forwarder::new(flags)?, Context::new(Via::Cli));
    let reply = call(&forwarder, invocation.tool, invocation.arguments.take(), &context);
    Ok(invocation.print(&block_on(reply)?))
}
