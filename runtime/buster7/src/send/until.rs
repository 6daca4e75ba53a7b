//! Looks for `until` in output as it grows.

use regex::Regex;
use specsmith_terminal::{Position, State, Terminal};

use super::echo::{self, Remainders};
use super::exchange::{Exchange, Place};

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

    pub fn is_met(&mut self, terminal: &Terminal, exchange: &Exchange, state: &State) -> bool {
        let (start, end, remainders) = match exchange.place(state) {
            Place::Nowhere => return false,
            Place::Screen => return self.pattern.is_match(&new_rows(terminal, exchange)),
            Place::Marked { start, end } => (start, end, Remainders::new()),
            Place::Echoed { start, end } => {
                let is_live = end.is_none() && state.exit.is_none();
                (start, end, exchange.echo.find(terminal, start, end, is_live))
            }
        };
        let from = start.max(Position { line: self.resume_at, column: 0 });

        let mut text = String::new();
        let mut last = None;
        echo::scan_without(&remainders, terminal, from, end, |number, line| {
            text.push_str(line);
            text.push('\n');
            last = Some((number, line.chars().count()));
        });
        // The command may have ended since `state`, and then the text holds the next prompt.
        if end.is_none() && exchange.finish(&terminal.state()).is_some() {
            return false;
        }
        self.resume_at =
            state.cursor.line.saturating_sub(u64::from(terminal.size().rows) + OVERLAP);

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

/// The rows that the screen has gained since the input, without its echo.
fn new_rows(terminal: &Terminal, exchange: &Exchange) -> String {
    let mut old: Vec<_> = exchange.screen_before.lines().collect();
    let screen = terminal.screen_text();
    let is_new =
        |row: &&str| old.iter().position(|old| old == row).map(|at| old.swap_remove(at)).is_none();
    exchange.echo.erase(&screen.lines().filter(is_new).collect::<Vec<_>>().join("\n"))
}
