//! Adds plain lines to the history without drawing them.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Cell;

use super::Screen;
use crate::row;

impl Screen {
    /// Whether ASCII would be drawn unstyled, wrap at the edge, and scroll off into the history.
    pub fn scrolls_plainly(&mut self) -> bool {
        let (mode, cursor) = (*self.term.mode(), self.term.grid().cursor.clone());
        let is_usual = mode.contains(TermMode::LINE_WRAP)
            && !mode.intersects(TermMode::ALT_SCREEN | TermMode::INSERT)
            && cursor.template == Cell::default()
            && cursor.charsets == Default::default();
        let is_plain = is_usual && self.find_scroll_region() == (0, self.term.screen_lines() - 1);
        self.term.grid_mut().cursor = cursor;
        is_plain
    }

    /// Whether the cursor starts a line of its own in an empty bottom row.
    pub fn is_on_new_row(&self) -> bool {
        let mut rows = self.rows().rev();
        self.term.grid().cursor.point == Point::new(self.term.bottommost_line(), Column(0))
            && rows.next().is_some_and(|cells| row::used(cells).is_empty())
            && rows.next().is_some_and(|cells| !row::wraps(cells))
    }

    /// Moves the screen and then `text` to the history, and puts the cursor in the top row. Call it
    /// on a new row, with lines of ASCII that each end in CR LF.
    pub fn scroll_past(&mut self, text: &str) {
        let (cols, grid) = (self.term.columns(), self.term.grid_mut());
        for line in (0..grid.bottommost_line().0).map(Line) {
            self.history.push_row(&grid[line][..]);
        }
        grid.reset_region(..);
        grid.cursor.point = Point::default();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            let line = &text[start..end - 1];
            // A drawn line loses the blanks at the end of its last row only.
            let full_rows = line.len().saturating_sub(1) / cols * cols;
            self.history.push_line(&line[..line.trim_ascii_end().len().max(full_rows)]);
            start = end + 1;
        }
    }
}
