//! One module for each hand-written command, and `tool` for all the generated ones.

mod daemon;
mod down;
mod init;
mod reload;
mod screen;
mod serve;
pub mod tool;
mod wait;

use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;
use clap::error::ErrorKind;
use initech_core::StartMode;
use specsmith_mcp::{Result, Start, Subset};
use specsmith_terminal::Theme;

use crate::client::{Flags, FleetClient};

#[derive(Subcommand)]
pub enum Command {
    /// Write a commented initech.yaml in this folder
    Init,
    /// Run the fleet and its MCP server without a screen
    Serve {
        /// Start with new conversations, and without the agents that were added
        #[arg(long)]
        fresh: bool,
        #[command(flatten)]
        subset: Subset,
    },
    /// Make the running fleet use this version of initech and read initech.yaml again. The agents keep running
    Reload,
    #[command(hide = true)]
    Daemon {
        folder: PathBuf,
        #[arg(long, value_parser = |json: &str| serde_json::from_str::<Theme>(json))]
        theme: Option<Theme>,
    },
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
    let start_mode = |fresh: bool| match (start.flags.take_over, start.flags.fresh || fresh) {
        (true, _) => StartMode::TakeOver,
        (false, true) => StartMode::Fresh,
        (false, false) => StartMode::Resume,
    };
    match command {
        _ if start.json => {
            refuse("--json is for a command that replies, such as `initech status --json`")
        }
        Some(Command::Wait { agent, timeout }) => {
            wait::run(&FleetClient::new(&start.flags)?, &agent, timeout)
        }
        Some(Command::Reload) => reload::run(&FleetClient::new(&start.flags)?),
        _ if start.flags.server.is_some() => {
            refuse("--server is for a command that calls a fleet, such as `initech status`")
        }
        Some(Command::Init) => init::run(),
        Some(Command::Serve { fresh, subset }) => serve::run(start_mode(fresh), subset),
        Some(Command::Daemon { folder, theme }) => daemon::run(&folder, start_mode(false), theme),
        None => screen::run(start_mode(false)),
    }
}
