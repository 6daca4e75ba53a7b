//! Keeps a very large screen from taking memory out of all proportion to its text.

use alacritty_terminal::index::Line;

use super::Emulator;
use crate::Size;

/// A cell with combining marks costs five times a plain one. No real window has this many cells.
const MAX_MARKED_CELLS: usize = 64 << 10;
/// Counting reads the whole screen, so it is done once in this much output.
const COUNT_INTERVAL: u64 = 64 << 10;

impl Emulator {
    /// Takes the marks off the topmost cells, if too many have some.
    pub(super) fn bound_combining_marks(&mut self) {
        let Size { cols, rows } = self.screen.size();
        if usize::from(cols) * usize::from(rows) <= MAX_MARKED_CELLS
            || self.output_bytes - self.marks_counted_at < COUNT_INTERVAL
            || self.sync_deadline().is_some()
        {
            return;
        }
        self.marks_counted_at = self.output_bytes;
        let (grid, mut marked) = (self.screen.term.grid_mut(), 0);
        for line in (0..i32::from(rows)).rev().map(Line) {
            marked += grid[line][..].iter().filter(|cell| cell.extra.is_some()).count();
            if marked > MAX_MARKED_CELLS {
                grid[line][..].iter_mut().for_each(|cell| cell.extra = None);
            }
        }
    }
}
