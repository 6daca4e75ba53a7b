//! A `files_read` whose text goes to a pipe or a file, where it must be whole and alone.

use std::sync::{Arc, OnceLock};

use specsmith_mcp::Context;

/// In a call's context, this takes the file's text. The reply then holds only the board's news.
#[derive(Default)]
pub struct PipedRead(OnceLock<String>);

impl PipedRead {
    pub fn of(context: &Context) -> Option<Arc<Self>> {
        context.get()
    }

    pub fn text(&self) -> &str {
        self.0.get().map_or("", String::as_str)
    }

    pub(super) fn fill(&self, text: String) {
        self.0.get_or_init(|| text);
    }
}
