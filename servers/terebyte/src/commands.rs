//! One module for each hand-written command, `agent` for what answers the agent's tools, and
//! `member` for all of the member's commands.

pub mod agent;
mod app;
pub mod member;
mod pair;
mod relay;
mod stop;

use std::process::ExitCode;

use clap::Subcommand;
use specsmith_mcp::Result;

use crate::flags::Flags;

#[derive(Subcommand)]
pub enum Command {
    /// Open the member's pages in a browser
    App(app::Options),
    /// Show a code, and wait for the member to give this agent a door
    Pair(pair::Options),
    /// Run a relay in the foreground
    Relay(relay::Options),
    /// Stop this home's local relay
    Stop,
}

impl Command {
    pub fn run(self, flags: &Flags) -> Result<ExitCode> {
        match self {
            Self::App(options) => app::run(flags, options)?,
            Self::Pair(options) => pair::run(flags, options)?,
            Self::Relay(options) => relay::run(flags, options)?,
            Self::Stop => stop::run(flags)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
