//! Text that the person selects within one pane, which may scroll meanwhile.

use std::collections::BTreeMap;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use specsmith_terminal::{Frame, Run};

use crate::cells::cells;
use crate::pane::Pane;

/// A row and a column. Rows count from the top of the frame in which the selection began.
type Point = (isize, u16);

pub struct Selection {
    start: Point,
    end: Point,
    /// The row at the top of the frame that is shown now.
    top: isize,
    /// Every row that has been shown, and whether it wraps.
    rows: BTreeMap<isize, (Vec<Run>, bool)>,
}

impl Selection {
    pub fn begin(frame: &Frame, row: u16, col: u16) -> Self {
        let start = (row as isize, col);
        let mut selection = Self { start, end: start, top: 0, rows: BTreeMap::new() };
        selection.scroll(frame, 0);
        selection
    }

    /// `frame` is `rows` further back than the last one.
    pub fn scroll(&mut self, frame: &Frame, rows: isize) {
        (self.top, self.end.0) = (self.top - rows, self.end.0 - rows);
        let shown = frame.rows.iter().cloned().zip(frame.wraps.iter().copied());
        self.rows.extend((self.top..).zip(shown));
    }

    pub fn extend(&mut self, row: u16, col: u16) {
        self.end = (self.top + row as isize, col);
    }

    /// Rows that wrap are joined, and blanks at the end of a line are dropped.
    pub fn text(&self) -> String {
        let (first, last) = self.bounds();
        let mut text = String::new();
        for (&row, (runs, wraps)) in self.rows.range(first.0..=last.0) {
            let is_selected = |col, width| (row, col + width) > first && (row, col) <= last;
            let selected = cells(runs, 0).filter(|cell| is_selected(cell.col, cell.width));
            text.extend(selected.map(|cell| cell.symbol));
            if !wraps {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text.trim_end_matches('\n').to_owned()
    }

    /// Call after the pane has been drawn in `area`.
    pub fn draw(&self, pane: Pane, area: Rect, buffer: &mut Buffer) {
        let (first, last) = self.bounds();
        for row in 0..pane.0.size.rows {
            for col in 0..pane.0.size.cols {
                if (first..=last).contains(&(self.top + row as isize, col))
                    && let Some(cell) = pane.cell(row, col, area, buffer)
                {
                    cell.modifier.toggle(Modifier::REVERSED);
                }
            }
        }
    }

    fn bounds(&self) -> (Point, Point) {
        (self.start.min(self.end), self.start.max(self.end))
    }
}
