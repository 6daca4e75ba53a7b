//! Builds an app's clap command, and runs the command that was typed.

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command};

use super::{App, Mode, Start, StartingService, flag_names};
use crate::cli::{self, Invocation, Settings};
use crate::{Error, Result, Subset, log_to_stderr, stdio};

impl<F: Args + 'static> App<F> {
    /// Parses the program's arguments and runs the command. A failure exits 1, and bad usage 2.
    pub fn run(self) -> ExitCode {
        let arguments: Vec<OsString> = env::args_os().collect();
        // Only the commands that were typed are built, since building all would slow each start.
        // Help and errors are parsed again with all of them.
        let is_typed = |word: &str| arguments.iter().any(|argument| argument == word);
        let everything = || self.root(&|_| true);
        let matches = self.root(&is_typed).try_get_matches_from(&arguments);
        let matches = matches.unwrap_or_else(|_| everything().get_matches_from(&arguments));
        if self.is_free(cli::COMPLETIONS)
            && let Some(options) = matches.subcommand_matches(cli::COMPLETIONS)
        {
            return cli::print_completions(options, everything());
        }
        let flags = F::from_arg_matches(&matches).unwrap_or_else(|usage| usage.exit());
        self.dispatch(matches, flags).unwrap_or_else(|error| cli::fail(error.with_causes()))
    }

    /// The whole command, with the tools whose first word `is_wanted`.
    fn root(&self, is_wanted: &dyn Fn(&str) -> bool) -> Command {
        let mut root = Command::new(self.spec.command).version(self.spec.version);
        if self.is_free(cli::COMPLETIONS) {
            root = root.subcommand(cli::completions_command());
        }
        let root = F::augment_args(self.add_commands(root, is_wanted));
        // clap's derives overwrite these with the doc comments of the author's types.
        let root = (self.customize)(root.about(self.spec.description).long_about(None));
        flag_names::avoid_clashes(root)
    }

    fn add_commands(&self, mut command: Command, is_wanted: &dyn Fn(&str) -> bool) -> Command {
        command = cli::with_settings(command, self.spec);
        if self.start.is_some() || self.run_tool.is_some() {
            let is_offered = |word: &str| is_wanted(word) && !self.is_own(word);
            command = cli::with_tools(command, self.spec, is_offered);
        }
        if let Some(word) = self.server_word(Mode::Stdio) {
            let about = "Serve MCP on standard input and output";
            command = command.subcommand(Command::new(word).about(about).args(Subset::flags()));
        }
        #[cfg(feature = "http")]
        if let Some(word) = self.server_word(Mode::Http) {
            command = command.subcommand(super::serve::command(word, self.spec));
        }
        command = self.commands.iter().fold(command, |command, own| (own.add)(command));
        for (word, app) in self.nested.iter().filter(|(word, _)| is_wanted(word)) {
            let nested = app.add_commands(Command::new(*word), is_wanted);
            let nested = nested.about(app.spec.description.trim_end_matches('.')).long_about(None);
            command = command.subcommand((app.customize)(nested));
        }
        let needs_command = self.default_command.is_none();
        command.subcommand_required(needs_command).arg_required_else_help(needs_command)
    }

    fn dispatch(mut self, matches: ArgMatches, flags: F) -> Result<ExitCode> {
        let json = matches.try_get_one(cli::JSON).is_ok_and(|json| json == Some(&true));
        let settings = Settings::read(self.spec, &matches);
        let Some((word, options)) = matches.subcommand() else {
            let run = self.default_command.ok_or_else(no_command)?;
            return run((), Start { flags, mode: Mode::Command, json, settings });
        };
        let mut modes = [Mode::Stdio, Mode::Http].into_iter();
        let mode = modes.find(|mode| self.server_word(*mode) == Some(word));
        let start = Start { flags, mode: mode.unwrap_or(Mode::Command), json, settings };
        if let Some((_, app)) = self.nested.drain(..).find(|(its_word, _)| *its_word == word) {
            return app.dispatch(options.clone(), start.flags);
        }
        if let Some(own) = self.commands.drain(..).find(|own| (own.has)(word)) {
            return (own.run)(matches, start);
        }
        let invocation = Invocation::parse(self.spec, &matches).transpose()?;
        let invocation = match (invocation, self.run_tool) {
            (Some(invocation), Some(run)) => return run(invocation, start),
            (invocation, _) => invocation,
        };

        start.settings.checked()?;
        log_to_stderr();
        let (mode, service) = (start.mode, self.start.ok_or_else(no_command)?(start));
        run_service(service, invocation, mode, options)
    }

    /// The word of `mcp` or `serve`, if the app has that command. If a tool's command has the word
    /// already, the built-in command gets the suffix `-server`.
    fn server_word(&self, mode: Mode) -> Option<&'static str> {
        let (usual, suffixed) = match mode {
            Mode::Stdio => ("mcp", "mcp-server"),
            Mode::Http if self.offers_http => ("serve", "serve-server"),
            Mode::Http | Mode::Command => return None,
        };
        let word = if self.is_free(usual) { usual } else { suffixed };
        (self.start.is_some() && !self.is_own(usual)).then_some(word)
    }

    fn is_own(&self, word: &str) -> bool {
        self.commands.iter().any(|own| (own.has)(word))
            || self.nested.iter().any(|(its_word, _)| *its_word == word)
    }

    fn is_free(&self, word: &str) -> bool {
        !self.is_own(word) && self.spec.tools.iter().all(|tool| tool.cli.first() != Some(&word))
    }
}

/// This is not generic, so the transports are compiled once in this crate. Otherwise each edit to a
/// server would compile them again.
#[inline(never)]
fn run_service(
    service: StartingService,
    invocation: Option<Invocation>,
    mode: Mode,
    options: &ArgMatches,
) -> Result<ExitCode> {
    cli::block_on(async {
        match (invocation, mode) {
            (Some(invocation), _) => return invocation.run(&*service.await?).await,
            #[cfg(feature = "http")]
            (None, Mode::Http) => super::serve::run(service.await?, options).await?,
            (None, Mode::Stdio) => {
                let (streams, subset) = (stdio::Streams::take()?, Subset::read(options));
                stdio::serve(streams, subset.apply(service.await?)?).await?
            }
            (None, _) => return Err(no_command()),
        }
        Ok(ExitCode::SUCCESS)
    })?
}

/// Only a command that [`App::customize`] added can parse and have nothing to run it.
fn no_command() -> Error {
    Error::new("This command has no handler. Add it with App::commands.")
}
