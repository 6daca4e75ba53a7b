//! Runs a project's fleet and its two doors: the owner-only socket and the MCP port.

use std::env;
use std::io::{self, ErrorKind, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use initech_core::config::{Config, McpSettings, is_usable_token};
use initech_core::{EndpointInfo, Fleet, Settings};
use specsmith_daemon::{Home, Instance, Server};
use specsmith_mcp::http::{self, Token, require_token};
use specsmith_mcp::{Error, Result};
use specsmith_terminal::{Size, Theme};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;

use crate::banner;

pub const TOKEN_VARIABLE: &str = "INITECH_MCP_TOKEN";
/// Of an agent's terminal, until a pane gives it another.
const SIZE: Size = Size { cols: 120, rows: 40 };
/// How long replies get to reach their clients once the agents have ended.
const LAST_REPLIES: Duration = Duration::from_secs(2);

/// The one process that may run a project's fleet.
pub struct Host {
    config: Config,
    home: Home,
    instance: Instance,
    /// The colours that agents are told.
    pub theme: Theme,
}

struct Port {
    listener: TcpListener,
    address: SocketAddr,
    token: Token,
}

impl Host {
    pub fn claim() -> Result<Self> {
        let config = Config::find(&env::current_dir()?)?;
        let home = Home::new(config.state_folder())?;
        let instance = Instance::claim(&home)?.ok_or_else(|| {
            Error::new(format!(
                "initech already runs for {}. See it with `initech status`, or quit it with \
                 `initech down`.",
                config.path.display()
            ))
        })?;
        home.write_secret(".gitignore", b"*\n")?;
        Ok(Self { config, home, instance, theme: Theme::default() })
    }

    pub fn state_folder(&self) -> &Path {
        self.home.path()
    }

    /// Runs the fleet until `attend`, which is given the banner, returns.
    pub fn run(
        self,
        attend: impl AsyncFnOnce(Arc<Fleet>, Option<String>) -> io::Result<()>,
    ) -> Result<()> {
        let runtime = Runtime::new()?;
        let outcome = runtime.block_on(self.serve(attend));
        runtime.shutdown_timeout(LAST_REPLIES);
        outcome
    }

    async fn serve(
        &self,
        attend: impl AsyncFnOnce(Arc<Fleet>, Option<String>) -> io::Result<()>,
    ) -> Result<()> {
        // All that can be refused comes before the first agent.
        let port = match &self.config.mcp {
            Some(settings) => Some(Port::open(settings).await?),
            None => None,
        };
        let socket = self.instance.listen()?;
        let signals = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()];
        let signals = signals.into_iter().chain(hangup()).map(signal);
        let signals = signals.collect::<io::Result<Vec<_>>>()?;
        let settings = Settings { socket: self.home.socket_path(), size: SIZE, theme: self.theme };
        let fleet = Fleet::start(self.config.clone(), settings).await?;
        for mut signal in signals {
            let fleet = Arc::clone(&fleet);
            tokio::spawn(async move {
                signal.recv().await;
                fleet.quit();
            });
        }

        let server = Server::new(fleet.clone(), port.as_ref().map(|port| port.address));
        let mut doors = JoinSet::new();
        let banner = port.map(|port| port.serve(&fleet, &server, &mut doors));
        doors.spawn(http::serve(socket, server.local_router(), server.stopping()));
        self.announce(banner.as_deref());

        let outcome = attend(Arc::clone(&fleet), banner).await;
        server.stop();
        fleet.shut_down().await;
        server.calls_finished().await;
        let _ = tokio::time::timeout(LAST_REPLIES, doors.join_all()).await;
        Ok(outcome?)
    }

    fn announce(&self, banner: Option<&str>) {
        for notice in &self.config.notices {
            let _closed = writeln!(io::stderr(), "notice: {notice}");
        }
        let line = banner.unwrap_or("MCP: off (initech.yaml has no mcp_port)");
        let _closed = writeln!(io::stdout(), "{line}");
    }
}

/// A closed window ends the fleet, but one started with `nohup` has no terminal and lives on.
fn hangup() -> Option<SignalKind> {
    io::IsTerminal::is_terminal(&io::stdout()).then(SignalKind::hangup)
}

impl Port {
    async fn open(settings: &McpSettings) -> Result<Self> {
        let token = token(settings)?;
        let address = SocketAddr::new(settings.bind, settings.port);
        let listener = TcpListener::bind(address).await.map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::AddrInUse => {
                    "the port is in use. Stop what holds it, or change mcp_port".to_owned()
                }
                ErrorKind::AddrNotAvailable => {
                    "this machine has no such address. Change mcp_bind".to_owned()
                }
                _ => format!("{error}. Change mcp_port or mcp_bind"),
            };
            Error::new(format!("Cannot listen on {address}: {cause} in initech.yaml."))
        })?;
        Ok(Self { listener, address, token })
    }

    /// Gives the banner.
    fn serve(self, fleet: &Arc<Fleet>, server: &Server, doors: &mut JoinSet<()>) -> String {
        let Self { listener, address, token } = self;
        let endpoint = server.endpoint().clone();
        let router = require_token(endpoint.router().merge(server.remote_router()), token.clone());
        let url = banner::public_url(address);
        let line = banner::line(&url, &token);
        let clients = Box::new(move || endpoint.clients());
        let local_url = banner::local_url(address);
        fleet.set_endpoint(EndpointInfo { url, local_url, token, clients });
        doors.spawn(http::serve(listener, router, server.stopping()));
        if !address.ip().is_loopback() {
            tracing::warn!(
                "MCP is open to the network, unencrypted; mcp_bind: 127.0.0.1 closes it"
            );
        }
        line
    }
}

fn token(settings: &McpSettings) -> Result<Token> {
    let given = env::var_os(TOKEN_VARIABLE).unwrap_or_default();
    match given.to_string_lossy().trim() {
        "" => Ok(settings.token.clone().map_or_else(Token::generate, Token::new)),
        given if is_usable_token(given) => Ok(Token::new(given.to_owned())),
        _ => Err(Error::new(format!(
            "No client could send {TOKEN_VARIABLE} in a header. Use ASCII letters, digits and \
             punctuation."
        ))),
    }
}
