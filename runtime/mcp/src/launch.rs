//! A server's whole `main`.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Arg, ArgMatches, Command};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use crate::cli::{self, Invocation};
use crate::http::{self, Endpoint, Token};
use crate::{Caller, Context, Result, Service, Spec, Via, serve_stdio};

/// Gives a service the commands `mcp` (stdio) and `serve` (HTTP), and one for each tool.
pub fn main(service: impl Service) -> ExitCode {
    log_to_stderr();
    let spec = service.spec();
    let (stdio, http) = (free_word(spec, "mcp"), free_word(spec, "serve"));
    let command = cli::command(spec)
        .subcommand(Command::new(&stdio).about("Serve MCP on standard input and output"))
        .subcommand(serve_command(&http, spec))
        .subcommand_required(true);
    let matches = command.clone().get_matches();
    if let Some(code) = cli::completions(&matches, command) {
        return code;
    }
    let service: Arc<dyn Service> = Arc::new(service);
    let run = async {
        match (Invocation::parse(spec, &matches), matches.subcommand_matches(&http)) {
            (Some(invocation), _) => return Ok(run_tool(&*service, invocation?).await),
            (None, Some(options)) => serve_http(service, options).await?,
            (None, None) => serve_stdio(service).await?,
        }
        Result::Ok(ExitCode::SUCCESS)
    };
    cli::block_on(run).map_err(crate::Error::from).flatten().unwrap_or_else(cli::fail)
}

/// Sends `tracing` output to stderr, at the level in `SPECSMITH_LOG` or else `info`.
pub fn log_to_stderr() {
    let level = std::env::var("SPECSMITH_LOG").ok().and_then(|level| level.parse().ok());
    let logger = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false);
    let _already_set = logger.with_max_level(level.unwrap_or(LevelFilter::INFO)).try_init();
}

/// A tool keeps its word; ours then gains `-server`.
fn free_word(spec: &Spec, word: &str) -> String {
    let is_taken = spec.tools.iter().any(|tool| tool.cli.first() == Some(&word));
    if is_taken { format!("{word}-server") } else { word.to_owned() }
}

fn serve_command(word: &str, spec: &Spec) -> Command {
    let listen =
        Arg::new("listen").long("listen").value_name("ADDR").default_value("127.0.0.1:8000");
    let variable = heck::ToShoutySnakeCase::to_shouty_snake_case(spec.name) + "_TOKEN";
    let token =
        Arg::new("token").long("token").value_name("TOKEN").env(variable).hide_env_values(true);
    Command::new(word.to_owned())
        .about("Serve MCP over HTTP, at /mcp")
        .arg(listen.help("The address to listen on"))
        .arg(token.help("The bearer token that clients must send. Default: a new one, printed"))
}

async fn run_tool(service: &dyn Service, mut invocation: Invocation) -> ExitCode {
    let context = Context::new(Via::Cli).with_caller(Some(Caller::current()));
    let arguments = invocation.arguments.take();
    invocation.print(&crate::call(service, invocation.tool, arguments, &context).await)
}

async fn serve_http(service: Arc<dyn Service>, options: &ArgMatches) -> Result<()> {
    let address = options.get_one::<String>("listen").map_or("", String::as_str);
    let listener = TcpListener::bind(address).await.map_err(|error| {
        crate::Error::new(format!(
            "Cannot listen on {address}: {error}. Choose another with --listen."
        ))
    })?;
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    println!("MCP: http://{}/mcp", listener.local_addr()?);
    let given = options.get_one::<String>("token").filter(|token| !token.is_empty());
    let token = given.cloned().map(Token::new).unwrap_or_else(|| {
        let token = Token::generate();
        println!("Token: {}", token.expose());
        token
    });
    let stop = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    http::serve(listener, http::require_token(Endpoint::new(service).router(), token), stop).await;
    Ok(())
}
