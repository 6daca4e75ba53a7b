//! The service behind `b7 mcp` and the generated commands: it passes each call to the daemon.

use buster7_core::api::{ErrorCode, SPEC, ServerSource, ServerStatusOutput, tool};
use specsmith_daemon::{Client, Failure, Socket, Target};
use specsmith_mcp::{Call, Context, Error, Reply, Result, Service, Spec, Tool, Value};
use tokio::sync::Semaphore;

use crate::connection::Flags;

/// Fewer than the calls that a client sends at once, so that one that would end the waits gets out.
const MAX_WAITING_CALLS: usize = 90;

pub struct Forwarder {
    client: Client,
    source: ServerSource,
    waiting: Semaphore,
}

impl Forwarder {
    /// Touches neither the daemon nor its home.
    pub fn new(flags: &Flags) -> Result<Self> {
        let (target, source) = flags.resolve()?;
        Ok(Self {
            client: Client::new(&SPEC, target),
            source,
            waiting: Semaphore::new(MAX_WAITING_CALLS),
        })
    }

    /// Opens a WebSocket to the daemon, with the token already sent.
    pub async fn upgrade(&self, path: &str) -> Result<Socket> {
        self.client.upgrade(path).await.map_err(|failure| self.explain(&failure))
    }

    async fn answer(&self, tool: &Tool, arguments: Value, context: &Context) -> Result<Reply> {
        if tool.name == tool::SERVER_STATUS.name {
            tool.check(arguments)?;
            return Reply::json(&self.server_status().await);
        }
        let may_wait = match tool.name == tool::SEND_INPUT.name {
            true => arguments["wait"] != "none",
            false => !arguments["timeout"].is_null() || !arguments["wait_for"].is_null(),
        };
        let call = async {
            let _turn = if may_wait { self.waiting.acquire().await.ok() } else { None };
            self.client.call(tool, arguments, context.via()).await
        };
        tokio::select! {
            biased;
            () = context.cancelled() => Err(Error::new("The call was cancelled.")),
            reply = call => reply.map_err(|failure| self.explain(&failure)),
        }
    }

    async fn server_status(&self) -> ServerStatusOutput {
        let greeting = self.client.greet().await;
        let problem = greeting.as_ref().err().map(|failure| self.explain(failure).to_string());
        // The local daemon may have taken any free port, and this is how one learns which.
        let listening = greeting.ok().and_then(|greeting| greeting.address);
        let listening = listening.filter(|_| self.is_local());
        ServerStatusOutput {
            server: listening.unwrap_or_else(|| self.client.target().to_string()),
            source: self.source,
            reachable: problem.is_none(),
            problem,
        }
    }

    fn explain(&self, failure: &Failure) -> Error {
        explain(failure, self.client.target())
    }

    fn is_local(&self) -> bool {
        matches!(self.client.target(), Target::Local { .. })
    }
}

impl Service for Forwarder {
    fn spec(&self) -> &'static Spec {
        &SPEC
    }

    fn call<'a>(&'a self, tool: &'static Tool, arguments: Value, context: &'a Context) -> Call<'a> {
        Box::pin(
            async move { SPEC.render(tool, self.answer(tool, arguments, context).await, context) },
        )
    }
}

/// Adds a code and the next step.
pub fn explain(failure: &Failure, target: &Target) -> Error {
    let is_local = matches!(target, Target::Local { .. });
    let (code, next_step) = match failure {
        Failure::NotRunning => (ErrorCode::Unreachable, "Any other call starts it."),
        Failure::NotStarted(_) => (ErrorCode::Unreachable, "Fix that, then call again."),
        Failure::Unreachable { .. } if is_local => {
            (ErrorCode::Unreachable, "Call again; if it stays silent, run `b7 stop`.")
        }
        Failure::Unreachable { .. } => (
            ErrorCode::Unreachable,
            "Check that `b7 serve` runs there, and the address in --server, B7_SERVER or \
             `b7 connect`.",
        ),
        Failure::Unauthorized { .. } => (
            ErrorCode::Unauthorized,
            "Use the token that its `b7 serve` was given, or else the text of ~/.buster7/token on \
             its machine. Give it in --token or B7_TOKEN, or save it with `b7 connect`.",
        ),
        Failure::VersionMismatch { .. } if is_local => (
            ErrorCode::VersionMismatch,
            "If the daemon is the older, run `b7 restart`. For 0.1.0, run `b7 stop` instead, which \
             ends its sessions. Otherwise restart this client with the newer b7.",
        ),
        Failure::VersionMismatch { .. } => {
            (ErrorCode::VersionMismatch, "Install the same version on both machines.")
        }
        Failure::OutcomeUnknown { .. } => {
            (ErrorCode::OutcomeUnknown, "Look at the sessions before you repeat it.")
        }
    };
    code.error(format!("{failure} {next_step}"))
}
