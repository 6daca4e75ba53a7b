//! The generated commands, one for each tool.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use serde_json::Value;
use specsmith_daemon::{Home, Instance};
use specsmith_mcp::cli::{Invocation, block_on};
use specsmith_mcp::{Error, Result};

use crate::client::{Flags, FleetClient};

const MAX_QUIT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);

pub fn run(mut invocation: Invocation, flags: &Flags) -> Result<ExitCode> {
    let client = FleetClient::new(flags)?;
    let mut reply = block_on(client.call(invocation.tool, invocation.arguments.take()))??;
    match invocation.tool.name {
        _ if reply.is_error => {}
        "mcp" if !invocation.is_exact() => {
            reply.text = describe(&serde_json::from_str(&reply.text)?)
        }
        "initech_status" if !invocation.is_exact() && io::stdout().is_terminal() => {
            reply.text = for_a_terminal(serde_json::from_str(&reply.text)?).to_string();
        }
        "down" => client.home().map_or(Ok(()), wait_until_gone)?,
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

/// So that `initech down && initech` finds the project and the port free.
fn wait_until_gone(home: &Home) -> Result<()> {
    let asked = Instant::now();
    while Instance::is_running(home)? {
        if asked.elapsed() > MAX_QUIT {
            return Err(Error::new("initech was asked to quit but still runs. Look at its log."));
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}
