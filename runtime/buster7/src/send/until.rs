//! Looks for `until` in output as it grows.

use std::ops::ControlFlow;

use regex::Regex;
use specsmith_terminal::State;

use super::view::View;

/// How many lines above the screen a match may begin.
const OVERLAP: u64 = 50;

pub struct Until {
    pattern: Regex,
    /// Earlier lines have been searched, and can no longer change.
    resume_at: u64,
}

impl Until {
    pub fn new(pattern: Regex) -> Self {
        Self { pattern, resume_at: 0 }
    }

    pub fn is_met(&mut self, view: &View, state: &State) -> bool {
        if view.is_screen(state) {
            return self.pattern.is_match(&new_rows(view));
        }
        let was_open = view.exchange.ending().is_none();
        let (mut text, mut last) = (String::new(), None);
        view.scan(state, self.resume_at, state.exit.is_none(), |number, line| {
            if !view.seen.has(number, line) {
                text.push_str(line);
                text.push('\n');
                last = Some((number, line.chars().count()));
            }
            ControlFlow::Continue(())
        });
        // The command may have ended meanwhile, and then the text holds the next prompt.
        if was_open && view.exchange.ending().is_some() {
            return false;
        }
        if view.exchange.origin.is_none() {
            text = view.exchange.echo.erase(&text);
        }
        self.resume_at = state.top_line.saturating_sub(OVERLAP);

        let Some((line, length)) = last else {
            return false;
        };
        self.pattern.is_match(&text) || {
            // Lines are kept without trailing blanks, which a prompt such as ">>> " ends in.
            let blanks = state.cursor.column.saturating_sub(length);
            text.pop();
            line == state.cursor.line && blanks > 0 && self.pattern.is_match(&(text + " "))
        }
    }
}

/// The rows that the screen has gained since the input or the last reply, without the echo.
fn new_rows(view: &View) -> String {
    let mut old: Vec<_> = view.seen.screen.lines().collect();
    let screen = view.terminal.screen_text();
    let is_new =
        |row: &&str| old.iter().position(|old| old == row).map(|at| old.swap_remove(at)).is_none();
    view.exchange.echo.erase(&screen.lines().filter(is_new).collect::<Vec<_>>().join("\n"))
}
