//! Calling a running fleet: the project's own through its socket, or another with `--server`.

use std::env;
use std::path::PathBuf;

use clap::Args;
use initech_core::api::SPEC;
use initech_core::config::is_usable_token;
use initech_core::{StartMode, variables};
use serde_json::Value;
use specsmith_daemon::{Address, Client, Failure, Home, Target, is_older, restart_if};
use specsmith_mcp::http::Token;
use specsmith_mcp::{Error, Reply, Result, Tool, Via};

use crate::project::{Project, RunningFleet};

/// If the daemon ends during a call that is known to have changed nothing, the call is retried.
const MAX_ATTEMPTS: usize = 4;

#[derive(Args)]
pub struct Flags {
    /// Start the fleet with new conversations, and without the agents that were added
    #[arg(long)]
    pub fresh: bool,
    /// Carry on for the last daemon, which has crashed or was reloaded
    #[arg(long, hide = true)]
    pub take_over: bool,
    /// Use the fleet whose MCP server is at this URL, instead of this project's
    #[arg(long, global = true, value_name = "URL", help_heading = "Connection")]
    pub server: Option<Address>,
    /// That fleet's token [env: INITECH_MCP_TOKEN]
    #[arg(long, global = true, requires = "server", help_heading = "Connection")]
    token: Option<String>,
}

pub struct FleetClient {
    pub client: Client,
    /// `None` for a remote fleet.
    pub project: Option<Project>,
    /// The error message for when nothing listens on the local socket.
    absent: String,
}

impl FleetClient {
    pub fn new(flags: &Flags) -> Result<Self> {
        if flags.fresh {
            return Err(Error::new(
                "--fresh is for starting a fleet, as in `initech --fresh`. For one agent, run \
                 `initech restart AGENT --fresh`.",
            ));
        }
        if let Some(address) = flags.server.clone() {
            let client = Client::new(&SPEC, Target::Remote { address, token: Some(token(flags)?) });
            return Ok(Self { client, project: None, absent: String::new() });
        }
        let Some(socket) = pane_socket() else { return Ok(Self::of(Project::here()?)) };
        let absent = format!(
            "No fleet listens on {}, which {} names. Start it with `initech` or `initech serve`, \
             or unset the variable to use this folder's project.",
            socket.display(),
            variables::SOCKET
        );
        Ok(match Project::of_socket(&socket) {
            Some(project) => Self { absent, ..Self::of(project) },
            None => Self { client: local(Home::of_socket(socket)?), project: None, absent },
        })
    }

    pub fn of(project: Project) -> Self {
        let absent = format!(
            "No fleet runs for {}. Start it with `initech`, or `initech serve` for no screen.",
            project.config_path.display()
        );
        Self { client: local(project.home.clone()), project: Some(project), absent }
    }

    pub fn absent(&self) -> Error {
        match self.project.as_ref().is_some_and(RunningFleet::exists) {
            true => Error::new(format!(
                "{} The last one was cut off, as by a reboot. Its agents will resume their \
                 conversations.",
                self.absent
            )),
            false => Error::new(&self.absent),
        }
    }

    pub async fn call(&self, tool: &Tool, arguments: Value) -> Result<Reply> {
        if !tool.mcp && self.is_remote() {
            return Err(only_local(&tool.cli.join(" ")));
        }
        let mut attempts = 0;
        loop {
            self.prepare().await?;
            attempts += 1;
            match self.client.call(tool, arguments.clone(), Via::Cli).await {
                Err(Failure::NotRunning | Failure::Unreachable { .. })
                    if attempts < MAX_ATTEMPTS && self.is_up() => {}
                outcome => return outcome.map_err(|failure| self.explain(&failure)),
            }
        }
    }

    /// Starts a daemon if agents are running without one, and replaces an idle daemon of an older
    /// release.
    pub async fn prepare(&self) -> Result<()> {
        let Some(project) = &self.project else { return Ok(()) };
        match self.client.greet().await {
            Ok(daemon) if daemon.is_replaceable && is_older(&daemon.version, SPEC.version) => {
                // A mistake in the config would keep the new daemon from starting.
                if project.config().is_ok() {
                    // If it fails, the call finds the old daemon, or starts a new one.
                    let _ = restart_if(&project.home, Some(daemon.version)).await;
                }
                Ok(())
            }
            Err(Failure::NotRunning) if project.is_up()? => {
                let started = project.ensure_daemon(StartMode::TakeOver, None).await;
                // A failed start is not an error if the fleet was shutting down and has now
                // stopped.
                if project.is_up()? { started } else { Ok(()) }
            }
            Ok(_) | Err(Failure::NotRunning) => Ok(()),
            Err(_) if !project.has_daemon()? => Ok(()),
            Err(failure) => Err(self.explain(&failure)),
        }
    }

    fn is_up(&self) -> bool {
        self.project.as_ref().is_some_and(|project| project.is_up().unwrap_or(false))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.client.target(), Target::Remote { .. })
    }

    pub fn explain(&self, failure: &Failure) -> Error {
        let next = match failure {
            Failure::NotRunning => return self.absent(),
            Failure::Unauthorized { .. } => "`initech mcp` on that machine prints it.",
            Failure::VersionMismatch { .. } if self.is_remote() => "Use the same on both.",
            Failure::VersionMismatch { .. } => {
                "Use the initech that the fleet runs, or run `initech reload` to make it run this one."
            }
            Failure::OutcomeUnknown { .. } => "Look with `initech status` before you repeat it.",
            _ => "Check that initech still runs, then try again.",
        };
        Error::new(format!("{failure} {next}"))
    }
}

pub fn only_local(command: &str) -> Error {
    Error::new(format!(
        "`initech {command}` works only through the fleet's own socket. Run it on that machine, \
         without --server."
    ))
}

/// The socket of the fleet in whose pane this command runs.
pub fn pane_socket() -> Option<PathBuf> {
    env::var_os(variables::SOCKET).filter(|socket| !socket.is_empty()).map(PathBuf::from)
}

fn local(home: Home) -> Client {
    Client::new(&SPEC, Target::Local { home, launcher: None })
}

fn token(flags: &Flags) -> Result<Token> {
    let given = flags.token.clone().or_else(|| env::var(variables::TOKEN).ok()).unwrap_or_default();
    match given.trim() {
        token if !token.is_empty() && is_usable_token(token) => Ok(Token::new(token.to_owned())),
        _ => Err(Error::new(format!(
            "--server needs that fleet's token, which `initech mcp` prints there. Set \
             {} to it, or give --token.",
            variables::TOKEN
        ))),
    }
}
