//! `b7`: buster7's daemon, its MCP server on stdio, and its commands.

mod commands;
mod connection;
mod forwarder;
mod live;
mod reach;
mod routes;
mod saved;
mod settings;

use std::process::ExitCode;

use buster7_core::api::SPEC;
use clap::{Args, FromArgMatches, Parser, Subcommand};
use specsmith_mcp::{Result, cli};

use crate::commands::Command;
use crate::connection::Flags;

/// The hand-written commands alone. `b7 mcp` starts sooner for not building the generated ones.
#[derive(Parser)]
struct HandWritten {
    #[command(flatten)]
    flags: Flags,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    specsmith_terminal::run_keeper_if_asked();
    let outcome = match HandWritten::try_parse() {
        Ok(HandWritten { flags, command }) => command.run(&flags),
        Err(_) => run_any_command(),
    };
    outcome.unwrap_or_else(cli::fail)
}

/// Also prints all help and usage errors.
fn run_any_command() -> Result<ExitCode> {
    let matches = every_command().get_matches();
    if let Some(code) = cli::completions(&matches, every_command()) {
        return Ok(code);
    }
    let flags = Flags::from_arg_matches(&matches)?;
    match cli::Invocation::parse(&SPEC, &matches) {
        Some(invocation) => commands::tool::run(&flags, invocation?),
        None => Command::from_arg_matches(&matches)?.run(&flags),
    }
}

fn every_command() -> clap::Command {
    Flags::augment_args(Command::augment_subcommands(cli::command(&SPEC))).subcommand_required(true)
}
