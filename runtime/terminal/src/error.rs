use std::io;
use std::path::PathBuf;

/// Why a terminal could not start, or did not take input.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not a folder; name one that exists", .0.display())]
    NoFolder(PathBuf),
    #[error("could not start {program}: {reason}")]
    Spawn { program: String, reason: String },
    #[error("the program has exited, so it takes no input")]
    Exited,
    #[error(
        "the program reads whole lines, and the system cuts those at {limit} bytes; nothing was \
         sent. Split the {length}-byte line, or put it in a file"
    )]
    LineTooLong { length: usize, limit: usize },
    #[error(
        "the program stopped reading after {written} of {total} bytes, and the rest was not sent; \
         look at its screen before sending more"
    )]
    Stalled { written: usize, total: usize },
    #[error("the terminal failed: {0}")]
    Io(#[from] io::Error),
}

impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::Io(errno.into())
    }
}
