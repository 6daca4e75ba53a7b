//! `terebyte app`

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread;

use clap::Args;
use rustix::process::getpgrp;
use rustix::termios::tcgetpgrp;
use specsmith_daemon::Server;
use specsmith_mcp::http::{Token, serve};
use specsmith_mcp::{Error, Result};
use specsmith_pages::{Access, CODE_LIFETIME, open_in_browser};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::app::App;
use crate::flags::Flags;

#[derive(Args)]
pub struct Options {
    /// The port on 127.0.0.1. Default: any free one
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
}

pub fn run(flags: &Flags, options: Options) -> Result<()> {
    let (app, runtime) = (App::new(flags.settings()?), tokio::runtime::Runtime::new()?);
    let served = runtime.block_on(listen(&app, options));
    runtime.shutdown_background();
    app.close();
    served
}

async fn listen(app: &Arc<App>, Options { port, no_browser }: Options) -> Result<()> {
    let port = port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|why| {
        Error::new(format!("Cannot listen on port {port}: {why}. Give another --port, or none."))
    })?;
    let url = format!("http://{}/", listener.local_addr()?);
    let tools = Server::new(Arc::new(app.member.clone()), None);
    let access = Access::in_memory(Token::generate());
    let router = app.router(&tools, &access);
    tools.stop_on_signals()?;
    // Handle SIGHUP too, so that calls in progress can finish when the terminal is closed.
    let mut hangups = signal(SignalKind::hangup())?;

    let link = access.invite().link(&url);
    let minutes = CODE_LIFETIME.as_secs() / 60;
    let _unread = writeln!(
        io::stdout(),
        "{link}\nThis link signs one browser in, within {minutes} minutes. Press Enter for \
         another, or Ctrl-C to stop the app."
    );
    if !no_browser {
        open_in_browser(&link);
    }
    thread::spawn(move || print_links(&access, &url));

    let stop = async {
        tokio::select! {
            () = tools.stopping() => {}
            _ = hangups.recv() => {}
        }
    };
    serve(listener, router, stop).await;
    tools.calls_finished().await;
    Ok(())
}

fn print_links(access: &Access, url: &str) {
    // A background job that reads from its terminal would be suspended, so do not read in that
    // case.
    if tcgetpgrp(io::stdin()).is_ok_and(|foreground| foreground != getpgrp()) {
        return;
    }
    for _ in io::stdin().lines().map_while(io::Result::ok) {
        let _unread = writeln!(io::stdout(), "{}", access.invite().link(url));
    }
}
