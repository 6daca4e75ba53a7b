//! `b7 serve`

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use buster7_core::api::SPEC;
use buster7_core::{Daemon, MAX_WAITS, Settings};
use clap::Args;
use specsmith_daemon::{Home, Instance, Server, started_on_demand};
use specsmith_http::serve_up_to;
use specsmith_mcp::http::Token;
use specsmith_mcp::{Error, Result, Subset, log_to_stderr};
use specsmith_pages::Access;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::connection::{Flags, home, variable};
use crate::routes::Routes;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8787";
const ANY_PORT: &str = "127.0.0.1:0";
/// Waiting calls can hold only half of these.
const MAX_CONNECTIONS: u32 = 2 * MAX_WAITS as u32;
/// How long replies get to reach their clients once the sessions have ended.
const LAST_REPLIES: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Options {
    #[arg(long, value_name = "ADDR")]
    #[arg(help = format!("Listen on host:port [env: B7_LISTEN] [default: {DEFAULT_ADDRESS}]"))]
    listen: Option<String>,
    #[command(flatten)]
    subset: Subset,
}

pub fn run(flags: &Flags, options: Options) -> Result<()> {
    log_to_stderr();
    let (home, token) = (home()?, flags.token_for(None)?);
    let instance = Instance::claim(&home)?.ok_or_else(|| {
        let home = home.path().display();
        Error::new(format!(
            "A daemon already runs in {home}. Run `b7 stop` first, which ends its sessions, \
             or set B7_HOME to another folder."
        ))
    })?;
    specsmith_terminal::raise_open_file_limit();
    let runtime = Runtime::new()?;
    let outcome = runtime.block_on(serve(&instance, &home, token, options));
    runtime.shutdown_timeout(LAST_REPLIES);
    outcome
}

async fn serve(
    instance: &Instance,
    home: &Home,
    given_token: Option<Token>,
    options: Options,
) -> Result<()> {
    let tcp = listen(options.listen.or_else(|| variable("B7_LISTEN"))).await?;
    let address = tcp.local_addr()?;
    let (token, token_source) = match given_token {
        Some(token) => (token, "the one you gave".to_owned()),
        None => (home.token()?, format!("in {}", home.token_path().display())),
    };
    let settings = Settings { home: home.path().to_owned(), address: address.to_string() };
    let daemon = Arc::new(Daemon::open(settings)?);

    let server = Server::new(daemon.clone(), Some(address)).restricted(&options.subset)?;
    server.stop_on_signals()?;
    let access = Access::stored(token.clone(), home)?;
    let routes = Routes { daemon: &daemon, server: &server, access };
    let has_board = options.subset.is_everything();
    let over_tcp =
        if has_board { routes.over_tcp(token, home, address) } else { routes.tools_only(token) };
    let remote =
        tokio::spawn(serve_up_to(MAX_CONNECTIONS, tcp, over_tcp, server.stopping(), async {}));
    let (socket, routes) = (instance.listen()?, routes.local());
    let local =
        tokio::spawn(serve_up_to(MAX_CONNECTIONS, socket, routes, server.stopping(), async {}));
    announce(address, &token_source, has_board);

    tokio::select! {
        () = server.stopping() => {}
        () = instance.abandoned() => server.stop(),
    }
    tracing::info!("stopping");
    daemon.shut_down().await;
    server.calls_finished().await;
    let replies = async { tokio::join!(remote, local) };
    let _ = tokio::time::timeout(LAST_REPLIES, replies).await;
    Ok(())
}

/// Only a daemon that nobody configured may move to another port.
async fn listen(chosen: Option<String>) -> Result<TcpListener> {
    let address = chosen.as_deref().unwrap_or(DEFAULT_ADDRESS);
    match TcpListener::bind(address).await {
        Err(_) if chosen.is_none() && started_on_demand() => TcpListener::bind(ANY_PORT).await,
        bound => bound,
    }
    .map_err(|error| {
        Error::new(format!(
            "Cannot listen on {address}: {error}. Give a free host:port in --listen or B7_LISTEN."
        ))
    })
}

fn announce(address: SocketAddr, token_source: &str, has_board: bool) {
    let (name, version) = (SPEC.name, SPEC.version);
    let board = if has_board { "run `b7 open`" } else { "off, as only some tools are served" };
    let _ = writeln!(
        io::stdout(),
        "{name} {version} listens on {address}\nMCP:   http://{address}/mcp\nToken: {token_source}\n\
         Board: {board}"
    );
    if !address.ip().is_loopback() {
        tracing::warn!("anyone with the token gets a shell here, and it travels unencrypted");
    }
}
