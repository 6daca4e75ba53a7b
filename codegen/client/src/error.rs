//! Why a server could not be listed.

use std::fmt;

/// `Display` gives the cause and the next step. It may quote the server.
#[derive(Debug)]
pub struct Error {
    message: String,
    /// The server refused the request, so it may need the other way of connecting: with a
    /// handshake, or stateless.
    pub(crate) is_refusal: bool,
    pub(crate) is_unknown_method: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_refusal: false, is_unknown_method: false }
    }

    pub(crate) fn refusal(message: String) -> Self {
        Self { is_refusal: true, ..Self::new(message) }
    }

    pub(crate) fn timeout() -> Self {
        Self::new(
            "the server did not answer in time. Check that it speaks MCP, or raise --timeout.",
        )
    }

    pub(crate) fn too_long() -> Self {
        let limit = crate::MAX_MESSAGE_LENGTH >> 20;
        Self::new(format!("the server sent more than {limit} MiB. Have it offer fewer tools."))
    }

    /// Appends the error from the stateless attempt, if it differs from this one.
    pub(crate) fn and(mut self, stateless: Self) -> Self {
        if stateless.message != self.message {
            self.message += &format!("\nIn the stateless revision, {stateless}");
        }
        self
    }

    pub(crate) fn with_log(mut self, log: &str) -> Self {
        if !log.trim().is_empty() {
            self.message += &format!("\nThe end of its stderr:\n{}", log.trim_end());
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
