//! The `output` of a reply: all of it, or its head and tail with the cut stated.

use std::collections::VecDeque;
use std::ops::{ControlFlow, RangeInclusive};

use specsmith_terminal::State;

use super::seen::Seen;
use super::view::View;
use crate::budget::{self, Budget};
use crate::{probe, read};

const SCROLLED_OUT: &str = "[This coding agent keeps its own scrollback, so the start of its \
                            answer may be above this screen. Its own keys, such as PageUp, show it.]";

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub lines: Option<RangeInclusive<u64>>,
    pub omitted: u64,
    /// What the caller will have seen after this reply.
    pub seen: Seen,
}

impl Output {
    pub fn read(view: &View, state: &State, max_bytes: Option<u64>) -> Self {
        let budget = Budget::default().at_most(max_bytes);
        if view.is_screen(state) {
            return Self::screen(view, budget);
        }
        let Some(start) = view.start(state) else { return Self::default() };
        let mut excerpt = Excerpt { room: budget.left(), ..Excerpt::default() };
        let (mut seen, mut is_new) = (Seen::up_to(state.top_line), false);
        // A line costs at least two bytes, so none before this one can be in the tail.
        let end = view.exchange.ending().map_or(u64::MAX, |ending| ending.end.line);
        let tail_start = end.min(state.top_line).saturating_sub(excerpt.room as u64 / 2 + 1);
        // The echo of typed input is left out of the count, so that has to be read.
        let may_skip = view.exchange.origin.is_none();
        let mut from = Some(0);
        while let Some(line) = from.take() {
            view.scan(state, line, false, |number, text| {
                if may_skip && excerpt.omitted > 0 && number < tail_start {
                    excerpt.omitted += tail_start - number;
                    from = Some(tail_start);
                    return ControlFlow::Break(());
                }
                seen.add(number, text);
                is_new = is_new || !view.seen.has(number, text);
                if is_new && !view.is_prompt_again(state, number, text) {
                    excerpt.push(number, text);
                }
                ControlFlow::Continue(())
            });
        }
        let mut output = Self { seen, ..excerpt.finish() };
        let oldest = view.terminal.oldest_line();
        if start.line < oldest {
            let lost = oldest - start.line;
            let note = format!("[{lost} earlier lines have left the scrollback]\n");
            output.text.insert_str(0, &note);
            output.lines = output.lines.map(|lines| start.line..=*lines.end());
            output.omitted += lost;
        }
        output
    }

    fn screen(view: &View, budget: Budget) -> Self {
        let mut seen = view.seen.clone();
        seen.screen = view.terminal.screen_text();
        let mut text = read::fit_screen(seen.screen.clone(), budget);
        if view.exchange.typed_into.is_some() && probe::has_coding_agent(view.terminal) {
            text = format!("{SCROLLED_OUT}\n{text}");
        }
        Self { text, seen, ..Self::default() }
    }
}

/// Collects lines within the size limit of one reply, dropping those in the middle.
#[derive(Default)]
struct Excerpt {
    room: usize,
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
        // The end of a long output tends to say more than its start, so it gets the most room.
        let (room, head_room) = (self.room, self.room / 3);
        let head_cost = if self.tail.is_empty() { self.cost } else { head_room };
        let fits = budget::line_cost(text) <= room - head_cost;
        let text = if fits { text.to_owned() } else { shortened(number, text, room) };
        let line = Kept { number, cost: budget::line_cost(&text), text };
        self.cost += line.cost;
        if self.tail.is_empty() && self.cost <= head_room {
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
        Output { text: shown.collect::<Vec<_>>().join("\n"), lines, omitted, ..Output::default() }
    }
}

/// Both ends of a line that cannot fit in `room`.
fn shortened(number: u64, line: &str, room: usize) -> String {
    let (start, end) = (budget::head(line, room / 4), budget::tail(line, room / 4));
    let offset = start.chars().count();
    let omitted = line.chars().count() - offset - end.chars().count();
    format!(
        "{start}[{omitted} characters omitted; read_screen with from_line={number} \
         offset={offset} has them]{end}"
    )
}
