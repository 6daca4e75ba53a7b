//! `initech`: the fleet with or without a screen, and the commands that steer it.

mod banner;
mod client;
mod commands;
mod host;
mod notifier;
mod port;
mod project;
mod tui;
mod window;

use std::process::ExitCode;

use initech_core::api::SPEC;
use specsmith_mcp::App;

use crate::client::Flags;

const AFTER_HELP: &str = "With no command, initech shows the fleet of the nearest initech.yaml, and starts it if need be.";

fn main() -> ExitCode {
    specsmith_terminal::run_keeper_if_asked();
    App::<Flags>::with_flags(&SPEC)
        .tool_commands(|invocation, start| commands::tool::run(invocation, &start.flags))
        .commands(|command, start| commands::run(Some(command), &start))
        .default_command(|start| commands::run(None, &start))
        .customize(|command| command.after_help(AFTER_HELP))
        .run()
}
