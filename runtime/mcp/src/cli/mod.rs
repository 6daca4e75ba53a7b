//! A command line built from the tool table.

mod flags;
mod invocation;
mod table;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;

pub use self::invocation::Invocation;
use crate::{Spec, Tool};

const JSON: &str = "json";
const COMPLETIONS: &str = "completions";

/// A whole command: the spec's name, version and tools, and `completions`.
pub fn command(spec: &'static Spec) -> Command {
    let root = Command::new(spec.command).version(spec.version).about(spec.description);
    let root = with_tools(root.arg_required_else_help(true), spec);
    if root.find_subcommand(COMPLETIONS).is_some() {
        return root;
    }
    let shell = Arg::new("shell").required(true).value_parser(value_parser!(Shell));
    let about = "Print a script that completes this command in a shell";
    root.subcommand(Command::new(COMPLETIONS).about(about).arg(shell).display_order(usize::MAX))
}

/// Adds a subcommand for each of the spec's tools, and `--json`.
pub fn with_tools(command: Command, spec: &'static Spec) -> Command {
    let json = Arg::new(JSON).long(JSON).global(true).action(ArgAction::SetTrue);
    let json = json.help("Print a tool's reply exactly as MCP gives it").display_order(usize::MAX);
    with_branches(command.arg(json), spec, spec.tools.iter().collect(), 0)
}

/// `tools` are those whose first `depth` words lead to `command`.
fn with_branches(
    mut command: Command,
    spec: &Spec,
    mut tools: Vec<&Tool>,
    depth: usize,
) -> Command {
    let own = tools.extract_if(.., |tool| tool.cli.len() == depth).next();
    let mut words = Vec::new();
    while let Some(word) = tools.first().map(|tool| tool.cli[depth]) {
        let branch = tools.extract_if(.., |tool| tool.cli[depth] == word).collect();
        command = command.subcommand(with_branches(Command::new(word), spec, branch, depth + 1));
        words.push(word);
    }
    match own {
        Some(tool) => flags::describe(command, spec, tool),
        None if depth == 0 => command,
        None => {
            let about = format!("Commands: {}", words.join(", "));
            command.about(about).subcommand_required(true).arg_required_else_help(true)
        }
    }
}

/// Runs `completions`, if that is what was asked for.
pub fn completions(matches: &ArgMatches, mut command: Command) -> Option<ExitCode> {
    let shell = *matches.subcommand_matches(COMPLETIONS)?.try_get_one::<Shell>("shell").ok()??;
    let name = command.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    Some(write_out(&script))
}

/// Makes text safe to show on a terminal: control characters but newline and tab are spelled out.
pub fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.replace("\r\n", "\n").chars() {
        match letter {
            '\n' | '\t' => safe.push(letter),
            _ if letter.is_control() => safe.extend(letter.escape_default()),
            _ => safe.push(letter),
        }
    }
    safe
}

/// Runs a command's work on one thread, which starts sooner and holds less memory than a pool.
pub fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // Dropping it would wait for what nobody wants any more: a read, a name lookup or a long poll.
    runtime.shutdown_background();
    Ok(outcome)
}

/// Prints `error: …` on stderr, and gives exit code 1.
pub fn fail(reason: impl Display) -> ExitCode {
    let _closed = writeln!(io::stderr(), "error: {}", escape(&reason.to_string()));
    ExitCode::FAILURE
}

fn write_out(bytes: &[u8]) -> ExitCode {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(error),
        _ => ExitCode::SUCCESS,
    }
}
