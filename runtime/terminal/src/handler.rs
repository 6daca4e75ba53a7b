//! Passes parsed output to the emulator, stepping in where that would lose lines or grow without
//! bound. What is not listed (links, clipboard, palette, the kitty keyboard) is ignored.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Point;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, LineClearMode, Mode,
    NamedPrivateMode, PrivateMode, StandardCharset, TabulationClearMode,
};
use unicode_width::UnicodeWidthChar;

use crate::screen::Screen;

const MAX_COMBINING_MARKS: usize = 8;
const MAX_TITLE_CHARS: usize = 256;
const ALTERNATE_SCREEN: PrivateMode =
    PrivateMode::Named(NamedPrivateMode::SwapScreenAndSetRestoreCursor);

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $name(&mut self, $($argument: $type),*) {
            self.term.$name($($argument),*);
            self.drain();
        }
    )*};
}

impl Handler for Screen {
    #[inline]
    fn input(&mut self, c: char) {
        if self.put_plain(c) {
            return;
        }
        if c.width() != Some(0) || self.combining_marks() < MAX_COMBINING_MARKS {
            self.term.input(c);
            self.drain();
        }
    }

    // These two go row by row, because the grid has one spare row.
    fn scroll_up(&mut self, count: usize) {
        for _ in 0..count.min(self.term.screen_lines()) {
            self.term.scroll_up(1);
            self.drain();
        }
    }

    fn delete_lines(&mut self, count: usize) {
        if self.is_alternate() || self.term.grid().cursor.point.line != 0 {
            return self.term.delete_lines(count);
        }
        for _ in 0..count.min(self.term.screen_lines()) {
            self.term.delete_lines(1);
            self.drain();
        }
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        let at_home = self.term.grid().cursor.point == Point::default();
        match mode {
            _ if self.is_alternate() => self.term.clear_screen(mode),
            ClearMode::All => self.retire_rows(),
            ClearMode::Below if at_home => self.retire_rows(),
            _ => self.term.clear_screen(mode),
        }
    }

    fn reset_state(&mut self) {
        self.leave_alternate();
        self.retire_rows();
        self.term.reset_state();
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        match mode {
            ALTERNATE_SCREEN => self.enter_alternate(),
            _ => self.term.set_private_mode(mode),
        }
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        match mode {
            ALTERNATE_SCREEN => self.leave_alternate(),
            _ => self.term.unset_private_mode(mode),
        }
    }

    fn set_title(&mut self, title: Option<String>) {
        self.term.set_title(title.map(|title| title.chars().take(MAX_TITLE_CHARS).collect()));
    }

    #[inline]
    fn terminal_attribute(&mut self, attribute: Attr) {
        // Frames do not carry it, and it can cost an allocation for each cell.
        if !matches!(attribute, Attr::UnderlineColor(_)) {
            self.term.terminal_attribute(attribute);
        }
    }

    forward! {
        backspace();
        bell();
        carriage_return();
        clear_line(mode: LineClearMode);
        clear_tabs(mode: TabulationClearMode);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        decaln();
        delete_chars(count: usize);
        device_status(kind: usize);
        dynamic_color_sequence(prefix: String, index: usize, terminator: &str);
        erase_chars(count: usize);
        goto(line: i32, column: usize);
        goto_col(column: usize);
        goto_line(line: i32);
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
        move_up(count: usize);
        move_up_and_cr(count: usize);
        newline();
        pop_title();
        push_title();
        put_tab(count: u16);
        report_mode(mode: Mode);
        report_private_mode(mode: PrivateMode);
        restore_cursor_position();
        reverse_index();
        save_cursor_position();
        scroll_down(count: usize);
        set_active_charset(index: CharsetIndex);
        set_cursor_shape(shape: CursorShape);
        set_cursor_style(style: Option<CursorStyle>);
        set_horizontal_tabstop();
        set_keypad_application_mode();
        set_mode(mode: Mode);
        set_scrolling_region(top: usize, bottom: Option<usize>);
        text_area_size_chars();
        unset_keypad_application_mode();
        unset_mode(mode: Mode);
    }
}

impl Screen {
    /// Writes an ASCII character that needs no wrapping, inserting or mapping, and says whether
    /// it did. A flood is mostly these, and the emulator's general path is the slow part of one.
    #[inline]
    fn put_plain(&mut self, c: char) -> bool {
        let inserting = self.term.mode().contains(TermMode::INSERT);
        let grid = self.term.grid_mut();
        let cursor = &grid.cursor;
        let at_edge = cursor.input_needs_wrap || cursor.point.column >= grid.last_column();
        if !matches!(c, ' '..='~') || inserting || at_edge || cursor.charsets != Default::default()
        {
            return false;
        }
        let Cell { fg, bg, flags, .. } = cursor.template;
        let cell = grid.cursor_cell();
        if cell.flags.intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER) {
            return false;
        }
        *cell = Cell { c, fg, bg, flags, extra: None };
        grid.cursor.point.column += 1;
        true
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
