//! `initech`: the fleet with or without a screen, and the commands that steer it.

mod banner;
mod commands;
mod host;
mod tui;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{FromArgMatches, Subcommand};
use initech_core::api::SPEC;
use specsmith_mcp::{Result, cli};

use crate::commands::Command;

fn main() -> ExitCode {
    specsmith_terminal::run_keeper_if_asked();
    run().unwrap_or_else(cli::fail)
}

fn run() -> Result<ExitCode> {
    let matches = every_command().get_matches();
    if let Some(code) = cli::completions(&matches, every_command()) {
        return Ok(code);
    }
    if let Some(invocation) = cli::Invocation::parse(&SPEC, &matches) {
        return commands::tool::run(invocation?);
    }
    if matches.get_flag("json") {
        let why = "--json is for a command that replies, such as `initech status --json`";
        every_command().error(ErrorKind::ArgumentConflict, why).exit();
    }
    match matches.subcommand() {
        Some(_) => Command::from_arg_matches(&matches)?.run()?,
        None => commands::screen::run()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn every_command() -> clap::Command {
    Command::augment_subcommands(cli::command(&SPEC))
        .arg_required_else_help(false)
        .after_help("With no command, initech shows the fleet of the nearest initech.yaml.")
}
