//! What an author's code is given once the arguments are parsed.

use serde::de::DeserializeOwned;

use crate::cli::Settings;
use crate::{Result, generated};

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
    pub(super) settings: Settings,
}

impl<F> Start<F> {
    /// The spec's `settings`, as its generated type `Settings`. They are checked before a service
    /// starts, so this can fail only in a command of your own.
    ///
    /// ```no_run
    /// # use runtime_fixture::guarded::{Guarded, api};
    /// specsmith_mcp::App::new(&api::SPEC)
    ///     .start(async |start| Ok(Guarded { settings: start.settings()? }))
    ///     .run();
    /// ```
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        generated::decode(self.settings.checked()?.clone())
    }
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
