//! The command line that is built from the tool table, and what your own commands can share with it.

mod flags;
mod invocation;
mod settings;
mod table;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;
use tokio::runtime::{Builder, LocalOptions};

pub use self::invocation::Invocation;
pub(crate) use self::settings::{Settings, with_settings};
use crate::{Spec, Tool, secret};

pub(crate) const JSON: &str = "json";
pub(crate) const COMPLETIONS: &str = "completions";

/// The clap command of a spec's tools alone, such as to write manual pages from.
///
/// ```
/// # use runtime_fixture::journal::api::SPEC;
/// assert!(specsmith_mcp::cli::command(&SPEC).find_subcommand("append").is_some());
/// ```
pub fn command(spec: &'static Spec) -> Command {
    let root = Command::new(spec.command).version(spec.version).about(spec.description);
    with_tools(with_settings(root, spec), spec, |_| true)
}

/// Adds `--json`, and a subcommand for each tool whose first word `is_wanted`.
pub(crate) fn with_tools(
    command: Command,
    spec: &Spec,
    is_wanted: impl Fn(&str) -> bool,
) -> Command {
    let json = Arg::new(JSON).long(JSON).global(true).action(ArgAction::SetTrue);
    let json = json.help("Print a tool's reply exactly as MCP gives it").display_order(usize::MAX);
    let tools = spec.tools.iter().filter(|tool| tool.cli.first().is_some_and(|it| is_wanted(it)));
    with_branches(command.arg(json), spec, tools.collect(), 0)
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

pub(crate) fn completions_command() -> Command {
    let shell = Arg::new("shell").required(true).value_parser(value_parser!(Shell));
    let about = "Print a script that completes this command in a shell";
    Command::new(COMPLETIONS).about(about).arg(shell).display_order(usize::MAX)
}

pub(crate) fn print_completions(options: &ArgMatches, mut command: Command) -> ExitCode {
    let shell = *options.get_one::<Shell>("shell").expect("clap requires the shell");
    let name = command.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    write_out(&script).map_or_else(fail, |_| ExitCode::SUCCESS)
}

/// Makes text safe to show on a terminal: control characters but newline and tab are spelled out.
///
/// ```
/// assert_eq!(specsmith_mcp::cli::escape("a\u{7}b"), r"a\u{7}b");
/// ```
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
///
/// ```
/// assert_eq!(specsmith_mcp::cli::block_on(async { 1 + 1 })?, 2);
/// # std::io::Result::Ok(())
/// ```
pub fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    // Plain `build` would link the thread pool too, and with it the system's maths library.
    let runtime = Builder::new_current_thread().enable_all().build_local(LocalOptions::default())?;
    let outcome = runtime.block_on(work);
    // Dropping it would wait for what nobody wants any more: a read, a name lookup or a long poll.
    runtime.shutdown_background();
    Ok(outcome)
}

/// Prints `error: …` on stderr, and gives exit code 1.
///
/// ```
/// let code = specsmith_mcp::cli::fail("The journal is locked. Close the other window.");
/// assert_eq!(code, std::process::ExitCode::FAILURE);
/// ```
pub fn fail(reason: impl Display) -> ExitCode {
    let _closed = writeln!(io::stderr(), "error: {}", escape(&secret::masked(&reason.to_string())));
    ExitCode::FAILURE
}

/// Gives whether the bytes were written. A reader that has left, as `head` does, is no error.
fn write_out(bytes: &[u8]) -> io::Result<bool> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true),
    }
}
