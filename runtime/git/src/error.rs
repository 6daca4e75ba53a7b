//! How a call fails. Each message names the cause and the next step.

use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// git is missing, failed or passed its deadline, or a file could not be moved.
    #[error("{0}")]
    Failed(String),
    /// The branch is misnamed, or the base cannot be used.
    #[error("{0}")]
    InvalidBranch(String),
}

impl Error {
    pub(crate) fn failed_in(folder: &Path, problem: &str) -> Self {
        Self::Failed(format!("git failed in {}: {problem}", folder.display()))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Failed(format!("A file could not be read or written: {error}."))
    }
}

/// Names separated by commas. A long list is cut, and says how many there are.
pub fn listed<T: AsRef<Path>>(names: impl IntoIterator<Item = T>) -> String {
    const MAX_BYTES: usize = 1000;
    let names: Vec<_> = names.into_iter().map(|name| name.as_ref().display().to_string()).collect();
    let all = names.join(", ");
    match &all[..all.floor_char_boundary(MAX_BYTES)] {
        start if start.len() < all.len() => format!("{start}… {} in all", names.len()),
        _ => all,
    }
}
