//! One module for each hand-written command, and `tool` for all the generated ones.

mod init;
pub mod screen;
mod serve;
pub mod tool;

use clap::Subcommand;
use specsmith_mcp::Result;

#[derive(Subcommand)]
pub enum Command {
    /// Write a commented initech.yaml in this folder
    Init,
    /// Run the fleet and its MCP server without a screen
    Serve,
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Init => init::run(),
            Self::Serve => serve::run(),
        }
    }
}
