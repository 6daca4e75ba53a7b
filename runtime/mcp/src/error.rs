//! How a handler fails.

use std::fmt;

/// What a handler returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal, for the caller to read: say what went wrong and what to do next.
///
/// `?` turns any other error into one with the code `failed`.
///
/// ```
/// use specsmith_mcp::{Error, Result};
///
/// fn read(name: &str) -> Result<String> {
///     if name.contains('/') {
///         return Err(Error::invalid_arguments("`name` must not hold a slash."));
///     }
///     Ok(std::fs::read_to_string(name)?)
/// }
/// assert_eq!(read("a/b").unwrap_err().code(), "invalid_arguments");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: &'static str,
    message: String,
}

impl Error {
    /// A failure with the code `failed`.
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_code("failed", message)
    }

    /// A failure with the code `invalid_arguments`, for a rule that the spec cannot state.
    pub fn invalid_arguments(message: impl Into<String>) -> Self {
        Self::with_code("invalid_arguments", message)
    }

    /// A failure with any code. For a code that the spec declares, use the generated `ErrorCode`.
    pub fn with_code(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// The word by which a program can tell this failure from others.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// What went wrong, in words.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}
