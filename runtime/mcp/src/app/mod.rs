//! A server's whole `main`.

mod dispatch;
mod flag_names;
#[cfg(feature = "http")]
mod serve;
mod start;

use std::process::{ExitCode, Termination};
use std::sync::Arc;

use clap::{ArgMatches, Args, Command, Subcommand};
use futures_util::future::LocalBoxFuture;

pub(crate) use self::flag_names::optional_flag;
pub use self::start::{Mode, Start};
use crate::cli::Invocation;
use crate::{Result, Service, Spec};

/// Gives a service the commands `mcp` (stdio) and `serve` (HTTP), and one for each tool.
///
/// ```no_run
/// # use runtime_fixture::journal::Journal;
/// fn main() -> std::process::ExitCode {
///     specsmith_mcp::main(Journal::default())
/// }
/// ```
pub fn main(service: impl Service) -> ExitCode {
    App::new(service.spec()).start(async |_| Ok(service)).run()
}

/// Builds a server's command line. `F` holds the program's own flags.
///
/// ```no_run
/// # use runtime_fixture::journal::{Journal, api::SPEC};
/// use std::path::PathBuf;
/// use specsmith_mcp::{App, clap};
///
/// #[derive(clap::Args)]
/// struct Flags {
///     /// Where the journal is kept
///     #[arg(long, global = true, default_value = "journal")]
///     folder: PathBuf,
/// }
///
/// #[derive(clap::Subcommand)]
/// enum Command {
///     /// Delete the journal
///     Erase,
/// }
///
/// fn main() -> std::process::ExitCode {
///     App::<Flags>::with_flags(&SPEC)
///         .start(async |start| {
///             tokio::fs::create_dir_all(&start.flags.folder).await?;
///             Ok(Journal::default())
///         })
///         .commands(|Command::Erase, start| Ok(std::fs::remove_dir_all(start.flags.folder)?))
///         .run()
/// }
/// ```
#[must_use = "an App does nothing until it is run"]
pub struct App<F = ()> {
    spec: &'static Spec,
    start: Option<StartService<F>>,
    offers_http: bool,
    run_tool: Option<RunWith<Invocation, F>>,
    commands: Vec<OwnCommands<F>>,
    default_command: Option<RunWith<(), F>>,
    nested: Vec<(&'static str, App<F>)>,
    customize: fn(Command) -> Command,
}

type StartService<F> = Box<dyn FnOnce(Start<F>) -> StartingService>;
type StartingService = LocalBoxFuture<'static, Result<Arc<dyn Service>>>;
type RunWith<T, F> = Box<dyn FnOnce(T, Start<F>) -> Result<ExitCode>>;

/// One enum of an author's commands.
struct OwnCommands<F> {
    add: fn(Command) -> Command,
    has: fn(&str) -> bool,
    run: RunWith<ArgMatches, F>,
}

impl App {
    /// A command with the spec's name, version and description, and no flags of its own.
    pub fn new(spec: &'static Spec) -> Self {
        Self::with_flags(spec)
    }
}

impl<F: Args + 'static> App<F> {
    /// Like [`new`](App::new), with flags of your own. Mark them `global`, so that they can follow
    /// a command's words too.
    pub fn with_flags(spec: &'static Spec) -> Self {
        Self {
            spec,
            start: None,
            offers_http: true,
            run_tool: None,
            commands: Vec::new(),
            default_command: None,
            nested: Vec::new(),
            customize: |command| command,
        }
    }

    /// Adds `mcp`, `serve` and a command for each tool, and says how their service is made.
    ///
    /// `start` runs after the arguments are parsed, so `--help` works without it. It shares one
    /// thread with the handlers. If it fails, the program prints the error and exits 1.
    pub fn start<S: Service>(
        mut self,
        start: impl AsyncFnOnce(Start<F>) -> Result<S> + 'static,
    ) -> Self {
        self.start = Some(Box::new(|given| {
            Box::pin(async { Ok(Arc::new(start(given).await?) as Arc<dyn Service>) })
        }));
        self
    }

    /// Leaves out `serve`, for a service that must not be reached over HTTP.
    ///
    /// ```no_run
    /// # use runtime_fixture::journal::{Journal, api::SPEC};
    /// specsmith_mcp::App::new(&SPEC).start(async |_| Ok(Journal::default())).without_http().run();
    /// ```
    pub fn without_http(self) -> Self {
        Self { offers_http: false, ..self }
    }

    /// Adds your own commands. One that has the name of a generated command replaces it.
    ///
    /// `run` returns `()` or an `ExitCode`. No async runtime exists yet, so it can start its own
    /// or use [`cli::block_on`](crate::cli::block_on).
    pub fn commands<C: Subcommand, T: Termination>(
        mut self,
        run: impl FnOnce(C, Start<F>) -> Result<T> + 'static,
    ) -> Self {
        self.commands.push(OwnCommands {
            add: C::augment_subcommands,
            has: C::has_subcommand,
            run: Box::new(|matches, start| {
                let command = C::from_arg_matches(&matches).unwrap_or_else(|usage| usage.exit());
                run(command, start).map(T::report)
            }),
        });
        self
    }

    /// Says what runs when no command is given. Without this, the help is printed.
    ///
    /// ```no_run
    /// # use runtime_fixture::journal::api::SPEC;
    /// specsmith_mcp::App::new(&SPEC).default_command(|_| Ok(println!("Nothing to do."))).run();
    /// ```
    pub fn default_command<T: Termination>(
        mut self,
        run: impl FnOnce(Start<F>) -> Result<T> + 'static,
    ) -> Self {
        self.default_command = Some(Box::new(|(), start| run(start).map(T::report)));
        self
    }

    /// Runs the tools' commands your own way, such as to change what they print. See
    /// [`Invocation`] for an example.
    pub fn tool_commands(
        mut self,
        run: impl FnOnce(Invocation, Start<F>) -> Result<ExitCode> + 'static,
    ) -> Self {
        self.run_tool = Some(Box::new(run));
        self
    }

    /// Puts another app's commands under `word`, as for a second spec.
    ///
    /// ```no_run
    /// # use runtime_fixture::fixture::{self, Fixture};
    /// # use runtime_fixture::journal::{self, Journal};
    /// use specsmith_mcp::App;
    ///
    /// let journal = App::new(&journal::api::SPEC).start(async |_| Ok(Journal::default()));
    /// let app = App::new(&fixture::api::SPEC).start(async |_| Ok(Fixture::default()));
    /// app.nest("journal", journal).run();
    /// ```
    pub fn nest(mut self, word: &'static str, app: Self) -> Self {
        self.nested.push((word, app));
        self
    }

    /// Changes the finished clap command, such as to add to its help.
    ///
    /// ```no_run
    /// # use runtime_fixture::journal::api::SPEC;
    /// specsmith_mcp::App::new(&SPEC).customize(|app| app.after_help("See the manual.")).run();
    /// ```
    pub fn customize(self, customize: fn(Command) -> Command) -> Self {
        Self { customize, ..self }
    }
}
