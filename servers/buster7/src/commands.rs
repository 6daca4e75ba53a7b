//! One module for each hand-written command.

mod address;
mod attach;
mod connect;
mod open;
mod restart;
mod serve;
mod stop;
pub mod tool;

use std::process::ExitCode;

use clap::Subcommand;
use clap::error::ErrorKind;
use specsmith_mcp::Result;
use specsmith_mcp::cli::block_on;

use crate::connection::Flags;

#[derive(Subcommand)]
pub enum Command {
    /// Run the daemon in the foreground
    Serve(serve::Options),
    /// Replace the local daemon with this b7, and keep its sessions
    Restart,
    /// Stop the local daemon and its sessions
    Stop,
    /// Print the host:port of the local daemon, starting it if need be
    Address,
    /// Open the board in a browser, signed in
    Open(open::Options),
    /// Use a session from this terminal; Ctrl-] detaches
    Attach {
        /// Its id or name
        session: String,
    },
    /// Save a server and its token, or show how another machine connects to this one
    Connect(connect::Options),
}

impl Command {
    pub fn run(self, flags: &Flags) -> Result<ExitCode> {
        match self {
            Self::Serve(_) | Self::Restart | Self::Stop | Self::Address
                if flags.server.is_some() =>
            {
                let why = "this command acts on the local daemon, so it takes no --server\n";
                clap::Error::raw(ErrorKind::ArgumentConflict, why).exit()
            }
            Self::Serve(options) => serve::run(flags, options)?,
            Self::Restart => restart::run()?,
            Self::Stop => stop::run()?,
            Self::Address => address::run()?,
            Self::Open(options) => open::run(flags, &options)?,
            Self::Attach { session } => attach::run(flags, &session)?,
            Self::Connect(options) => connect::run(flags, options)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
