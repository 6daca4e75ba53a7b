//! The views for agents: the screen and the numbered lines, as plain text.

use std::ops::{ControlFlow, RangeInclusive};

use unicode_width::UnicodeWidthChar;

use crate::history::Sealed;
use crate::screen::Screen;
use crate::{Color, Frame, Position, Run, Style, row};

/// A logical line: rows that wrap are joined, and trailing blanks are dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: u64,
    pub text: String,
}

/// The lines from some number on, as they stood at one moment.
pub struct Excerpt {
    from: u64,
    chunks: Vec<Sealed>,
    first_live: u64,
    live: Vec<String>,
}

pub fn excerpt(screen: &Screen, from: u64) -> Excerpt {
    let (first_live, live) = screen.live_lines_from(from);
    Excerpt { from, chunks: screen.history.chunks_from(from), first_live, live }
}

impl Excerpt {
    pub fn scan(&self, mut visit: impl FnMut(u64, &str) -> ControlFlow<()>) {
        let mut visit = |(number, text): (u64, &str)| {
            if number < self.from { ControlFlow::Continue(()) } else { visit(number, text) }
        };
        let stored = self.chunks.iter().map(Sealed::open).try_for_each(|chunk| {
            let lines = chunk.text.split_terminator('\n').map(|line| line.trim_end_matches(' '));
            (chunk.first_line..).zip(lines).try_for_each(&mut visit)
        });
        if stored.is_continue() {
            let _ =
                (self.first_live..).zip(self.live.iter().map(String::as_str)).try_for_each(visit);
        }
    }

    pub fn scan_between(
        &self,
        start: Position,
        end: Option<Position>,
        mut visit: impl FnMut(u64, &str) -> ControlFlow<()>,
    ) {
        let last_live = self.first_live + self.live.len() as u64 - 1;
        let last = end.map_or(last_live, |end| end.line.min(last_live));
        let offset = |text: &str, column| text.char_indices().nth(column).map(|(at, _)| at);
        self.scan(|number, mut text| {
            if let Some(end) = end.filter(|end| end.line == number) {
                text = text[..offset(text, end.column).unwrap_or(text.len())].trim_end_matches(' ');
            }
            if number == start.line {
                text = &text[offset(text, start.column).unwrap_or(text.len())..];
            }
            if number > last || (number == last && text.is_empty()) {
                return ControlFlow::Break(());
            }
            visit(number, text)
        });
    }
}

pub fn line_range(screen: &Screen) -> RangeInclusive<u64> {
    screen.history.first_line()..=screen.history.next_line() + screen.live_lines().len() as u64 - 1
}

pub fn last_lines(screen: &Screen, count: usize, bytes: usize) -> (Vec<Line>, usize) {
    let (history, live) = (&screen.history, screen.live_lines());
    let mut number = history.next_line() + live.len() as u64;
    let (mut lines, mut taken, mut copied, mut passed) = (Vec::new(), 0, 0, 0);
    let mut take = |text: &str| {
        number -= 1;
        if taken == count {
            return ControlFlow::Break(());
        } else if taken == 0 && text.is_empty() {
            return ControlFlow::Continue(());
        } else if copied > bytes.saturating_add(1) {
            passed += text.len() + 1;
        } else {
            copied += text.len() + 1;
            lines.push(Line { number, text: text.to_owned() });
        }
        taken += 1;
        ControlFlow::Continue(())
    };
    if live.iter().rev().map(String::as_str).try_for_each(&mut take).is_continue() {
        // The open line is the start of the first live one.
        let mut open_lines = usize::from(!history.open_line().is_empty());
        let _ = history.newest_chunks().try_for_each(|chunk| {
            let mut stored = chunk.newest_first().skip(std::mem::take(&mut open_lines));
            stored.try_for_each(|(_, text)| take(text.trim_end_matches(' ')))
        });
    }
    lines.reverse();
    (lines, passed)
}

pub fn screen(screen: &Screen) -> String {
    join_rows(screen.rows(), |text, cells| row::push_shown(text, row::used(cells)))
}

pub fn styled(frame: &Frame) -> String {
    join_rows(frame.rows.iter().zip(0..), |text, (runs, index)| {
        let cursor = frame.cursor.filter(|cursor| cursor.row == index);
        push_styled_row(text, runs, cursor.map(|cursor| cursor.col.into()));
    })
}

fn join_rows<R>(rows: impl Iterator<Item = R>, push_row: impl Fn(&mut String, R)) -> String {
    let mut text = String::new();
    for row in rows {
        push_row(&mut text, row);
        row::trim_end(&mut text);
        text.push('\n');
    }
    text.truncate(text.trim_end_matches('\n').len());
    text
}

fn push_styled_row(text: &mut String, runs: &[Run], mut cursor: Option<usize>) {
    let mut column = 0;
    for span in runs.chunk_by(|a, b| tag(a.style) == tag(b.style)) {
        if cursor.take_if(|at| *at <= column).is_some() {
            text.push_str("<cursor/>");
        }
        let tag = tag(span[0].style);
        text.extend(tag.iter().flat_map(|tag| ["<", tag, ">"]));
        for c in span.iter().flat_map(|run| run.text.chars()) {
            let width = c.width().unwrap_or(0);
            if cursor.take_if(|at| *at < column + width).is_some() {
                text.push_str("<cursor/>");
            }
            text.push(c);
            column += width;
        }
        text.extend(tag.iter().flat_map(|tag| ["</", tag, ">"]));
    }
    if let Some(at) = cursor {
        text.push_str(&" ".repeat(at.saturating_sub(column)));
        text.push_str("<cursor/>");
    }
}

/// Programs draw suggestions in grey about as often as with the dim attribute.
fn tag(style: Style) -> Option<&'static str> {
    let grey = match style.fg {
        Some(Color::Indexed(index)) => matches!(index, 8 | 236..=246),
        Some(Color::Rgb(r, g, b)) => r == g && g == b && (48..=160).contains(&r),
        None => false,
    };
    if style.inverse {
        Some("highlight")
    } else if style.dim || grey {
        Some("dim")
    } else {
        style.bg.map(|_| "highlight")
    }
}
