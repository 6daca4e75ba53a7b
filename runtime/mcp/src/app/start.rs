//! What an author's code is given once the arguments are parsed.

/// The parsed command line, as [`App`](crate::App) hands it to your code.
///
/// ```no_run
/// # use runtime_fixture::journal::{Journal, api::SPEC};
/// use specsmith_mcp::{App, Mode, Start};
///
/// App::new(&SPEC)
///     .start(async |start: Start| {
///         if start.mode != Mode::Command {
///             tracing::info!("serving the journal");
///         }
///         Ok(Journal::default())
///     })
///     .run();
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Start<F = ()> {
    /// The program's own flags.
    pub flags: F,
    /// What the program was started for.
    pub mode: Mode,
    /// Whether `--json` was given.
    pub json: bool,
}

/// What a program was started for. See [`Start`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// `mcp`: to serve one client on standard input and output.
    Stdio,
    /// `serve`: to serve any number of clients over HTTP.
    Http,
    /// To run one command and exit.
    Command,
}
