//! What earlier replies have shown of one exchange, so that a later one gives only the rest.

use std::hash::{DefaultHasher, Hasher};

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    /// Every line before this one has been shown, and can no longer change.
    pub first_line: u64,
    /// The number and hash of each later line, in order. The program can still rewrite those, and
    /// a line that it has rewritten counts as new.
    lines: Vec<(u64, u64)>,
    /// The screen of a full-screen program.
    pub screen: String,
}

impl Seen {
    pub fn up_to(first_line: u64) -> Self {
        Self { first_line, ..Self::default() }
    }

    /// Call in the order of the lines.
    pub fn add(&mut self, number: u64, text: &str) {
        if number >= self.first_line {
            self.lines.push((number, hash(text)));
        }
    }

    pub fn has(&self, number: u64, text: &str) -> bool {
        let found = || self.lines.binary_search_by_key(&number, |(number, _)| *number);
        number < self.first_line || found().is_ok_and(|index| self.lines[index].1 == hash(text))
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    hasher.finish()
}
