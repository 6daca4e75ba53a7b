//! One module for each hand-written command, and `tool` for all the generated ones.

mod init;
mod screen;
mod serve;
pub mod tool;
mod wait;

use std::time::Duration;

use clap::Subcommand;
use clap::error::ErrorKind;
use specsmith_mcp::{Result, Start};

use crate::client::{Flags, FleetClient};

#[derive(Subcommand)]
pub enum Command {
    /// Write a commented initech.yaml in this folder
    Init,
    /// Run the fleet and its MCP server without a screen
    Serve,
    /// Wait until an agent has finished, and fail if it died, met an error or needs a person
    Wait {
        agent: String,
        /// Fail after this long, such as 30m [default: no limit]
        #[arg(long, value_parser = humantime::parse_duration)]
        timeout: Option<Duration>,
    },
}

/// With no command, it opens the window.
pub fn run(command: Option<Command>, start: &Start<Flags>) -> Result<()> {
    let refuse =
        |why: &str| clap::Error::raw(ErrorKind::ArgumentConflict, format!("{why}\n")).exit();
    match command {
        _ if start.json => {
            refuse("--json is for a command that replies, such as `initech status --json`")
        }
        Some(Command::Wait { agent, timeout }) => {
            wait::run(&FleetClient::new(&start.flags)?, &agent, timeout)
        }
        _ if start.flags.server.is_some() => {
            refuse("--server is for a command that calls a fleet, such as `initech status`")
        }
        Some(Command::Init) => init::run(),
        Some(Command::Serve) => serve::run(),
        None => screen::run(),
    }
}
