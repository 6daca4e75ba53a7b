//! Finds an agent's composer (the box in which a message is typed) on its screen, and checks
//! whether it has the keyboard focus.
//!
//! The cursor position decides, because a menu can draw the same prompt character and a search can
//! leave the composer visible. Agents keep the cursor in the composer even when they hide it.

use specsmith_terminal::{Frame, Run};

use super::dialog::unboxed;
use super::profile::{Layout, Profile};

/// The prompt of a composer whose text will run as a shell command.
const SHELL_PROMPT: char = '!';
/// How many of a message's last characters identify it on the screen.
const TAIL_CHARACTERS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Composer {
    Empty,
    /// The cursor is at its start, before text that may be a draft or a placeholder.
    Unsure,
    Filled,
    /// A menu or another view has the keyboard focus, or may have it.
    Hidden,
}

impl Composer {
    pub fn read(frame: &Frame, profile: &Profile) -> Self {
        let view = View { frame, profile, rows: frame.rows.iter().map(text_of).collect() };
        let found = match profile.layout {
            None => None,
            Some(Layout::Ruled) => view.between_rules(),
            Some(Layout::Bare) => view.above_cursor(),
            Some(Layout::Barred) => view.beside_bar(),
        };
        found.unwrap_or(Self::Hidden)
    }
}

/// Whether `text` ends at the cursor. This finds it in a composer that is taller than the screen.
pub fn ends_at_cursor(frame: &Frame, text: &str) -> bool {
    let rows: Vec<_> = frame.rows.iter().map(text_of).collect();
    let row = usize::from(frame.caret.0);
    let end = (row..rows.len()).find(|&at| is_rule(&rows[at])).unwrap_or(row + 1);
    let backwards = |text: &str| -> Vec<char> {
        let letters = text.chars().rev().filter(|&c| !c.is_whitespace() && !is_line(c));
        letters.take(TAIL_CHARACTERS).collect()
    };
    let tail = backwards(text);
    !tail.is_empty() && backwards(&rows[..end].concat()).starts_with(&tail)
}

pub fn text_of<'a>(row: impl IntoIterator<Item = &'a Run>) -> String {
    row.into_iter().map(|run| run.text.as_str()).collect()
}

struct View<'a> {
    frame: &'a Frame,
    profile: &'a Profile,
    rows: Vec<String>,
}

impl View<'_> {
    fn between_rules(&self) -> Option<Composer> {
        let (row, col) = self.caret();
        (0..self.rows.len()).rev().find_map(|first| {
            let prompt = self.prompt_column(first)?;
            self.rows[..first].last().is_none_or(|above| is_rule(above)).then_some(())?;
            let end = (first + 1..self.rows.len()).find(|&at| is_rule(&self.rows[at]))?;
            if row == first {
                return self.read_first_row(first, prompt, col);
            }
            if (first..end).contains(&row) {
                return Some(Composer::Filled);
            }
            // Older versions leave the cursor below, and draw one of their own.
            let draws_cursor =
                self.frame.rows[first..end].iter().flatten().any(|run| run.style.inverse);
            let is_focused = row + 1 == first || row == end || col == 0 && draws_cursor;
            let is_filled = end > first + 1 || self.has_text(first, prompt);
            is_focused.then_some(if is_filled { Composer::Filled } else { Composer::Empty })
        })
    }

    fn above_cursor(&self) -> Option<Composer> {
        let (row, col) = self.frame.cursor.map(|_| self.caret())?;
        let continues = |text: &String| text.starts_with("  ") || text.trim().is_empty();
        let first = self.rows[..=row].iter().rposition(|text| !continues(text))?;
        let prompt = self.prompt_column(first)?;
        // A form, such as that of /rename, looks like the composer except for the key hints below
        // it.
        let hints = || self.rows[row + 1..].iter().flat_map(|text| text.split('·'));
        let names = |key| hints().any(|hint| hint.split_whitespace().next() == Some(key));
        match row == first {
            _ if names("enter") && names("esc") => None,
            true if col == prompt + 2 && self.is_side_conversation(row) => None,
            true => self.read_first_row(first, prompt, col),
            false => self.has_text(first, prompt).then_some(Composer::Filled),
        }
    }

    fn beside_bar(&self) -> Option<Composer> {
        let (row, col) = self.frame.cursor.map(|_| self.caret())?;
        let bar = |row: usize| {
            let (column, mark) = self.rows[row].chars().enumerate().find(|(_, c)| *c != ' ')?;
            self.profile.prompts.contains(&mark).then_some(column)
        };
        // The text stands one column further from a bar than from a prompt.
        let first_row = self.read_first_row(row, bar(row)? + 1, col)?;
        let mut above = (0..row).rev().map_while(|row| Some((row, bar(row)?)));
        let continues = above.any(|(row, bar)| self.has_text(row, bar));
        Some(if continues { Composer::Filled } else { first_row })
    }

    fn read_first_row(&self, row: usize, prompt: usize, cursor: usize) -> Option<Composer> {
        let typed = cursor.checked_sub(prompt + 2)?;
        Some(if typed > 0 || self.rows[row].chars().nth(prompt) == Some(SHELL_PROMPT) {
            Composer::Filled
        } else if self.has_text(row, prompt) {
            Composer::Unsure
        } else {
            Composer::Empty
        })
    }

    /// The column of the row's prompt character. A menu's selection mark does not match, because it
    /// is indented further.
    fn prompt_column(&self, row: usize) -> Option<usize> {
        let text = unboxed(&self.rows[row]);
        let mark = text.strip_prefix(' ').unwrap_or(text).chars().next()?;
        let is_prompt = self.profile.prompts.contains(&mark) || mark == SHELL_PROMPT;
        self.rows[row].chars().position(|c| c == mark).filter(|_| is_prompt)
    }

    /// Whether something other than a placeholder follows the prompt.
    fn has_text(&self, row: usize, prompt: usize) -> bool {
        let styled =
            self.frame.rows[row].iter().flat_map(|run| run.text.chars().map(|c| (c, run.style)));
        let shown: Vec<_> =
            styled.skip(prompt + 1).filter(|&(c, _)| !c.is_whitespace() && !is_line(c)).collect();
        // The first letter of a dim placeholder may be under the agent's own cursor.
        let is_dim = shown.last().is_none_or(|(_, style)| style.dim)
            && shown.iter().all(|(_, style)| style.dim || style.inverse);
        !is_dim && !self.profile.placeholder.is_some_and(|text| self.rows[row].contains(text))
    }

    fn is_side_conversation(&self, row: usize) -> bool {
        self.profile.side_placeholder.is_some_and(|text| self.rows[row].contains(text))
    }

    fn caret(&self) -> (usize, usize) {
        (self.frame.caret.0.into(), self.frame.caret.1.into())
    }
}

/// Whether the row is a horizontal rule. A rule may contain a label, such as the session's name. A
/// rule typed in a draft does not match, because it is indented.
fn is_rule(row: &str) -> bool {
    row.chars().take(2).filter(|&c| is_line(c)).count() == 2
}

fn is_line(c: char) -> bool {
    ('─'..='▟').contains(&c)
}

#[cfg(test)]
mod tests {
    use specsmith_terminal::{Cursor, CursorShape, Size, Style};

    use super::super::profile::{CLAUDE_CODE, CODEX, GEMINI, OPENCODE};
    use super::Composer::*;
    use super::*;

    /// `▏` is a cursor that shows, and `¦` a hidden one. What follows `~` is dim, and `░` is a
    /// cursor that the agent draws.
    fn frame(screen: &str) -> Frame {
        let (mut caret, mut rows) = ((0, 0), Vec::new());
        for line in screen.split('\n') {
            let (mut runs, mut dim) = (Vec::new(), false);
            for c in line.chars() {
                let style = Style { dim, inverse: c == '░', ..Style::default() };
                let text = if style.inverse { ' ' } else { c }.to_string();
                match c {
                    '▏' | '¦' => caret = (rows.len() as u16, runs.len() as u16),
                    '~' => dim = true,
                    _ => runs.push(Run { text, cells: 1, wide: false, style }),
                }
            }
            rows.push(runs);
        }
        let cursor = Cursor { row: caret.0, col: caret.1, shape: CursorShape::Block };
        Frame {
            size: Size::default(),
            rows,
            cursor: screen.contains('▏').then_some(cursor),
            modes: Default::default(),
            scroll_back: 0,
            title: None,
            caret,
            wraps: Vec::new(),
        }
    }

    #[track_caller]
    fn check(profile: Profile, screens: &[(Composer, &str)]) {
        for (expected, screen) in screens {
            assert_eq!(Composer::read(&frame(screen), &profile), *expected, "{screen}");
        }
    }

    #[test]
    fn claude_code() {
        check(
            CLAUDE_CODE,
            &[
                (Empty, "❯ earlier\n────\n❯\u{a0}¦░\n────\n  ? for shortcuts"),
                (Empty, "──── name ─\n❯ ¦~Press up to edit queued messages\n────"),
                (Empty, "╭────╮\n│ > ░  │\n╰────╯\n  ? for shortcuts\n¦"),
                (Unsure, "────\n❯ ¦draft\n────"),
                (Filled, "────\n❯ one\n  ────\n  two¦\n────"),
                (Filled, "────\n! ¦\n────\n  ! for shell mode"),
                (Hidden, "────\n❯ \n────\n  search prompts: ¦"),
                (Hidden, "────\n❯ \n────\n¦  1 shell · enter to view tasks"),
                (
                    Hidden,
                    "────\n  Select model\n  ¦❯ 1. Default\n  enter to save · esc\n  to cancel",
                ),
                (Hidden, "────\n ¦❯ 1. Yes\n────"),
                (Hidden, "❯ /theme\n────\n  Showing detailed transcript\n¦"),
            ],
        );
    }

    #[test]
    fn codex() {
        check(
            CODEX,
            &[
                (Empty, "› earlier\n• Noted.\n\n› ▏~Ask Codex to do anything\n\n  model"),
                (Filled, "› one\n\n  two▏\n\n  model"),
                (Hidden, "› ~Ask Codex to do anything\n\n  model\n  reverse-i-search: ▏"),
                (Hidden, "  Permissions\n› 1. Ask for approval¦\n  enter select · esc back"),
                (Hidden, "  Rename thread\n\n› ▏~Type a name\n\n  enter submit · esc\n  back"),
                (Hidden, "› ▏~Ask a follow-up question\n\n  model · Agent"),
                (Hidden, "› earlier\n• Noted.\n Type to search▏"),
            ],
        );
    }

    #[test]
    fn gemini_and_opencode() {
        check(
            GEMINI,
            &[
                (Empty, "▄▄▄▄\n > earlier\n▀▀▀▀\n▄▄▄▄\n * ¦░ Type your message\n▀▀▀▀"),
                (Filled, "▄▄▄▄\n > hello¦░\n▀▀▀▀"),
                (Hidden, "▄▄▄▄\n > /model\n▀▀▀▀\n╭────╮\n│ > To use a model │\n╰────╯\n¦"),
                (Hidden, "▄▄▄▄\n (r:)  ¦░\n▀▀▀▀"),
            ],
        );
        check(
            OPENCODE,
            &[
                (Empty, "  ┃\n  ┃  ▏Ask anything…\n  ┃\n  ┃  Build\n  ╹▀▀▀"),
                (Filled, "  ┃\n  ┃  one\n  ┃  ▏\n  ┃  Build\n  ╹▀▀▀"),
                (Hidden, "     Commands\n     ▏Search\n  ┃"),
            ],
        );
    }

    #[test]
    fn a_draft_taller_than_the_screen_is_known_by_its_end() {
        let text = "The start is out of view, and this is the end of a long message.";
        let screen = frame("  view, and this is the\n  end of a long message.¦\n────\n  footer");
        assert!(ends_at_cursor(&screen, text));
        assert!(!ends_at_cursor(&screen, "Another message."));
    }
}
