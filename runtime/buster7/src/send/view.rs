//! Finds an exchange's output in the terminal, without the echo of its input.

use std::ops::ControlFlow;

use specsmith_terminal::{Position, ShellPhase, State, Terminal};

use super::echo::Remainders;
use super::exchange::Exchange;
use super::seen::Seen;
use crate::probe;

/// An exchange's output as one call sees it.
pub struct View<'a> {
    pub terminal: &'a Terminal,
    pub exchange: &'a Exchange,
    /// What this call leaves out.
    pub seen: Seen,
    from_line: Option<u64>,
}

impl<'a> View<'a> {
    pub fn new(terminal: &'a Terminal, exchange: &'a Exchange, from_line: Option<u64>) -> Self {
        let seen = if from_line.is_some() { Seen::default() } else { exchange.seen(false) };
        Self { terminal, exchange, seen, from_line }
    }

    /// The first line of an exchange's output that no reply has shown.
    pub fn first_unseen_line(terminal: &Terminal, exchange: &Exchange) -> Option<u64> {
        let view = View { terminal, exchange, seen: exchange.seen(true), from_line: None };
        let mut found = None;
        view.scan(&terminal.state(), 0, false, |number, text| {
            found = Some(number).filter(|_| !view.seen.has(number, text));
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        found
    }

    /// The output is a full-screen program's screen, and not lines.
    pub fn is_screen(&self, state: &State) -> bool {
        state.full_screen && self.exchange.ending().is_none()
    }

    /// Where the lines of output begin, or `None` while there can be none.
    pub fn start(&self, state: &State) -> Option<Position> {
        let exchange = self.exchange;
        let own = match (exchange.ending(), &state.command) {
            _ if exchange.runs_nothing => return None,
            (Some(ending), _) => Some(ending.start),
            _ if exchange.command.is_none() => None,
            (None, _) if state.shell == ShellPhase::Taken => return None,
            (None, running) => running.as_ref().map(|command| command.start),
        };
        let from = |line| Position { line, column: 0 };
        let start = match self.from_line {
            Some(line) => own.unwrap_or_default().max(from(line)),
            None => exchange.start.or(own)?,
        };
        Some(start.max(from(self.seen.first_line)))
    }

    /// Shows `visit` each line of output from line `from` on, without the echo of the input or the
    /// prompt before it. With `unfinished`, an echo that is still arriving is left out too.
    pub fn scan(
        &self,
        state: &State,
        from: u64,
        unfinished: bool,
        mut visit: impl FnMut(u64, &str) -> ControlFlow<()>,
    ) {
        let Some(start) = self.start(state) else { return };
        let (terminal, end) = (self.terminal, self.exchange.ending().map(|ending| ending.end));
        let origin = self.exchange.origin.as_ref().map(|(at, prompt)| {
            // A program may erase its prompt, and print its answer in that place.
            let is_erased = probe::text_before(terminal, *at) != *prompt;
            Position { column: if is_erased { 0 } else { at.column }, ..*at }
        });
        let echo = origin.map_or_else(Remainders::new, |origin| {
            self.exchange.echo.find(terminal, origin, end, unfinished && end.is_none())
        });
        let start = start.max(Position { line: from, column: 0 });
        terminal.scan_between(start, end, |number, mut text| {
            if let Some(origin) = origin.filter(|origin| origin.line == number) {
                text = text.char_indices().nth(origin.column).map_or("", |(at, _)| &text[at..]);
                if text.is_empty() && number == end.unwrap_or(state.cursor).line {
                    return ControlFlow::Break(());
                }
            }
            match echo.get(&number) {
                None => visit(number, text),
                Some(Some(rest)) => visit(number, rest),
                Some(None) => ControlFlow::Continue(()),
            }
        });
    }

    /// Whether this line is a REPL's prompt, shown again after its answer.
    pub fn is_prompt_again(&self, state: &State, number: u64, text: &str) -> bool {
        let is_same = |(_, prompt): &(_, String)| prompt.trim_end() == text;
        self.exchange.ending().is_none()
            && number == state.cursor.line
            && self.exchange.origin.as_ref().is_some_and(is_same)
    }
}
