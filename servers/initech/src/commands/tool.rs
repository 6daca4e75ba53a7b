//! The generated commands, one for each tool.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use serde_json::Value;
use specsmith_mcp::Result;
use specsmith_mcp::cli::{Invocation, block_on};

use super::down;
use crate::client::{Flags, FleetClient};

pub fn run(mut invocation: Invocation, flags: &Flags) -> Result<ExitCode> {
    let client = FleetClient::new(flags)?;
    let mut reply = match (invocation.tool.name, &client.project) {
        ("down", Some(project)) => block_on(down::run(&client, project))??,
        _ => block_on(client.call(invocation.tool, invocation.arguments.take()))??,
    };
    match invocation.tool.name {
        _ if reply.is_error => {}
        "mcp" if !invocation.is_exact() => {
            reply.text = describe(&serde_json::from_str(&reply.text)?)
        }
        "initech_status" if !invocation.is_exact() && io::stdout().is_terminal() => {
            reply.text = for_a_terminal(serde_json::from_str(&reply.text)?).to_string();
        }
        _ => {}
    }
    Ok(invocation.print(&reply))
}

/// Memory is in MiB, and a worktree's path is left out because it would not fit in the table.
fn for_a_terminal(mut agents: Vec<Value>) -> Value {
    for agent in agents.iter_mut().filter_map(Value::as_object_mut) {
        agent.retain(|field, _| field != "worktree");
    }
    for memory in agents.iter_mut().filter_map(|agent| agent.get_mut("memory")) {
        let mebibytes = memory.as_f64().unwrap_or_default() / f64::from(1 << 20);
        *memory = format!("{mebibytes:.1} MiB").into();
    }
    agents.into()
}

/// Each command has a line to itself, to be copied whole.
fn describe(connection: &Value) -> String {
    let text = |name: &str| connection[name].as_str().unwrap_or_default();
    let (url, token, clients) = (text("url"), text("token"), &connection["clients"]);
    format!(
        "URL:     {url}\nToken:   {token}\nClients: {clients}\n\nClaude Code:\n{}\n\ncurl:\n{}",
        text("claude"),
        text("curl")
    )
}
