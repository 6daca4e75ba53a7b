//! `terebyte`: the agent's MCP server and commands, the member's commands, and the relay.

mod app;
mod commands;
mod flags;
mod shell_words;

use std::process::ExitCode;

use specsmith_mcp::App;
use terebyte_core::agent::api::SPEC;

use crate::commands::{Command, agent, member};
use crate::flags::Flags;

fn main() -> ExitCode {
    if let Some(code) = terebyte_documents::run_if_worker() {
        return code;
    }
    App::<Flags>::with_flags(&SPEC)
        .start(async |start| agent::start(&start))
        .tool_commands(agent::run_tool)
        .without_http()
        .commands(|command: Command, start| command.run(&start.flags))
        .nest("member", member::app())
        .run()
}
