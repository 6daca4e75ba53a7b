//! Tracks a person's unsent line by interpreting the keys that most line editors share.

use crate::{Key, KeyCode, Modifiers};

/// Past this length, we only record that the line is not empty.
const MAX_TRACKED_CHARS: usize = 64 << 10;

/// The unsent line. When its contents are uncertain, it counts as not empty.
#[derive(Default)]
pub struct Draft {
    before_cursor: Vec<char>,
    /// Last character first.
    after_cursor: Vec<char>,
    /// The editor may have put in text of its own: a completion, a yank, an edited old line.
    has_unseen_text: bool,
    /// How many lines back in the history the editor is.
    recalled: usize,
}

impl Draft {
    /// A line that is known to exist, though its keys were not followed.
    pub fn unseen() -> Self {
        Self { has_unseen_text: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.before_cursor.is_empty()
            && self.after_cursor.is_empty()
            && !self.has_unseen_text
            && self.recalled == 0
    }

    pub fn insert(&mut self, c: char) {
        if self.before_cursor.len() + self.after_cursor.len() < MAX_TRACKED_CHARS {
            self.before_cursor.push(c);
        } else {
            self.has_unseen_text = true;
        }
    }

    /// In a coding agent's composer, a backslash before Enter makes a new line.
    pub fn ends_in_backslash(&self) -> bool {
        self.before_cursor.last() == Some(&'\\')
    }

    pub fn press(&mut self, key: Key) {
        use KeyCode::*;
        let Modifiers { ctrl, alt, shift } = key.modifiers;
        match (key.code, ctrl, alt) {
            (Enter, false, false) if !shift => *self = Self::default(),
            (Enter, ..) | (Char('j'), true, false) => self.insert('\n'),
            (Char('c' | 'm'), true, false) => *self = Self::default(),
            (Char(c), false, false) => self.insert(c),
            (Backspace, _, false) | (Char('h'), true, false) => drop(self.before_cursor.pop()),
            (Delete, ..) | (Char('d'), true, false) => drop(self.after_cursor.pop()),
            (Char('u'), true, false) => self.erase_to_line_start(),
            (Char('k'), true, false) => while self.after_cursor.pop_if(|c| *c != '\n').is_some() {},
            (Char('w'), true, false) => self.erase_word(|c| !c.is_whitespace()),
            (Backspace, _, true) => self.erase_word(char::is_alphanumeric),
            (Left, false, false) | (Char('b'), true, false) => self.move_left(1),
            (Home | Left, ..) | (Char('a'), true, false) | (Char('b'), false, true) => {
                self.move_left(usize::MAX);
            }
            (Right, false, false) | (Char('f'), true, false) => self.move_right(1),
            (End, ..) | (Char('e'), true, false) => self.move_right(usize::MAX),
            (Up, ..) | (Char('p'), true, false) => self.recalled += 1,
            (Down, ..) | (Char('n'), true, false) => {
                self.recalled = self.recalled.saturating_sub(1);
            }
            (Tab, ..) => self.has_unseen_text |= !shift && !self.is_empty(),
            (Char('r' | 'v' | 'y' | '_' | '7'), true, false) | (Char('.' | '_'), false, true) => {
                self.has_unseen_text = true;
            }
            _ => {}
        }
    }

    fn erase_to_line_start(&mut self) {
        if self.before_cursor.pop_if(|c| *c == '\n').is_none() {
            while self.before_cursor.pop_if(|c| *c != '\n').is_some() {}
        }
        if self.before_cursor.is_empty() && self.after_cursor.is_empty() {
            *self = Self::default();
        }
    }

    fn erase_word(&mut self, is_in_word: fn(char) -> bool) {
        while self.before_cursor.pop_if(|c| !is_in_word(*c)).is_some() {}
        while self.before_cursor.pop_if(|c| is_in_word(*c)).is_some() {}
    }

    fn move_left(&mut self, count: usize) {
        let kept = self.before_cursor.len().saturating_sub(count);
        self.after_cursor.extend(self.before_cursor.drain(kept..).rev());
        if kept == 0 && self.after_cursor.is_empty() && !self.is_empty() {
            // A placeholder stands for the unknown text that the cursor has passed, which C-u would
            // not erase.
            self.after_cursor.push('?');
        }
    }

    fn move_right(&mut self, count: usize) {
        let kept = self.after_cursor.len().saturating_sub(count);
        self.before_cursor.extend(self.after_cursor.drain(kept..).rev());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaves_a_draft(keys: &str) -> bool {
        let mut draft = Draft::default();
        keys.split(' ').for_each(|name| draft.press(name.parse().unwrap()));
        !draft.is_empty()
    }

    #[test]
    fn keys_that_leave_text() {
        for keys in [
            "a",
            "a b BS",
            "a Enter b",
            "a Home BS",
            "a b Left C-u",
            "a Space b C-w",
            "a S-Enter b C-u",
            "a Tab BS",
            "a Escape",
            "Up",
            "Up Up Down",
            "Up Home C-u",
            "C-r",
            "a C-u C-y",
        ] {
            assert!(leaves_a_draft(keys), "{keys}");
        }
    }

    #[test]
    fn keys_that_leave_none() {
        for keys in [
            "a Enter",
            "a 界 BS BS BS",
            "a b C-u",
            "a b Left C-c",
            "a b Space C-w",
            "a b C-a C-k",
            "a Left Delete",
            "a Tab C-u",
            "Up Down",
            "Up C-u",
            "Up Home End C-u",
            "Escape Left S-Tab C-l",
        ] {
            assert!(!leaves_a_draft(keys), "{keys}");
        }
    }
}
