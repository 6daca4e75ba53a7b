//! `initech`: the fleet with or without a screen, and the commands that steer it.

mod banner;
mod commands;
mod host;
mod tui;

use std::process::ExitCode;

use clap::error::ErrorKind;
use initech_core::api::SPEC;
use specsmith_mcp::{App, Result, Start};

use crate::commands::Command;

const AFTER_HELP: &str = "With no command, initech shows the fleet of the nearest initech.yaml.";

fn main() -> ExitCode {
    specsmith_terminal::run_keeper_if_asked();
    App::new(&SPEC)
        .tool_commands(|invocation, _| commands::tool::run(invocation))
        .commands(|command: Command, start| without_json(&start, || command.run()))
        .default_command(|start| without_json(&start, commands::screen::run))
        .customize(|command| command.after_help(AFTER_HELP))
        .run()
}

fn without_json<T>(start: &Start, run: impl FnOnce() -> Result<T>) -> Result<T> {
    if start.json {
        let why = "--json is for a command that replies, such as `initech status --json`\n";
        clap::Error::raw(ErrorKind::ArgumentConflict, why).exit();
    }
    run()
}
