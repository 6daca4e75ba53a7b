//! A search through the focused agent's scrollback.

use std::ops::ControlFlow;

use specsmith_terminal::Terminal;

use super::prompt::Prompt;

#[derive(Default)]
pub struct Search {
    pub prompt: Prompt,
    /// Each line that matches and where in it, oldest first.
    matches: Vec<(u64, usize)>,
    /// The index of the current match, counted back from the newest.
    back: usize,
}

impl Search {
    /// Finds the prompt's text in any letter case, and goes to the newest match.
    pub fn run(&mut self, terminal: &Terminal) {
        let wanted = self.prompt.text().to_lowercase();
        (self.matches, self.back) = (Vec::new(), 0);
        if !wanted.is_empty() {
            terminal.scan_lines(1, |number, line| {
                self.matches.extend(line.to_lowercase().find(&wanted).map(|at| (number, at)));
                ControlFlow::Continue(())
            });
        }
    }

    /// Moves to the next older or newer match, wrapping around at the ends.
    pub fn step(&mut self, is_older: bool) {
        let count = self.matches.len().max(1);
        self.back = (self.back + if is_older { 1 } else { count - 1 }) % count;
    }

    pub fn current(&self) -> Option<(u64, usize)> {
        self.matches.iter().rev().nth(self.back).copied()
    }

    pub fn summary(&self) -> String {
        match self.matches.len() {
            0 if self.prompt.text().is_empty() => String::new(),
            0 => "no match".into(),
            count => format!("{}/{count}", count - self.back),
        }
    }
}
