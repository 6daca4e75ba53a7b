//! Passes parsed output to the emulator, stepping in where that would lose lines or grow without
//! bound. What is not listed (the palette, the kitty keyboard) is ignored.

use std::mem;

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Line, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, Hyperlink, LineClearMode,
    Mode, NamedPrivateMode, PrivateMode, StandardCharset, TabulationClearMode,
};
use unicode_width::UnicodeWidthChar;

use crate::screen::Screen;

const MAX_PENDING_ASCII: usize = 256;
/// Twice the size of the parser's buffer for a synchronized update. Only repeats (`CSI b`) can
/// produce more characters in one call.
const MAX_CHARS_PER_CALL: usize = 4 << 20;
const MAX_COMBINING_MARKS: usize = 8;
const MAX_TITLE_CHARS: usize = 256;
const MAX_SAVED_TITLES: usize = 16;
const ALTERNATE_SCREEN: PrivateMode =
    PrivateMode::Named(NamedPrivateMode::SwapScreenAndSetRestoreCursor);
/// DECCOLM, which `tput init` sends. The emulator would erase the screen, while xterm ignores it.
const WIDE_SCREEN: PrivateMode = PrivateMode::Named(NamedPrivateMode::ColumnMode);

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $name(&mut self, $($argument: $type),*) {
            self.flush();
            self.term.$name($($argument),*);
            self.drain();
        }
    )*};
}

/// Like `forward`, for commands that can move the cursor to any row.
macro_rules! forward_jump {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        fn $name(&mut self, $($argument: $type),*) {
            self.flush();
            self.term.$name($($argument),*);
            self.has_jumped = true;
        }
    )*};
}

impl Handler for Screen {
    #[inline]
    fn input(&mut self, c: char) {
        if !matches!(c, ' '..='~') {
            return self.write_other(c);
        }
        if self.pending_ascii.len() == MAX_PENDING_ASCII {
            self.write_pending_ascii();
        }
        self.pending_ascii.push(c as u8);
    }

    // This and `delete_lines` scroll one row at a time, because the grid has only one spare row.
    fn scroll_up(&mut self, count: usize) {
        self.flush();
        for _ in 0..count.min(self.term.screen_lines()) {
            self.term.scroll_up(1);
            self.drain();
        }
    }

    fn delete_lines(&mut self, count: usize) {
        self.flush();
        if self.is_alternate() || self.term.grid().cursor.point.line != 0 {
            return self.term.delete_lines(count);
        }
        for _ in 0..count.min(self.term.screen_lines()) {
            self.term.delete_lines(1);
            self.drain();
        }
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        self.flush();
        let cursor = self.term.grid().cursor.point;
        let at_home = cursor == Point::default();
        // With the cursor in the second row, the emulator fails to erase the first.
        if matches!(mode, ClearMode::Above) && cursor.line == 1 {
            self.term.grid_mut().reset_region(..Line(1));
        }
        match mode {
            _ if self.is_alternate() => self.term.clear_screen(mode),
            ClearMode::All => self.clear_into_history(),
            ClearMode::Below if at_home => self.clear_into_history(),
            _ => self.term.clear_screen(mode),
        }
    }

    /// Given more than the rest of the row, the emulator erases what is before the cursor too.
    fn delete_chars(&mut self, count: usize) {
        self.flush();
        let rest = self.term.columns() - self.term.grid().cursor.point.column.0;
        self.term.delete_chars(count.min(rest));
    }

    /// The emulator would accept a region that ends below the screen, and then never scroll again.
    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        self.flush();
        let rows = self.term.screen_lines();
        self.term.set_scrolling_region(top, bottom.map(|bottom| bottom.min(rows)));
        self.has_jumped = true;
    }

    fn move_up(&mut self, count: usize) {
        self.flush();
        self.term.move_up(count.min(self.rows_to_fence()));
    }

    fn move_up_and_cr(&mut self, count: usize) {
        self.move_up(count);
        self.term.carriage_return();
    }

    fn put_tab(&mut self, count: u16) {
        self.flush();
        self.keep_below_fence();
        (0..count).for_each(|_| self.write_tab());
    }

    fn reset_state(&mut self) {
        self.flush();
        self.leave_alternate();
        self.clear_into_history();
        self.term.reset_state();
        (self.charset, self.titles) = Default::default();
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        self.flush();
        match mode {
            ALTERNATE_SCREEN => self.enter_alternate(),
            WIDE_SCREEN => {}
            _ => self.term.set_private_mode(mode),
        }
        self.has_jumped = true;
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        self.flush();
        match mode {
            ALTERNATE_SCREEN => self.leave_alternate(),
            WIDE_SCREEN => {}
            _ => self.term.unset_private_mode(mode),
        }
    }

    fn set_title(&mut self, title: Option<String>) {
        self.term.set_title(title.map(|title| title.chars().take(MAX_TITLE_CHARS).collect()));
    }

    fn push_title(&mut self) {
        if self.titles.len() == MAX_SAVED_TITLES {
            self.titles.remove(0);
        }
        self.titles.push(self.events.outbox().title.clone());
    }

    fn pop_title(&mut self) {
        if let Some(title) = self.titles.pop() {
            self.term.set_title(title);
        }
    }

    fn set_active_charset(&mut self, index: CharsetIndex) {
        self.flush();
        self.charset = index;
        self.term.set_active_charset(index);
    }

    fn set_hyperlink(&mut self, link: Option<Hyperlink>) {
        self.flush();
        self.term.set_hyperlink(link.and_then(|link| self.links.add(link)));
    }

    #[inline]
    fn terminal_attribute(&mut self, attribute: Attr) {
        self.flush();
        // Frames have no underline colour, and storing one costs an allocation for each cell.
        if !matches!(attribute, Attr::UnderlineColor(_)) {
            self.term.terminal_attribute(attribute);
        }
    }

    forward_jump! {
        goto(line: i32, column: usize);
        goto_line(line: i32);
        restore_cursor_position();
        reverse_index();
    }

    forward! {
        backspace();
        bell();
        carriage_return();
        clear_line(mode: LineClearMode);
        clear_tabs(mode: TabulationClearMode);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        decaln();
        device_status(kind: usize);
        dynamic_color_sequence(prefix: String, index: usize, terminator: &str);
        erase_chars(count: usize);
        goto_col(column: usize);
        identify_terminal(intermediate: Option<char>);
        insert_blank(count: usize);
        insert_blank_lines(count: usize);
        linefeed();
        move_backward(count: usize);
        move_backward_tabs(count: u16);
        move_down(count: usize);
        move_down_and_cr(count: usize);
        move_forward(count: usize);
        move_forward_tabs(count: u16);
        newline();
        report_mode(mode: Mode);
        report_private_mode(mode: PrivateMode);
        save_cursor_position();
        scroll_down(count: usize);
        set_cursor_shape(shape: CursorShape);
        set_cursor_style(style: Option<CursorStyle>);
        set_horizontal_tabstop();
        set_keypad_application_mode();
        set_mode(mode: Mode);
        text_area_size_chars();
        unset_keypad_application_mode();
        unset_mode(mode: Mode);
    }
}

impl Screen {
    /// Writes the buffered ASCII to the grid. Call it before reading or changing the grid.
    #[inline]
    pub fn flush(&mut self) {
        if !self.pending_ascii.is_empty() {
            self.write_pending_ascii();
        }
    }

    fn write_pending_ascii(&mut self) {
        self.keep_below_fence();
        let mut pending_ascii = mem::take(&mut self.pending_ascii);
        self.last_char = pending_ascii.last().map(|&byte| byte.into());
        let mut rest = &pending_ascii[..self.allow(pending_ascii.len())];
        while let Some(&first) = rest.first() {
            let written = self.write_run(rest);
            if written == 0 {
                self.term.input(first.into());
                self.drain();
            }
            rest = &rest[written.max(1)..];
        }
        pending_ascii.clear();
        self.pending_ascii = pending_ascii;
    }

    /// Writes as much of `text` as needs no wrapping, inserting or mapping, and says how much.
    /// A flood is mostly such text, and the emulator's general path is the slow part of one.
    fn write_run(&mut self, text: &[u8]) -> usize {
        let inserting = self.term.mode().contains(TermMode::INSERT);
        let grid = self.term.grid_mut();
        let cursor = &grid.cursor;
        let is_link = cursor.template.extra.is_some();
        if inserting || is_link || cursor.input_needs_wrap || cursor.charsets != Default::default()
        {
            return 0;
        }
        let Cell { fg, bg, flags, .. } = cursor.template;
        let Point { line, column } = cursor.point;
        let end = grid.last_column().min(column + text.len()).max(column);
        let mut written = 0;
        for (cell, &byte) in grid[line][column..end].iter_mut().zip(text) {
            // Stopping at a cell with extras keeps their destructor out of this loop.
            if cell.flags.intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER)
                || cell.extra.is_some()
            {
                break;
            }
            (cell.c, cell.fg, cell.bg, cell.flags) = (byte.into(), fg, bg, flags);
            written += 1;
        }
        grid.cursor.point.column += written;
        written
    }

    /// How many of `count` more characters may be written in this call of the parser.
    fn allow(&mut self, count: usize) -> usize {
        let allowed = count.min(MAX_CHARS_PER_CALL - self.chars_in_this_call);
        self.chars_in_this_call += allowed;
        allowed
    }

    fn write_other(&mut self, c: char) {
        self.flush();
        self.keep_below_fence();
        self.last_char = Some(c);
        if self.allow(1) == 1
            && (c.width() != Some(0) || self.combining_marks() < MAX_COMBINING_MARKS)
        {
            self.term.input(c);
            self.drain();
        }
    }

    /// How many marks are on the cell that the next one would join.
    fn combining_marks(&self) -> usize {
        let grid = self.term.grid();
        let cells = &grid[grid.cursor.point.line][..];
        let mut column =
            grid.cursor.point.column.0.saturating_sub(usize::from(!grid.cursor.input_needs_wrap));
        if cells[column].flags.contains(Flags::WIDE_CHAR_SPACER) {
            column = column.saturating_sub(1);
        }
        cells[column].zerowidth().map_or(0, <[char]>::len)
    }
}
