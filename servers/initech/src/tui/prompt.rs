//! The command line's text, with its history and completion.

use specsmith_terminal::{Key, KeyCode};

/// In characters. The rest of a longer line is ignored.
const MAX_LINE_LENGTH: usize = 200;

#[derive(Default)]
pub struct Prompt {
    text: String,
    /// A byte offset in `text`.
    cursor: usize,
    history: Vec<String>,
    /// How many lines back in the history this is.
    recalled: usize,
    /// The completions that Tab cycles through, and the index of the current one.
    cycle: Option<(Vec<String>, usize)>,
}

impl Prompt {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    pub fn cycle(&self) -> Option<&[String]> {
        self.cycle.as_ref().map(|(words, _)| words.as_slice())
    }

    pub fn clear(&mut self) {
        self.recall(0);
    }

    /// Returns the line, and adds it to the history.
    pub fn submit(&mut self) -> String {
        let line = self.text.trim().to_owned();
        if !line.is_empty() && self.history.last() != Some(&line) {
            self.history.push(line.clone());
        }
        self.clear();
        line
    }

    pub fn insert(&mut self, text: &str) {
        self.cycle = None;
        for c in text.chars().take(MAX_LINE_LENGTH.saturating_sub(self.text.chars().count())) {
            let c = if c.is_control() { ' ' } else { c };
            self.text.insert(self.cursor, c);
            self.cursor += c.len_utf8();
        }
    }

    pub fn edit(&mut self, Key { code, modifiers }: Key) {
        self.cycle = None;
        let previous = self.text.floor_char_boundary(self.cursor.saturating_sub(1));
        let next = self.text.ceil_char_boundary(self.cursor + 1);
        match (code, modifiers.ctrl) {
            (KeyCode::Char(c), false) if !modifiers.alt => self.insert(&c.to_string()),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => {
                self.erase(previous, self.cursor)
            }
            (KeyCode::Delete, _) => self.erase(self.cursor, next),
            (KeyCode::Char('u'), true) => self.erase(0, self.cursor),
            (KeyCode::Char('k'), true) => self.erase(self.cursor, self.text.len()),
            (KeyCode::Char('w'), true) => {
                self.erase(word_start(self.before_cursor().trim_end()), self.cursor);
            }
            (KeyCode::Left, _) => self.cursor = previous,
            (KeyCode::Right, _) => self.cursor = next,
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => self.cursor = 0,
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => self.cursor = self.text.len(),
            (KeyCode::Up, _) => self.recall((self.recalled + 1).min(self.history.len())),
            (KeyCode::Down, _) => self.recall(self.recalled.saturating_sub(1)),
            _ => {}
        }
    }

    /// Completes the word at the cursor with the first of `words`. Each further Tab takes the next
    /// one.
    pub fn complete(&mut self, words: Vec<String>) {
        let (words, chosen) = match self.cycle.take() {
            Some((words, chosen)) => (words, chosen + 1),
            None => (words, 0),
        };
        let Some(word) = words.get(chosen % words.len().max(1)) else { return };
        self.erase(word_start(self.before_cursor()), self.cursor);
        self.insert(word);
        match words.len() {
            1 => self.insert(" "),
            _ => self.cycle = Some((words, chosen)),
        }
    }

    fn erase(&mut self, from: usize, to: usize) {
        self.text.replace_range(from..to, "");
        self.cursor = from;
    }

    fn recall(&mut self, back: usize) {
        self.text = self.history.get(self.history.len() - back).cloned().unwrap_or_default();
        (self.cursor, self.recalled, self.cycle) = (self.text.len(), back, None);
    }
}

fn word_start(text: &str) -> usize {
    text.rfind(' ').map_or(0, |space| space + 1)
}
