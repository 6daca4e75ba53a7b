//! A document's text, and the lines in it that mark its pages, sheets and slides.

use serde::{Deserialize, Serialize};

/// A longer text is cut, and [`Extracted::gaps`] says so.
const MAX_TEXT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extracted {
    pub text: String,
    /// What the extracted text leaves out of the file. Each item is a clause for a message.
    pub gaps: Vec<String>,
    /// Whether the text only lists the files in an archive.
    pub is_listing: bool,
}

impl Extracted {
    pub(crate) fn push_line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    pub(crate) fn start_section(&mut self, name: &str) {
        self.push_line(&section_marker(name));
    }

    pub(crate) fn is_full(&self) -> bool {
        self.text.len() > MAX_TEXT_BYTES
    }

    /// Applies the limit on length, and drops control characters, which only garble the text.
    pub(crate) fn finish(mut self) -> Self {
        if self.is_full() {
            self.text.truncate(self.text.floor_char_boundary(MAX_TEXT_BYTES));
            self.gaps.push(format!("its text is cut after {} MiB", MAX_TEXT_BYTES >> 20));
        }
        // A soft hyphen is invisible, and would hide its word from a search.
        let is_noise = |letter: char| letter.is_control() || letter == '\u{ad}';
        self.text.retain(|letter| matches!(letter, '\n' | '\t') || !is_noise(letter));
        self
    }
}

pub(crate) fn section_marker(name: &str) -> String {
    format!("--- {} ---", name.replace('\n', " "))
}

/// Such as "page 2", if the line marks the start of a section.
pub fn section_name(line: &str) -> Option<&str> {
    let name = line.strip_prefix("--- ")?.strip_suffix(" ---")?;
    let kinds = ["page", "sheet", "slide", "header", "footer", "comments", "footnotes"];
    kinds.contains(&name.split(' ').next()?).then_some(name)
}
