//! Keeps a printed tab in the grid, so that the line reads back as it was written.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::Handler;

use super::Screen;
use crate::row;

impl Screen {
    pub fn write_tab(&mut self) {
        // A full-screen program uses tabs only to move the cursor.
        if self.is_alternate() || !self.term.mode().contains(TermMode::LINE_WRAP) {
            return self.term.put_tab(1);
        }
        if self.term.grid().cursor.input_needs_wrap {
            // At the right edge, a tab only wraps the line.
            self.term.put_tab(1);
            self.drain();
        }
        let from = self.term.grid().cursor.point;
        self.term.put_tab(1);
        let grid = self.term.grid_mut();
        let to = grid.cursor.point.column;
        // With no stop left, a terminal goes to the last column. A tab that is printed there would
        // take no room at all, so this one fills the row instead.
        let fills_row = to == from.column || to == grid.last_column() && !to.0.is_multiple_of(8);
        let passed = &mut grid[from.line][from.column..to + usize::from(fills_row)];
        if passed.iter().all(|cell| cell.c <= ' ' && !row::is_spacer(cell)) {
            passed.iter_mut().for_each(|cell| cell.c = row::TAB_PADDING);
            passed[passed.len() - 1].c = row::TAB;
            grid.cursor.input_needs_wrap = fills_row;
        }
    }
}
