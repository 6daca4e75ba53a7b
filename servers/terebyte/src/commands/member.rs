//! `terebyte member`: the generated commands, and those that stream or prompt.

mod erasing;
mod keys;
mod prompt;
mod read;
mod sync;
mod transfer;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Subcommand;
use specsmith_mcp::cli::{self, Invocation, block_on};
use specsmith_mcp::{App, Context, Result, Value, Via, call};
use terebyte_core::member::api::SPEC;
use terebyte_core::member::{Member, Status};

use crate::flags::Flags;

#[derive(Subcommand)]
enum Command {
    /// Copy a file or a folder into a room
    Put(transfer::Put),
    /// Copy a file or a folder out of a room, or print a file
    Get(transfer::Get),
    /// Print a file's text, or the text inside a document
    Read(read::Options),
    /// Keep a folder in step with a room, both ways
    Sync(sync::Options),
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
    /// Seal your keys with a passphrase, which each command then asks for
    Lock,
    /// Take the passphrase off
    Unlock,
}

pub fn app() -> App<Flags> {
    App::<Flags>::with_flags(&SPEC)
        .tool_commands(|invocation, start| {
            let member = Member::new(start.flags.settings()?);
            if invocation.tool.name == "create" && !invocation.is_exact() {
                keys::begin_on_a_terminal(&member)?;
            }
            opened(&member, || run_tool(&member, invocation))
        })
        .commands(|command, start| run(&start.flags, command))
}

fn run(flags: &Flags, command: Command) -> Result<ExitCode> {
    let member = Member::new(flags.settings()?);
    match command {
        Command::Put(options) => opened(&member, || transfer::put(&member, &options)),
        Command::Get(options) => opened(&member, || transfer::get(&member, &options)),
        Command::Read(options) => opened(&member, || read::run(&member, &options)),
        Command::Sync(options) => opened(&member, || sync::run(&member, &options)),
        Command::Backup { file, force } => opened(&member, || keys::backup(&member, &file, force)),
        Command::Words => opened(&member, || say(&member.recovery_words()?)),
        Command::Recover { backup } => keys::recover(&member, backup.as_deref()),
        Command::Lock => keys::lock(&member),
        Command::Unlock => keys::unlock(&member),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Runs `command`, after unlocking the member's keys if a passphrase is in the environment or can
/// be asked for.
fn opened<T>(member: &Member, command: impl FnOnce() -> Result<T>) -> Result<T> {
    if member.status()? == Status::Locked
        && let Some(passphrase) = prompt::passphrase_if_offered()?
    {
        member.open(&passphrase)?;
    }
    command()
}

/// If the reply has a `message`, only that is printed, unless `--json` was given.
fn run_tool(member: &Member, mut invocation: Invocation) -> Result<ExitCode> {
    let context = Context::new(Via::Cli);
    erasing::ask_first(member, &mut invocation, &context)?;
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
