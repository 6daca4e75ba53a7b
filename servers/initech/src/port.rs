//! The MCP port and its token.

use std::env;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;

use initech_core::config::{McpSettings, is_usable_token};
use initech_core::{EndpointInfo, Fleet, variables};
use specsmith_daemon::Server;
use specsmith_mcp::http::{self, Token, require_token};
use specsmith_mcp::{Error, Result};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::banner;
use crate::project::RunningFleet;

pub struct Port {
    listener: TcpListener,
    pub address: SocketAddr,
    token: Token,
}

impl Port {
    pub async fn open(settings: &McpSettings, record: &mut RunningFleet) -> Result<Self> {
        let token = token(settings, record)?;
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

    /// Starts serving on the port, and returns the banner line.
    pub fn serve(self, fleet: &Arc<Fleet>, server: &Server, listeners: &mut JoinSet<()>) -> String {
        let Self { listener, address, token } = self;
        let endpoint = server.endpoint().clone();
        let router = require_token(endpoint.router().merge(server.remote_router()), token.clone());
        let url = banner::public_url(address);
        let line = banner::line(&url, &token);
        let clients = Box::new(move || endpoint.clients());
        let local_url = banner::local_url(address);
        fleet.set_endpoint(EndpointInfo { url, local_url, token, clients });
        listeners.spawn(http::serve(listener, router, server.stopping()));
        if !address.ip().is_loopback() {
            tracing::warn!(
                "MCP is open to the network, unencrypted; mcp_bind: 127.0.0.1 closes it"
            );
        }
        line
    }
}

/// The token from the environment, if one is set.
pub fn environment_token() -> Option<String> {
    let given = env::var_os(variables::TOKEN)?;
    Some(given.to_string_lossy().trim().to_owned()).filter(|token| !token.is_empty())
}

/// Returns the configured token, or else a generated one, which is saved in `record`.
fn token(settings: &McpSettings, record: &mut RunningFleet) -> Result<Token> {
    let generate = || Token::generate().expose().to_owned();
    match record.environment_token.clone().or_else(|| settings.token.clone()) {
        None => Ok(Token::new(record.generated_token.get_or_insert_with(generate).clone())),
        Some(chosen) if is_usable_token(&chosen) => Ok(Token::new(chosen)),
        Some(_) => Err(Error::new(format!(
            "No client could send {} in a header. Use ASCII letters, digits and punctuation.",
            variables::TOKEN
        ))),
    }
}
