//! A frame as cells and as lines of text, to find where on the screen some text is.

use std::ops::Range;

use specsmith_terminal::{Frame, LinkId, Run};
use unicode_width::UnicodeWidthChar;

/// One character of a frame, with the marks that combine with it.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub row: u16,
    pub col: u16,
    pub width: u16,
    pub symbol: &'a str,
    pub link: Option<LinkId>,
}

/// Rows that wrap, joined.
pub struct Line<'a> {
    pub text: String,
    /// Each cell, with its byte offset in `text`.
    cells: Vec<(usize, Cell<'a>)>,
    /// It goes on below the frame.
    pub is_cut: bool,
}

impl<'a> Line<'a> {
    pub fn cells(&self, bytes: Range<usize>) -> impl Iterator<Item = Cell<'a>> {
        let index = |offset| self.cells.partition_point(|(at, _)| *at < offset);
        self.cells[index(bytes.start)..index(bytes.end)].iter().map(|(_, cell)| *cell)
    }
}

/// `fold` gives the text that stands for each cell.
pub fn lines(frame: &Frame, fold: impl Fn(&str) -> String) -> Vec<Line<'_>> {
    let mut lines = Vec::<Line>::new();
    for (runs, row) in frame.rows.iter().zip(0..) {
        let begun = lines.pop_if(|line| line.is_cut);
        let mut line =
            begun.unwrap_or(Line { text: String::new(), cells: Vec::new(), is_cut: false });
        for cell in cells(runs, row) {
            line.cells.push((line.text.len(), cell));
            line.text += &fold(cell.symbol);
        }
        line.is_cut = frame.wraps.get(usize::from(row)) == Some(&true);
        lines.push(line);
    }
    lines
}

pub fn cells(runs: &[Run], row: u16) -> impl Iterator<Item = Cell<'_>> {
    let all = runs.iter().flat_map(|run| symbols(&run.text).map(move |symbol| (run, symbol)));
    all.scan(0, move |next: &mut u16, (run, symbol)| {
        let (col, width) = (*next, 1 + u16::from(run.wide));
        *next = col.saturating_add(width);
        Some(Cell { row, col, width, symbol, link: run.style.link })
    })
}

/// Each character with the marks that combine with it: the emulator's cells.
pub fn symbols(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let next = text.char_indices().skip(1).find(|(_, c)| c.width() != Some(0));
        let symbol;
        (symbol, text) = text.split_at(next.map_or(text.len(), |(at, _)| at));
        Some(symbol).filter(|symbol| !symbol.is_empty())
    })
}
