//! A `files_read` whose output goes to a pipe or a file, which must get the whole text and nothing
//! else.

use std::sync::{Arc, OnceLock};

use specsmith_mcp::Context;

/// If this is in a call's context, `files_read` puts the file's text here. The reply then holds
/// only what goes to stderr.
pub struct PipedRead {
    text: OnceLock<String>,
    /// The name of the file that standard output is redirected to, where that is known.
    pub(super) destination: Option<String>,
}

impl PipedRead {
    pub fn new(destination: Option<String>) -> Self {
        Self { text: OnceLock::new(), destination }
    }

    pub fn of(context: &Context) -> Option<Arc<Self>> {
        context.get()
    }

    pub fn text(&self) -> &str {
        self.text.get().map_or("", String::as_str)
    }

    pub(super) fn fill(&self, text: String) {
        self.text.get_or_init(|| text);
    }
}
