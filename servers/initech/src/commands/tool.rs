//! The generated commands, one for each tool, sent over the fleet's socket.

use std::env;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use initech_core::api::SPEC;
use initech_core::config;
use serde_json::Value;
use specsmith_daemon::{Client, Failure, Home, Instance, Target};
use specsmith_mcp::cli::{Invocation, block_on};
use specsmith_mcp::{Error, Result, Via};

const SOCKET_VARIABLE: &str = "INITECH_SOCKET";
const LONGEST_QUIT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);

pub fn run(mut invocation: Invocation) -> Result<ExitCode> {
    let (home, absent) = find_fleet()?;
    let client = Client::new(&SPEC, Target::Local { home: home.clone(), launcher: None });
    let call = client.call(invocation.tool, invocation.arguments.take(), Via::Cli);
    let mut reply = block_on(call)?.map_err(|failure| explain(&failure, absent))?;
    match invocation.tool.name {
        _ if reply.is_error => {}
        "mcp" if !invocation.is_exact() => {
            reply.text = describe(&serde_json::from_str(&reply.text)?)
        }
        "down" => wait_until_gone(&home)?,
        _ => {}
    }
    Ok(invocation.print(&reply))
}

/// Also what to say if nothing runs there. A mistake in the file must not lock out a running
/// fleet, so it is not read.
fn find_fleet() -> Result<(Home, String)> {
    if let Some(socket) = env::var_os(SOCKET_VARIABLE).filter(|socket| !socket.is_empty()) {
        let absent = format!(
            "No fleet listens on {}, which {SOCKET_VARIABLE} names. Start it with `initech` or \
             `initech serve`, or unset the variable to use this folder's project.",
            socket.display()
        );
        return Ok((Home::of_socket(socket)?, absent));
    }
    let path = config::locate(&env::current_dir()?)?;
    let absent = format!(
        "No fleet runs for {}. Start it with `initech`, or `initech serve` for no screen.",
        path.display()
    );
    Ok((Home::new(config::state_folder(&path))?, absent))
}

fn explain(failure: &Failure, absent: String) -> Error {
    let next = match failure {
        Failure::NotRunning => return Error::new(absent),
        Failure::VersionMismatch { .. } => "Quit the fleet and start it again.",
        Failure::OutcomeUnknown { .. } => "Look with `initech status` before you repeat it.",
        _ => "Check that initech still runs, then try again.",
    };
    Error::new(format!("{failure} {next}"))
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
        if asked.elapsed() > LONGEST_QUIT {
            return Err(Error::new("initech was asked to quit but still runs. Look at its log."));
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}
