//! The `specsmith` command. Each subcommand is a module with its `Arguments` and a `run`.

mod check;
mod docs;
mod failure;

use std::process::ExitCode;

use clap::Parser;

/// Check the specs of MCP servers and write their documentation.
#[derive(Parser)]
#[command(name = "specsmith", version)]
enum Command {
    Check(check::Arguments),
    Docs(docs::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(arguments) => check::run(&arguments),
        Command::Docs(arguments) => docs::run(&arguments),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
