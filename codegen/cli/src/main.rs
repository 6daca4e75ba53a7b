//! The `specsmith` command. Each subcommand is a module with its `Arguments` and a `run`.

mod check;
mod diff;
mod docs;
mod failure;
mod import;
mod new;
mod package;
mod schema;

use std::process::ExitCode;

use clap::Parser;

/// Check the specs of MCP servers and write their documentation.
#[derive(Parser)]
#[command(name = "specsmith", version)]
enum Command {
    Check(check::Arguments),
    Diff(diff::Arguments),
    Schema(schema::Arguments),
    Docs(docs::Arguments),
    Import(import::Arguments),
    New(new::Arguments),
    Package(package::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(arguments) => check::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Schema(arguments) => schema::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
        Command::Docs(arguments) => docs::run(&arguments),
        Command::New(arguments) => new::run(&arguments),
        Command::Package(arguments) => package::run(&arguments),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
