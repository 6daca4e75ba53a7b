//! `terebyte`: the agent's MCP server and commands, the member's commands, and the relay.

mod app;
mod commands;
mod flags;
mod shell_words;

use std::process::ExitCode;

use clap::{Args, FromArgMatches, Parser, Subcommand};
use specsmith_mcp::{Result, cli};
use terebyte_core::agent::api::SPEC;

use crate::commands::{Command, member};
use crate::flags::Flags;

/// The hand-written commands alone, which start sooner for not building the generated ones.
#[derive(Parser)]
struct HandWritten {
    #[command(flatten)]
    flags: Flags,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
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
    if let Some(matches) = matches.subcommand_matches(member::NAME) {
        return member::run(&flags, matches);
    }
    match cli::Invocation::parse(&SPEC, &matches) {
        Some(invocation) => commands::tool::run(&flags, invocation?),
        None => Command::from_arg_matches(&matches)?.run(&flags),
    }
}

fn every_command() -> clap::Command {
    let command = Command::augment_subcommands(cli::command(&SPEC)).subcommand(member::command());
    Flags::augment_args(command).about(SPEC.description).subcommand_required(true)
}
