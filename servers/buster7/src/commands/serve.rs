//! `b7 serve`

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use buster7_core::api::SPEC;
use buster7_core::{Daemon, MAX_WAITS, Settings, end_sessions};
use clap::Args;
use specsmith_daemon::{Home, Instance, Server, become_successor, started_on_demand};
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
/// A file in the home that records the daemon's address. It is deleted when the daemon is stopped.
const LAST_ADDRESS: &str = "address";
/// Twice the limit on waiting calls, so that they cannot use up every connection.
const MAX_CONNECTIONS: u32 = 2 * MAX_WAITS as u32;
/// How long replies get to reach their clients once the sessions have ended.
const REPLY_GRACE: Duration = Duration::from_secs(2);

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
    runtime.shutdown_timeout(REPLY_GRACE);
    let Some(program) = outcome? else { return Ok(()) };
    drop(instance);
    specsmith_terminal::restore_open_file_limit();
    Err(become_successor(program).into())
}

/// Serves until the daemon stops. If it is to restart, returns the program to execute.
async fn serve(
    instance: &Instance,
    home: &Home,
    given_token: Option<Token>,
    options: Options,
) -> Result<Option<OsString>> {
    let tcp = listen(options.listen.or_else(|| variable("B7_LISTEN")), home).await?;
    let address = tcp.local_addr()?;
    let (token, token_source) = match given_token {
        Some(token) => (token, "the one you gave".to_owned()),
        None => (home.token()?, format!("in {}", home.token_path().display())),
    };
    let settings = Settings { home: home.path().to_owned(), address: address.to_string() };
    let (daemon, problems) = Daemon::open(settings)?;
    let daemon = Arc::new(daemon);
    problems.iter().for_each(|problem| tracing::warn!("{problem}"));
    // The file only lets the next daemon reuse this port, so a failure to write it is ignored.
    let _ = std::fs::write(home.path().join(LAST_ADDRESS), address.to_string());

    let server =
        Server::new(daemon.clone(), Some(address)).restricted(&options.subset)?.restartable();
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

    let is_deleted = tokio::select! {
        () = server.stopping() => false,
        () = instance.home_deleted() => true,
    };
    if is_deleted {
        server.stop();
    }
    let is_restarting = server.successor().is_some();
    if is_restarting {
        tracing::info!("restarting");
        daemon.prepare_restart().await;
    } else {
        tracing::info!("stopping");
        daemon.shut_down().await;
    }
    server.calls_finished().await;
    let replies = async { tokio::join!(remote, local) };
    let _ = tokio::time::timeout(REPLY_GRACE, replies).await;

    // Check again, because a signal may have turned the restart into a stop. If the home was
    // deleted, leave its path alone: it may belong to another daemon by now.
    let successor = server.successor();
    if successor.is_none() && !is_deleted {
        let _ = std::fs::remove_file(home.path().join(LAST_ADDRESS));
        end_sessions(home.path())?;
    }
    Ok(successor)
}

/// Binds the TCP port. A daemon may fall back to another port only if it was started on demand with
/// no configured address. If it is free to choose, it first tries the port of the previous daemon,
/// so that open boards can reconnect after a restart or a crash.
async fn listen(chosen: Option<String>, home: &Home) -> Result<TcpListener> {
    let address = chosen.as_deref().unwrap_or(DEFAULT_ADDRESS);
    let may_move = chosen.is_none() && started_on_demand();
    let last = home.read_secret(LAST_ADDRESS).ok().flatten();
    if let (Some(Ok(last)), Ok(wanted)) =
        (last.map(|text| text.parse::<SocketAddr>()), address.parse::<SocketAddr>())
        && last.ip() == wanted.ip()
        && (may_move || wanted.port() == 0)
        && let Ok(listener) = TcpListener::bind(last).await
    {
        return Ok(listener);
    }
    match TcpListener::bind(address).await {
        Err(_) if may_move => TcpListener::bind(ANY_PORT).await,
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
