//! Keeps each command's output apart from that of the commands before and after it.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, Handler, NamedMode, NamedPrivateMode,
};

use super::Screen;
use crate::{Position, row};

impl Screen {
    /// Resets the modes that a command may have left on, and moves the cursor below its output, so
    /// that the prompt cannot overwrite a last line that has no newline.
    pub fn reset_after_command(&mut self) {
        use NamedPrivateMode::*;
        self.leave_alternate();
        self.set_active_charset(CharsetIndex::G0);
        let term = &mut self.term;
        let mouse = [ReportMouseClicks, ReportCellMouseMotion, ReportAllMouseMotion, SgrMouse];
        for mode in [Origin, ReportFocusInOut].into_iter().chain(mouse) {
            term.unset_private_mode(mode.into());
        }
        term.set_private_mode(LineWrap.into());
        term.set_private_mode(ShowCursor.into());
        term.unset_mode(NamedMode::Insert.into());
        term.unset_mode(NamedMode::LineFeedNewLine.into());
        term.terminal_attribute(Attr::Reset);
        let mut cursor = term.grid().cursor.clone();
        cursor.charsets = Default::default();
        term.set_scrolling_region(1, None);
        term.grid_mut().cursor = cursor;
        term.carriage_return();

        let Some(last) = self.used_rows().checked_sub(1).map(Line::from) else { return };
        if self.term.grid().cursor.point.line <= last {
            self.term.goto(last.0, 0);
            self.term.linefeed();
            self.drain();
        }
    }

    /// Erases everything after `start`, if that is still on the screen, and puts the cursor there.
    pub fn erase_from(&mut self, start: Position) {
        let is_cut = start.line == self.history.next_line() && !self.history.open_line().is_empty();
        let Some(first) = self.first_row_of(start.line).filter(|_| !is_cut) else { return };
        let (mut text, columns) = (String::new(), self.term.columns());
        let mut cells = self.rows().skip(first).flatten();
        let before = cells.position(|cell| {
            let is_reached = !row::is_spacer(cell) && text.chars().count() >= start.column;
            row::push_text(&mut text, std::slice::from_ref(cell));
            is_reached
        });
        drop(cells);
        if let Some(before) = before {
            self.term.goto((first + before / columns) as i32, before % columns);
            self.term.clear_screen(ClearMode::Below);
        }
    }

    /// How far up the cursor can move within the running command's output.
    pub fn rows_to_fence(&self) -> usize {
        let row = self.term.grid().cursor.point.line.0 as usize;
        row.saturating_sub(self.rows_above_fence())
    }

    /// Call this before writing. The fence is the first line of the running command's output, and
    /// text above it would be missing from that output. If the cursor has moved there, the earlier
    /// lines are scrolled off first, as if the command had begun in the top row.
    #[inline]
    pub fn keep_below_fence(&mut self) {
        if std::mem::take(&mut self.has_jumped) {
            self.scroll_to_fence();
        }
    }

    fn scroll_to_fence(&mut self) {
        let count = self.rows_above_fence();
        if self.term.grid().cursor.point.line.0 as usize >= count {
            return;
        }
        let whole = Line(0)..Line::from(self.term.screen_lines());
        for _ in 0..count {
            self.term.grid_mut().scroll_up(&whole, 1);
            self.drain();
        }
        let saved = &mut self.term.grid_mut().saved_cursor.point.line;
        *saved = (*saved - count).max(Line(0));
    }

    fn rows_above_fence(&self) -> usize {
        self.fence.and_then(|line| self.first_row_of(line)).unwrap_or(0)
    }

    /// The row of the main screen in which `line` begins, or the top row if it continues there.
    pub(super) fn first_row_of(&self, line: u64) -> Option<usize> {
        let above = line.checked_sub(self.history.next_line()).filter(|_| !self.is_alternate())?;
        let ends = self.rows().enumerate().filter(|(_, cells)| !row::wraps(cells));
        std::iter::once(0).chain(ends.map(|(index, _)| index + 1)).nth(above as usize)
    }
}
