//! Calling a running fleet: the project's own through its socket, or another with `--server`.

use std::env;

use clap::Args;
use initech_core::api::SPEC;
use initech_core::config::{self, is_usable_token};
use serde_json::Value;
use specsmith_daemon::{Address, Client, Failure, Home, Target};
use specsmith_mcp::http::Token;
use specsmith_mcp::{Error, Reply, Result, Tool, Via};

use crate::host::TOKEN_VARIABLE;

const SOCKET_VARIABLE: &str = "INITECH_SOCKET";

#[derive(Args)]
pub struct Flags {
    /// Use the fleet whose MCP server is at this URL, instead of this project's
    #[arg(long, global = true, value_name = "URL", help_heading = "Connection")]
    pub server: Option<Address>,
    /// That fleet's token [env: INITECH_MCP_TOKEN]
    #[arg(long, global = true, requires = "server", help_heading = "Connection")]
    token: Option<String>,
}

pub struct FleetClient {
    client: Client,
    /// What to say if nothing runs at a local socket.
    absent: String,
}

impl FleetClient {
    pub fn new(flags: &Flags) -> Result<Self> {
        let (target, absent) = match flags.server.clone() {
            Some(address) => {
                (Target::Remote { address, token: Some(token(flags)?) }, String::new())
            }
            None => find_local()
                .map(|(home, absent)| (Target::Local { home, launcher: None }, absent))?,
        };
        Ok(Self { client: Client::new(&SPEC, target), absent })
    }

    /// The fleet's state folder, unless it is remote.
    pub fn home(&self) -> Option<&Home> {
        if let Target::Local { home, .. } = self.client.target() { Some(home) } else { None }
    }

    pub async fn call(&self, tool: &Tool, arguments: Value) -> Result<Reply> {
        if !tool.mcp && self.home().is_none() {
            return Err(Error::new(format!(
                "`initech {}` works only through the fleet's own socket. Run it on that machine, \
                 without --server.",
                tool.cli.join(" ")
            )));
        }
        self.client.call(tool, arguments, Via::Cli).await.map_err(|failure| self.explain(&failure))
    }

    fn explain(&self, failure: &Failure) -> Error {
        let next = match failure {
            Failure::NotRunning => return Error::new(&self.absent),
            Failure::Unauthorized { .. } => "`initech mcp` on that machine prints it.",
            Failure::VersionMismatch { .. } if self.home().is_none() => "Use the same on both.",
            Failure::VersionMismatch { .. } => "Quit the fleet and start it again.",
            Failure::OutcomeUnknown { .. } => "Look with `initech status` before you repeat it.",
            _ => "Check that initech still runs, then try again.",
        };
        Error::new(format!("{failure} {next}"))
    }
}

fn token(flags: &Flags) -> Result<Token> {
    let given = flags.token.clone().or_else(|| env::var(TOKEN_VARIABLE).ok()).unwrap_or_default();
    match given.trim() {
        token if !token.is_empty() && is_usable_token(token) => Ok(Token::new(token.to_owned())),
        _ => Err(Error::new(format!(
            "--server needs that fleet's token, which `initech mcp` prints there. Set \
             {TOKEN_VARIABLE} to it, or give --token."
        ))),
    }
}

/// Also what to say if nothing runs there. A mistake in the file must not lock out a running
/// fleet, so it is not read.
fn find_local() -> Result<(Home, String)> {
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
