//! The `serve` command.

use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command};
use tokio::net::TcpListener;

use crate::http::{self, Endpoint, Token};
use crate::shutdown::Shutdown;
use crate::{Error, Result, Service, Spec};

pub fn command(word: &'static str, spec: &Spec) -> Command {
    let listen =
        Arg::new("listen").long("listen").value_name("ADDR").default_value("127.0.0.1:8000");
    let variable = heck::ToShoutySnakeCase::to_shouty_snake_case(spec.name) + "_TOKEN";
    let token =
        Arg::new("token").long("token").value_name("TOKEN").env(variable).hide_env_values(true);
    let stateless = Arg::new("stateless").long("stateless").action(ArgAction::SetTrue);
    Command::new(word)
        .about("Serve MCP over HTTP, at /mcp")
        .arg(listen.help("The address to listen on"))
        .arg(token.help("The bearer token that clients must send. Default: a new one, printed"))
        .arg(stateless.help("Keep no sessions, so that any replica can answer any request"))
}

pub async fn run(service: Arc<dyn Service>, options: &ArgMatches) -> Result<()> {
    let address = options.get_one::<String>("listen").map_or("", String::as_str);
    let listener = TcpListener::bind(address).await.map_err(|error| {
        Error::new(format!("Cannot listen on {address}: {error}. Choose another with --listen."))
    })?;
    let shutdown = Shutdown::watch()?;
    let is_stateless = options.get_flag("stateless");
    println!("MCP: http://{}/mcp", listener.local_addr()?);
    let given = options.get_one::<String>("token").filter(|token| !token.is_empty());
    let token = given.cloned().map(Token::new).unwrap_or_else(|| {
        let token = Token::generate();
        println!("Token: {}", token.expose());
        if is_stateless {
            tracing::warn!("other replicas will refuse this token; give them all one --token");
        }
        token
    });
    if is_stateless {
        crate::asks::share_key(token.expose());
    }
    let endpoint = Endpoint::new(service).stateless(is_stateless);
    let router = endpoint.health().merge(http::require_token(endpoint.router(), token));
    endpoint.serve(listener, router, shutdown.token().cancelled_owned()).await
}
