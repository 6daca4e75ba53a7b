//! The generated commands, and `b7 send --exit-status`.

use std::process::ExitCode;

use buster7_core::api::{InputStatus, SendInputOutput};
use clap::{Arg, ArgAction, Command};
use specsmith_mcp::cli::{Invocation, block_on};
use specsmith_mcp::{Context, Reply, Result, Via, call};

use crate::connection::Flags;
use crate::forwarder::Forwarder;

const EXIT_STATUS: &str = "exit-status";
/// The exit codes that `timeout` uses: 124 if the command has not ended, and 125 for its own
/// failure.
const NOT_ENDED: u8 = 124;
const NO_RESULT: u8 = 125;

pub fn add_flags(b7: Command) -> Command {
    let flag = Arg::new(EXIT_STATUS).long(EXIT_STATUS).action(ArgAction::SetTrue).help(
        "Wait for the command, and exit with its code: 124 if it has not ended, 125 if it has none",
    );
    match b7.find_subcommand("send") {
        Some(_) => b7.mut_subcommand("send", |send| send.arg(flag)),
        None => b7,
    }
}

pub fn run(flags: &Flags, mut invocation: Invocation) -> Result<ExitCode> {
    let has_flag = matches!(invocation.options.try_get_one(EXIT_STATUS), Ok(Some(true)));
    let mut arguments = invocation.arguments.take();
    if has_flag && arguments["wait"].is_null() {
        arguments["wait"] = "done".into();
    }
    let (forwarder, context) = (Forwarder::new(flags)?, Context::new(Via::Cli));
    let reply = block_on(call(&forwarder, invocation.tool, arguments, &context))?;
    let printed = invocation.print(&reply);
    Ok(if has_flag { exit_status(&reply).into() } else { printed })
}

fn exit_status(reply: &Reply) -> u8 {
    let Ok(output) = serde_json::from_str::<SendInputOutput>(&reply.text) else { return NO_RESULT };
    match (output.exit_code, output.status) {
        (Some(code), _) => u8::try_from(code).unwrap_or(u8::MAX),
        (None, InputStatus::Matched) => 0,
        (None, InputStatus::Running | InputStatus::Waiting) => NOT_ENDED,
        (None, InputStatus::Done | InputStatus::Exited) => NO_RESULT,
    }
}
