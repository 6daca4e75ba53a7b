//! The `output` of a reply: all of it, or its head and tail with the cut stated.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use specsmith_terminal::{State, Terminal};

use super::echo::{self, Remainders};
use super::exchange::{Exchange, Place};
use crate::budget::{self, Budget};
use crate::read;

/// The end of a long output tends to say more than its start, so it gets the rest.
const HEAD_BYTES: usize = 10_000;
/// What is kept at each end of a line that cannot fit.
const LINE_END_BYTES: usize = 8_000;

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub lines: Option<RangeInclusive<u64>>,
    pub omitted: u64,
}

impl Output {
    pub fn read(terminal: &Terminal, exchange: &Exchange, state: &State) -> Self {
        let place = exchange.place(state);
        let (start, end, remainders) = match place {
            Place::Nowhere => return Self::default(),
            Place::Screen => {
                let text = read::fit_screen(terminal.screen_text(), Budget::default());
                return Self { text, ..Self::default() };
            }
            Place::Marked { start, end } => (start, end, Remainders::new()),
            Place::Echoed { start, end } => {
                (start, end, exchange.echo.find(terminal, start, end, false))
            }
        };
        let may_end_in_prompt = matches!(place, Place::Echoed { end: None, .. });
        let mut excerpt = Excerpt::default();
        echo::scan_without(&remainders, terminal, start, end, |number, text| {
            let is_prompt =
                may_end_in_prompt && number == state.cursor.line && text == exchange.prompt;
            if !is_prompt {
                excerpt.push(number, text);
            }
        });
        let mut output = excerpt.finish();
        if let Some(lines) =
            output.lines.clone().filter(|_| start.line < *terminal.line_range().start())
        {
            let lost = lines.start() - start.line;
            output
                .text
                .insert_str(0, &format!("[{lost} earlier lines have left the scrollback]\n"));
            output.lines = Some(start.line..=*lines.end());
            output.omitted += lost;
        }
        output
    }
}

/// Collects lines in the room of one reply, dropping those in the middle.
#[derive(Default)]
struct Excerpt {
    head: Vec<Kept>,
    tail: VecDeque<Kept>,
    cost: usize,
    first_omitted: Option<u64>,
    omitted: u64,
}

struct Kept {
    number: u64,
    text: String,
    cost: usize,
}

impl Excerpt {
    fn push(&mut self, number: u64, text: &str) {
        let room = Budget::default().left();
        let head_cost = if self.tail.is_empty() { self.cost } else { HEAD_BYTES };
        let fits = budget::line_cost(text) <= room - head_cost;
        let text = if fits { text.to_owned() } else { shortened(number, text) };
        let line = Kept { number, cost: budget::line_cost(&text), text };
        self.cost += line.cost;
        if self.tail.is_empty() && self.cost <= HEAD_BYTES {
            return self.head.push(line);
        }
        self.tail.push_back(line);
        while self.cost > room
            && let Some(dropped) = self.tail.pop_front()
        {
            self.cost -= dropped.cost;
            self.first_omitted.get_or_insert(dropped.number);
            self.omitted += 1;
        }
    }

    fn finish(self) -> Output {
        let numbers = || self.head.iter().chain(&self.tail).map(|line| line.number);
        let first = numbers().take(1).chain(self.first_omitted).min();
        let lines = first.zip(numbers().next_back()).map(|(first, last)| first..=last);
        let omitted = self.omitted;
        let note = self.first_omitted.map(|line| {
            format!("[{omitted} lines omitted; read_screen with from_line={line} has them]")
        });
        let text = |line: Kept| line.text;
        let shown =
            self.head.into_iter().map(text).chain(note).chain(self.tail.into_iter().map(text));
        Output { text: shown.collect::<Vec<_>>().join("\n"), lines, omitted }
    }
}

fn shortened(number: u64, line: &str) -> String {
    let (start, end) = (budget::head(line, LINE_END_BYTES), budget::tail(line, LINE_END_BYTES));
    let offset = start.chars().count();
    let omitted = line.chars().count() - offset - end.chars().count();
    format!(
        "{start}[{omitted} characters omitted; read_screen with from_line={number} \
         offset={offset} has them]{end}"
    )
}
