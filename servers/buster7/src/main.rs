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
use specsmith_mcp::App;

use crate::commands::Command;
use crate::connection::Flags;
use crate::forwarder::Forwarder;

fn main() -> ExitCode {
    specsmith_terminal::run_keeper_if_asked();
    App::<Flags>::with_flags(&SPEC)
        .start(async |start| Forwarder::new(&start.flags))
        .commands(|command: Command, start| command.run(&start.flags))
        .customize(commands::tool::add_flags)
        .tool_commands(|invocation, start| commands::tool::run(&start.flags, invocation))
        .run()
}
