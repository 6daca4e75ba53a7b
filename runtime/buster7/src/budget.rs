//! Keeps a reply under 32 KB, measured as JSON so that escapes count.

use serde::Serialize;

/// Leaves room for a reply's small fields and its notes about cuts.
const MAX_PAYLOAD_BYTES: usize = 31_000;

/// The bytes that a reply still has room for.
#[derive(Clone, Copy)]
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_PAYLOAD_BYTES)
    }
}

impl Budget {
    pub fn left(self) -> usize {
        self.0
    }

    /// Lowers the budget to the size that a caller has asked for.
    pub fn at_most(self, bytes: Option<u64>) -> Self {
        Self(bytes.map_or(self.0, |bytes| bytes.min(self.0 as u64) as usize))
    }

    /// Subtracts the size of one item of a list, if it fits. Returns whether it did.
    pub fn try_take(&mut self, item: &impl Serialize) -> bool {
        let cost = serde_json::to_vec(item).map_or(usize::MAX, |json| json.len() + 1);
        self.0.checked_sub(cost).map(|left| self.0 = left).is_some()
    }

    /// Describes the items from `offset` on that fit, and gives the offset of the rest, if any.
    pub fn page<T, Shown: Serialize>(
        mut self,
        all: Vec<T>,
        offset: u64,
        describe: impl Fn(T) -> Shown,
    ) -> (Vec<Shown>, Option<u64>) {
        let total = all.len() as u64;
        let described = all.into_iter().skip(offset as usize).map(describe);
        let page: Vec<_> = described.take_while(|item| self.try_take(item)).collect();
        let next = offset + page.len() as u64;
        (page, (next < total).then_some(next))
    }
}

/// The bytes that `line` and its line end take in a JSON string.
pub fn line_cost(line: &str) -> usize {
    // Every line of a flood comes through here. A fold has no early exit, so the compiler can
    // vectorise it.
    let is_escaped = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    let has_escapes = line.bytes().fold(false, |found, byte| found | is_escaped(byte));
    let cost = if has_escapes { line.chars().map(escaped_length).sum() } else { line.len() };
    cost + escaped_length('\n')
}

/// The longest start of `text` that takes at most `room` bytes in a JSON string.
pub fn head(text: &str, room: usize) -> &str {
    &text[..fitting_bytes(text.chars(), room)]
}

/// The longest end of `text` that takes at most `room` bytes in a JSON string.
pub fn tail(text: &str, room: usize) -> &str {
    &text[text.len() - fitting_bytes(text.chars().rev(), room)..]
}

/// `text`, or its start and an ellipsis.
pub fn abridged(text: &str, room: usize) -> String {
    match head(text, room) {
        start if start.len() < text.len() => format!("{start}…"),
        whole => whole.to_owned(),
    }
}

fn fitting_bytes(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut cost = 0;
    let fits = |character: &char| {
        cost += escaped_length(*character);
        cost <= room
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

fn escaped_length(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '\0'..' ' => 6,
        _ => character.len_utf8(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_fits_its_room_as_json_and_wastes_less_than_one_character() {
        let text = "a\"é\\\u{1}漢\t🦀".repeat(4);
        for room in 0..80 {
            for part in [head(&text, room), tail(&text, room)] {
                let written = serde_json::to_string(part).unwrap().len() - 2;
                assert!(written <= room && room - written < 6, "{part:?} in {room}");
            }
        }
    }
}
