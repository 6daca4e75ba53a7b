//! The emulator's grid, and the history that takes each row as it scrolls off.

mod checkpoint;
mod commands;
mod plain;
mod tabs;

use std::mem;

use alacritty_terminal::grid::{Dimensions, Grid};
use alacritty_terminal::index::Line;
use alacritty_terminal::term::cell::Cell;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::CharsetIndex;

pub use self::checkpoint::Saved;
use crate::events::Events;
use crate::history::History;
use crate::links::Links;
use crate::{Position, Size, row};

/// Room for the largest screen reflowed to the narrowest. Rows are allocated only when used.
const GRID_HISTORY: usize = 250_000;

pub struct Screen {
    pub term: Term<Events>,
    pub events: Events,
    pub history: History,
    pub links: Links,
    /// The line of the last shell mark. After the screen is cleared, new text starts at this line
    /// number or a later one.
    pub marked_line: u64,
    /// The first line of the running command's output, above which it may not write.
    pub fence: Option<u64>,
    /// The cursor has jumped since the last write, perhaps above the fence.
    pub has_jumped: bool,
    /// ASCII that is parsed and not yet in the grid.
    pub pending_ascii: Vec<u8>,
    /// Characters written since the parser was last called.
    pub chars_in_this_call: usize,
    /// The last character written, which `CSI b` repeats.
    pub last_char: Option<char>,
    /// A copy of the emulator's active character set, which it keeps private.
    pub charset: CharsetIndex,
    /// The titles that programs have saved, to bring back later.
    pub titles: Vec<Option<String>>,
    /// The main screen's lines and cursor, while the alternate screen hides them.
    covered: Option<(Vec<String>, Position)>,
}

impl Screen {
    pub fn new(size: Size, events: Events) -> Self {
        let config = Config { scrolling_history: GRID_HISTORY, ..Config::default() };
        let term = Term::new(config, &size, events.clone());
        let mut screen = Self {
            term,
            events,
            history: History::new(),
            links: Links::default(),
            marked_line: 1,
            fence: None,
            has_jumped: false,
            pending_ascii: Vec::new(),
            chars_in_this_call: 0,
            last_char: None,
            charset: CharsetIndex::G0,
            titles: Vec::new(),
            covered: None,
        };
        screen.free_alternate_grid();
        screen.compact();
        screen
    }

    /// Runs `parse`, and then flushes what it wrote to the grid.
    pub fn write(&mut self, parse: impl FnOnce(&mut Self)) {
        parse(self);
        self.flush();
        self.chars_in_this_call = 0;
    }

    pub fn size(&self) -> Size {
        Size { cols: self.term.columns() as u16, rows: self.term.screen_lines() as u16 }
    }

    pub fn is_alternate(&self) -> bool {
        self.term.mode().contains(TermMode::ALT_SCREEN)
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[Cell]> + ExactSizeIterator {
        (0..self.term.screen_lines() as i32).map(|line| &self.term.grid()[Line(line)][..])
    }

    /// How many rows there are down to the last that shows something.
    fn used_rows(&self) -> usize {
        self.rows().rposition(|cells| !row::used(cells).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn cursor(&self) -> Position {
        if let Some((_, cursor)) = self.covered {
            return cursor;
        }
        let grid = self.term.grid();
        let point = grid.cursor.point;
        let above = || self.rows().take(point.line.0 as usize);
        let ended = above().filter(|cells| !row::wraps(cells)).count();
        let mut before = String::new();
        for cells in above().rev().take_while(|cells| row::wraps(cells)) {
            row::push_text(&mut before, cells);
        }
        let column = point.column.0 + usize::from(grid.cursor.input_needs_wrap);
        row::push_text(&mut before, &grid[point.line][..][..column.min(grid.columns())]);
        let scrolled_off = if ended == 0 { self.history.open_line().chars().count() } else { 0 };
        Position {
            line: self.history.next_line() + ended as u64,
            column: scrolled_off + before.chars().count(),
        }
    }

    /// The lines from `history.next_line()` to the last that holds text or the cursor.
    pub fn live_lines(&self) -> Vec<String> {
        self.live_lines_from(0).1
    }

    /// Like `live_lines`, with the number of the first. It may leave out those before `line`.
    pub fn live_lines_from(&self, line: u64) -> (u64, Vec<String>) {
        let top = self.history.next_line();
        let first = if self.is_alternate() { top } else { line.clamp(top, self.cursor().line) };
        let (mut lines, mut open) = match &self.covered {
            Some((covered, _)) => (covered.clone(), String::new()),
            None if first > top => (Vec::new(), String::new()),
            None => (Vec::new(), self.history.open_line().to_owned()),
        };
        let count = self.used_rows().max(self.term.grid().cursor.point.line.0 as usize + 1);
        for (index, cells) in
            self.rows().take(count).enumerate().skip(self.first_row_of(first).unwrap_or(0))
        {
            row::push_text(&mut open, row::used(cells));
            if !row::wraps(cells) || index + 1 == count {
                row::trim_end(&mut open);
                lines.push(mem::take(&mut open));
            }
        }
        (first, lines)
    }

    /// Moves rows that have scrolled off from the grid to the history.
    #[inline]
    pub fn drain(&mut self) {
        let count = self.term.history_size() as i32;
        if count > 0 {
            for line in -count..0 {
                self.history.push_row(&self.term.grid()[Line(line)][..]);
            }
            self.term.grid_mut().clear_history();
        }
    }

    /// Clears the main screen into the history, so that its lines keep their numbers.
    pub fn clear_into_history(&mut self) {
        for line in 0..self.used_rows() as i32 {
            self.history.push_row(&self.term.grid()[Line(line)][..]);
        }
        while !self.history.open_line().is_empty() || self.history.next_line() < self.marked_line {
            self.history.end_line();
        }
        self.term.grid_mut().reset_region(..);
    }

    pub fn enter_alternate(&mut self) {
        if !self.is_alternate() {
            self.covered = Some((self.live_lines(), self.cursor()));
            let mut grid = Grid::<Cell>::new(self.term.screen_lines(), self.term.columns(), 0);
            grid.cursor = self.term.grid().cursor.clone();
            grid.reset_region(..);
            self.term.swap_alt();
            *self.term.grid_mut() = grid;
        }
    }

    pub fn leave_alternate(&mut self) {
        if self.is_alternate() {
            *self.term.grid_mut() = placeholder_grid();
            self.term.swap_alt();
            self.covered = None;
            self.compact();
        }
    }

    /// A much narrower size is reached by halving the width in steps. Each row that the emulator
    /// splits off keeps the capacity of the rest of its line, so a single step from the largest
    /// size to the narrowest would take 3 GB.
    pub fn resize(&mut self, size: Size) {
        while self.size().cols / 4 > size.cols {
            let Size { cols, rows } = self.size();
            self.reflow(Size { cols: cols / 2, rows: rows.max(size.rows) });
        }
        self.reflow(size);
    }

    fn reflow(&mut self, size: Size) {
        if size == self.size() {
            return;
        }
        self.term.resize(size);
        if self.is_alternate() {
            self.term.grid_mut().truncate();
            mark_rows_used(self.term.grid_mut());
            // The program restores the saved cursor as it leaves, so that must follow the reflow.
            return self.with_main_grid(|_| ());
        }
        self.refill_from_above();
        self.compact();
        self.free_alternate_grid();
    }

    /// Shows `look` the hidden main grid, and saves that grid's cursor again. Returning to the
    /// alternate screen clears it, so its grid is set aside meanwhile.
    fn with_main_grid<T>(&mut self, look: impl FnOnce(&Grid<Cell>) -> T) -> T {
        let alternate = mem::replace(self.term.grid_mut(), placeholder_grid());
        self.term.swap_alt();
        let seen = look(self.term.grid());
        self.term.swap_alt();
        *self.term.grid_mut() = alternate;
        seen
    }

    /// Call this on the main screen. Most terminals never use the alternate screen, but each resize
    /// allocates its grid.
    fn free_alternate_grid(&mut self) {
        let saved_cursor = self.term.grid().saved_cursor.clone();
        self.term.swap_alt();
        *self.term.grid_mut() = placeholder_grid();
        self.term.swap_alt();
        self.term.grid_mut().saved_cursor = saved_cursor;
    }

    /// Narrowing pushes rows off the top even when there are empty rows at the bottom. This moves
    /// them back.
    fn refill_from_above(&mut self) {
        let (rows, cols) = (self.term.screen_lines(), self.term.columns());
        let needed = self.used_rows().max(self.term.grid().cursor.point.line.0 as usize + 1);
        let count = self.term.history_size().min(rows - needed);
        self.term.grid_mut().resize(true, rows - count, cols);
        self.term.grid_mut().resize(true, rows, cols);
    }

    /// Leaves the main grid exactly one spare row. With none, it allocates a thousand when it
    /// next scrolls, which costs more than 20,000 lines of history.
    fn compact(&mut self) {
        self.drain();
        let old = self.term.grid_mut();
        let (rows, cols) = (old.screen_lines(), old.columns());
        let mut grid = Grid::<Cell>::new(rows + 1, cols, GRID_HISTORY);
        grid.resize(false, rows, cols);
        for line in (0..rows).map(Line::from) {
            mem::swap(&mut grid[line], &mut old[line]);
        }
        mark_rows_used(&mut grid);
        grid.cursor = old.cursor.clone();
        grid.saved_cursor = old.saved_cursor.clone();
        *old = grid;
    }
}

/// The emulator clears only the cells of a row that it counts as used. After widening a row that
/// had a background colour, that count is too low, and the colour would never be cleared.
fn mark_rows_used(grid: &mut Grid<Cell>) {
    for line in (0..grid.screen_lines()).map(Line::from) {
        let _counted_as_used = &mut grid[line][..];
    }
}

/// Stands in for the alternate screen's grid while that is hidden.
fn placeholder_grid() -> Grid<Cell> {
    Grid::new(1, 2, 0)
}
