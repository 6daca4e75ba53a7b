//! The service behind `terebyte mcp` and the agent's generated commands.

use shlex::try_quote;
use specsmith_mcp::{Mode, Result, Start};
use terebyte_core::Settings;
use terebyte_core::agent::Agent;

use crate::flags::Flags;
use crate::shell_words::program_in_home;

pub fn start(Start { flags, mode, .. }: &Start<Flags>) -> Result<Agent> {
    let settings = flags.settings()?;
    if *mode == Mode::Command {
        return Ok(Agent::for_command(settings, flags.agent.clone()));
    }
    let pairing = pairing_command(&settings, flags.agent.as_deref())?;
    Ok(Agent::for_server(settings, flags.agent.clone(), pairing))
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
