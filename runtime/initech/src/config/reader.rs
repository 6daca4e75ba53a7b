//! The parser's state for one file. Its methods are in `document`, `keys` and `values`.

use specsmith_yaml::Report;

pub(super) struct Reader<'a> {
    pub text: &'a str,
    pub report: Report<'a>,
    pub without_effect: Vec<String>,
    pub notices: Vec<String>,
}

impl Reader<'_> {
    /// The rest of the line from a byte offset.
    pub(super) fn source(&self, at: usize) -> &str {
        self.text.get(at..).and_then(|rest| rest.lines().next()).unwrap_or_default()
    }
}
