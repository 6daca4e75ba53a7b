//! `terebyte mcp`.

use std::sync::Arc;

use shlex::try_quote;
use specsmith_mcp::cli::block_on;
use specsmith_mcp::{Result, log_to_stderr, serve_stdio_then};
use terebyte_core::Settings;
use terebyte_core::agent::Agent;

use crate::flags::Flags;
use crate::shell_words::program_in_home;

pub fn run(flags: &Flags) -> Result<()> {
    log_to_stderr();
    let settings = flags.settings()?;
    let pairing = pairing_command(&settings, flags.agent.as_deref())?;
    let agent = Arc::new(Agent::for_server(settings, flags.agent.clone(), pairing));
    Ok(block_on(serve_stdio_then(agent.clone(), || agent.replies_were_sent()))??)
}

/// Gives this very server a door, from a shell that has none of its settings.
fn pairing_command(settings: &Settings, agent: Option<&str>) -> Result<String> {
    let name = try_quote(agent.filter(|name| !name.trim().is_empty()).unwrap_or("NAME"))?;
    let relay = match settings.relay.as_deref() {
        None | Some([]) => String::new(),
        Some(urls) => format!(" --relay {}", try_quote(&urls.join(","))?),
    };
    Ok(format!("{} pair --name {name}{relay}", program_in_home()?))
}
