//! How a subcommand fails.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The text for stderr: what went wrong, and what to do next.
pub struct Failure(String);

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self(format!("error: {message}"))
    }

    /// For `map_err`. `verb` completes "cannot … PATH".
    pub fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::new(format!("cannot {verb} {}: {error}", path.display()))
    }

    /// Diagnostics that already have their own headings.
    pub fn diagnostics(texts: &[String]) -> Self {
        Self(texts.iter().map(|text| text.trim_end()).collect::<Vec<_>>().join("\n\n"))
    }

    pub fn report(self) -> ExitCode {
        let _ = writeln!(io::stderr(), "{}", self.0);
        ExitCode::FAILURE
    }
}
