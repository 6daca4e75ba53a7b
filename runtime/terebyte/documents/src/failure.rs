//! Why a document or a picture could not be read.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::worker::{MAX_CPU_SECONDS, MAX_MEMORY_BYTES};

/// A parser's message can quote the file, so only this many characters of it are kept.
const MAX_DETAIL_LENGTH: usize = 160;

/// Displays as a clause, to follow "because" or a colon.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("it is protected by a password")]
    Encrypted,
    #[error("it is a scan: its pages are pictures, with no text to read")]
    Scan,
    #[error("it is in a format that terebyte does not read")]
    Unsupported,
    #[error("it is too large or complex ({0})")]
    TooComplex(String),
    #[error("reading it takes over {MAX_CPU_SECONDS} seconds of processor time")]
    TooSlow,
    #[error("it is damaged, or reading it takes over {} GiB of memory", MAX_MEMORY_BYTES >> 30)]
    Crashed,
    /// The file may not be at fault, so another attempt could succeed.
    #[error("the process that reads it did not finish ({0})")]
    Interrupted(String),
}

impl Failure {
    pub(crate) fn damaged(cause: impl Display) -> Self {
        let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
        Self::Damaged(cause.to_string().chars().map(printable).take(MAX_DETAIL_LENGTH).collect())
    }
}
