//! How a handler fails.

use std::fmt;

/// What a handler returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal, for the caller to read: say what went wrong and what to do next.
///
/// `?` turns any other error into one with the code `failed`.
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

    /// A failure with any code. Handlers use their generated `ErrorCode` instead.
    #[doc(hidden)]
    pub fn with_code(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn code(&self) -> &'static str {
        self.code
    }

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
