//! `terebyte member`: the generated commands, and those that stream or prompt.

mod keys;
mod prompt;
mod transfer;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches, Subcommand};
use specsmith_mcp::cli::{self, Invocation, block_on};
use specsmith_mcp::{Context, Result, Value, Via, call};
use terebyte_core::member::api::SPEC;
use terebyte_core::member::{Member, Status};

use crate::flags::Flags;

pub const NAME: &str = "member";

#[derive(Subcommand)]
enum Command {
    /// Copy a file or a folder into a room
    Put(transfer::Put),
    /// Copy a file or a folder out of a room, or print a file
    Get(transfer::Get),
    /// Write your rooms, still sealed, to one file
    Backup {
        /// The file to write
        file: PathBuf,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Restore your keys and rooms from the recovery words, typed or on standard input
    Recover {
        /// A file that `backup` wrote. Without one, the rooms come from the relay
        backup: Option<PathBuf>,
    },
    /// Show the recovery words again
    Words,
    /// Seal your keys and cache with a passphrase, which each command then asks for
    Lock,
    /// Take the passphrase off
    Unlock,
}

pub fn command() -> clap::Command {
    let command = Command::augment_subcommands(cli::with_tools(clap::Command::new(NAME), &SPEC));
    let about = SPEC.description.trim_end_matches('.');
    command.about(about).subcommand_required(true).arg_required_else_help(true)
}

pub fn run(flags: &Flags, matches: &ArgMatches) -> Result<ExitCode> {
    let member = Member::new(flags.settings()?);
    if let Some(invocation) = Invocation::parse(&SPEC, matches) {
        let invocation = invocation?;
        return opened(&member, || run_tool(&member, invocation));
    }
    match Command::from_arg_matches(matches)? {
        Command::Put(options) => opened(&member, || transfer::put(&member, &options)),
        Command::Get(options) => opened(&member, || transfer::get(&member, &options)),
        Command::Backup { file, force } => opened(&member, || keys::backup(&member, &file, force)),
        Command::Words => opened(&member, || say(&member.recovery_words()?)),
        Command::Recover { backup } => keys::recover(&member, backup.as_deref()),
        Command::Lock => keys::lock(&member),
        Command::Unlock => keys::unlock(&member),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Opens a locked member for this one command, if there is a passphrase to be had.
fn opened<T>(member: &Member, command: impl FnOnce() -> Result<T>) -> Result<T> {
    if member.status()? == Status::Locked
        && let Some(passphrase) = prompt::passphrase_if_offered()?
    {
        member.open(&passphrase)?;
    }
    let outcome = command();
    member.close().and(outcome)
}

/// A reply that has a `message` shows as just that, unless `--json` was given.
fn run_tool(member: &Member, mut invocation: Invocation) -> Result<ExitCode> {
    let context = Context::new(Via::Cli);
    let reply = block_on(call(member, invocation.tool, invocation.arguments.take(), &context))?;
    let fields: Value = serde_json::from_str(&reply.text).unwrap_or_default();
    match fields["message"].as_str().filter(|_| !invocation.is_exact()) {
        Some(message) => say(message).map(|()| ExitCode::SUCCESS),
        None => Ok(invocation.print(&reply)),
    }
}

fn say(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", cli::escape(text)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
