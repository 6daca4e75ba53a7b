//! How a handler fails.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use crate::{Context, Via};

const MAX_CAUSES: usize = 32;

/// What a handler returns. See [`Error`] for an example.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal, for the caller to read: say what went wrong and what to do next.
///
/// `?` turns any other error that is `Send` and `Sync` into an *unexpected* one, with the code
/// `failed`. That includes `Box<dyn Error + Send + Sync>` and `anyhow::Error`. An unexpected error
/// is logged with its causes. Its text may hold a secret, so a caller over HTTP gets only an id
/// by which to find it in the log.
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
    /// For an unexpected error, its message followed by its causes.
    details: Option<Box<str>>,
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
        Self { code, message: message.into(), details: None }
    }

    /// The word by which a program can tell this failure from others.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// What went wrong, in words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The message, followed by the causes of an unexpected error.
    pub(crate) fn with_causes(&self) -> &str {
        self.details.as_deref().unwrap_or(&self.message)
    }

    /// Whether the server is to blame, and not the request.
    pub(crate) fn is_fault(&self) -> bool {
        self.details.is_some() || self.code == "internal"
    }

    /// Logs an unexpected error, and gives what the caller may know of it.
    pub(crate) fn reported(self, name: &str, context: &Context) -> Self {
        let Some(details) = &self.details else { return self };
        // A command prints the message on stderr, where the log would only repeat it.
        if !context.is_remote() && context.via() == Via::Cli && **details == self.message {
            return self;
        }
        let id = context.is_remote().then(|| format!("{:016x}", RandomState::new().hash_one(())));
        tracing::error!(
            tool = %name,
            id = id.as_ref().map(tracing::field::display),
            traceparent = context.traceparent().map(tracing::field::display),
            error = &**details,
            "failed"
        );
        let Some(id) = id else { return self };
        Self::new(format!(
            "{name} failed in the server, and may have done part of its work. The server's log \
             has the cause, under the id {id}."
        ))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<'a, E: Into<Box<dyn std::error::Error + Send + Sync + 'a>>> From<E> for Error {
    fn from(error: E) -> Self {
        let error = error.into();
        let message = error.to_string();
        let mut details = message.clone();
        for cause in std::iter::successors(error.source(), |&cause| cause.source()).take(MAX_CAUSES)
        {
            // Many errors repeat their cause in their own text.
            let cause = cause.to_string();
            if !details.contains(&cause) {
                details = format!("{details}: {cause}");
            }
        }
        Self { details: Some(details.into()), ..Self::new(message) }
    }
}
