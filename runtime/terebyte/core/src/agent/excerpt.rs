//! As many of a text's lines as fit in a reply.

use std::fmt::Write;
use std::ops::Range;

use specsmith_mcp::{Error, Result};

use crate::plural::count;

/// Separates a file's text from whatever follows it in a reply.
pub const END_OF_FILE: &str = "--- end of file text ---";

#[derive(Debug, PartialEq)]
pub struct Excerpt {
    pub text: String,
    /// The lines that are shown whole, from 0.
    pub shown: Range<u64>,
    pub total: u64,
    /// If the excerpt is shorter than was asked for, a message that says how to read the rest.
    pub cut: Option<String>,
}

/// A text that remembers where its last excerpt began, so that the next need not count from the top.
pub struct Lines {
    text: String,
    total: u64,
    /// A line's index from 0, and the offset at which it starts.
    last_position: (u64, usize),
}

impl Lines {
    pub fn new(text: String) -> Self {
        Self { total: text.split_inclusive('\n').count() as u64, text, last_position: (0, 0) }
    }

    /// The text from the line at `index` on.
    fn seek(&mut self, index: u64) -> &str {
        let (known, offset) =
            if self.last_position.0 <= index { self.last_position } else { (0, 0) };
        let skipped = self.text[offset..].split_inclusive('\n').take((index - known) as usize);
        self.last_position = (index, offset + skipped.map(str::len).sum::<usize>());
        &self.text[self.last_position.1..]
    }
}

impl Excerpt {
    pub fn of(
        lines: &mut Lines,
        from_line: u64,
        limit: Option<u64>,
        is_numbered: bool,
        max_bytes: usize,
    ) -> Result<Self> {
        let total = lines.total;
        if from_line > total.max(1) {
            let lines = count(total, "line");
            return Err(Error::new(format!("The file has {lines}. Give a smaller from_line.")));
        }
        let start = from_line - 1;
        let end = limit.map_or(total, |limit| start.saturating_add(limit).min(total));
        let mut excerpt = Self { text: String::new(), shown: start..start, total, cut: None };
        for (number, line) in (from_line..=end).zip(lines.seek(start).split_inclusive('\n')) {
            let fits = excerpt.text.len() + line.len() <= max_bytes;
            if !fits && number > from_line {
                excerpt.cut = Some(format!(
                    "Cut after line {} of {total}. Call files_read with from_line {number} for more.",
                    number - 1
                ));
                break;
            }
            if is_numbered {
                write!(excerpt.text, "{number}\t")?;
            }
            excerpt.text += &line[..line.floor_char_boundary(max_bytes)];
            if !fits {
                excerpt.cut = Some(overlong(number, line.len(), total));
                break;
            }
            excerpt.shown.end = number;
        }
        Ok(excerpt)
    }
}

fn overlong(number: u64, bytes: usize, total: u64) -> String {
    let cut = format!(
        "Cut inside line {number}, whose {bytes} bytes do not fit in a reply. \
         files_search shows any part of it, and files_edit can change it."
    );
    match number < total {
        true => format!("{cut} Call files_read with from_line {} for more.", number + 1),
        false => cut,
    }
}

pub fn mark_end_of_file(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(END_OF_FILE);
}
