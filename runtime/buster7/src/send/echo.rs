//! Separates the echo of the input from a program's output, when there are no shell marks to do so.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use specsmith_terminal::{Position, Terminal, TtyMode};

use super::keystrokes::Keystrokes;

/// How many lines of output may come between two lines of the echo.
const MAX_GAP: usize = 1000;

/// The input as it is expected to come back.
#[derive(Default, Serialize, Deserialize)]
pub struct Echo {
    lines: Vec<String>,
    /// The kernel does the echo, wherever the cursor is at the time. Otherwise a line editor does
    /// it, at its prompt.
    by_kernel: bool,
    has_keys: bool,
}

/// For each line that holds part of the echo, the text that remains without it, or `None` if
/// nothing does.
pub type Remainders = BTreeMap<u64, Option<String>>;

impl Echo {
    pub fn new(keystrokes: &Keystrokes, mode: Option<TtyMode>) -> Self {
        let is_unseen = mode.is_some_and(TtyMode::asks_for_password);
        let text = if is_unseen { "" } else { &keystrokes.text };
        Self {
            lines: text.split(['\n', '\r']).map(str::to_owned).collect(),
            by_kernel: mode.is_some_and(|mode| mode.echo),
            has_keys: keystrokes.has_keys(),
        }
    }

    /// Finds the echo in the text from `start`. With `unfinished`, also one that is still arriving.
    pub fn find(
        &self,
        terminal: &Terminal,
        start: Position,
        end: Option<Position>,
        unfinished: bool,
    ) -> Remainders {
        let mut remainders = Remainders::new();
        let mut expected = self.lines.iter().map(|line| line.trim()).peekable();
        let mut last = None;
        let mut gap = 0;
        terminal.scan_between(start, end, |number, text| {
            let is_first = number == start.line;
            let Some(&wanted) = expected.peek() else {
                return ControlFlow::Break(());
            };
            last = None;
            // A line editor may draw a second prompt at the right edge.
            let has_right_prompt = is_first
                && !self.by_kernel
                && !wanted.is_empty()
                && text.strip_prefix(wanted).is_some_and(|rest| rest.starts_with("  "));
            if let Some(lead) = self.before_echo(text, wanted).or(has_right_prompt.then_some("")) {
                // With a line editor, the text before the echo is its prompt. With the kernel's
                // echo, it is output that came first.
                let is_output = self.by_kernel && !lead.trim().is_empty();
                remainders.insert(number, is_output.then(|| lead.to_owned()));
                expected.next();
                gap = 0;
                return ControlFlow::Continue(());
            }
            if wanted.is_empty() {
                expected.next();
                return ControlFlow::Continue(());
            }
            last = Some((number, without_start_of(text, wanted).to_owned()));
            gap += 1;
            let is_unechoed = !self.by_kernel && remainders.is_empty() && !is_first;
            if is_unechoed || gap > MAX_GAP {
                last = None;
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        if let Some((number, rest)) = last.filter(|_| unfinished) {
            remainders.insert(number, Some(rest));
        }
        remainders
    }

    /// Leaves out the input wherever a screen shows it.
    pub fn erase(&self, screen: &str) -> String {
        let lines = self.lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
        lines.fold(screen.to_owned(), |screen, line| screen.replace(line, ""))
    }

    /// What precedes `wanted`, if `text` ends with it. A tab comes back as any blank.
    fn before_echo<'a>(&self, text: &'a str, wanted: &str) -> Option<&'a str> {
        let mut rest = text.trim_end();
        if self.has_keys {
            rest =
                ["^C", "^Z", "^\\"].iter().find_map(|key| rest.strip_suffix(key)).unwrap_or(rest);
        }
        if wanted.is_empty() {
            // An empty line comes back as nothing, or as a bare prompt such as "...".
            let is_bare = self.lines.len() > 1 && !rest.contains(char::is_alphanumeric);
            let is_echo = rest.len() < text.trim_end().len() || rest.is_empty() || is_bare;
            return is_echo.then_some(rest);
        }
        wanted
            .split_whitespace()
            .rev()
            .try_fold(rest, |rest, word| rest.trim_end().strip_suffix(word))
    }
}

/// `text` without the longest start of `wanted` that it ends with.
fn without_start_of<'a>(text: &'a str, wanted: &str) -> &'a str {
    let earliest = text.len().saturating_sub(wanted.len());
    let mut starts = text.char_indices().map(|(index, _)| index).filter(|index| *index >= earliest);
    starts.find(|index| wanted.starts_with(&text[*index..])).map_or(text, |index| &text[..index])
}
