//! The agent's generated commands, one for each tool.

use std::process::ExitCode;

use specsmith_mcp::cli::{Invocation, block_on};
use specsmith_mcp::{Context, Result, Via, call};
use terebyte_core::agent::Agent;

use crate::flags::Flags;

pub fn run(flags: &Flags, mut invocation: Invocation) -> Result<ExitCode> {
    let agent = Agent::for_command(flags.settings()?, flags.agent.clone());
    let context = Context::new(Via::Cli);
    let reply = block_on(call(&agent, invocation.tool, invocation.arguments.take(), &context))?;
    let code = invocation.print(&reply);
    if reply.is_error || code == ExitCode::SUCCESS {
        agent.replies_were_sent();
    }
    Ok(code)
}
