//! Saves and restores the grids, cursors and modes. The emulator keeps some of these private, so
//! they are found by moving the cursor, and set again by the commands that a program would use.

use std::sync::Arc;

use alacritty_terminal::grid::{Cursor, Dimensions, Grid};
use alacritty_terminal::index::{Column, Line, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{
    self, CharsetIndex, CursorShape, CursorStyle, Handler, NamedMode, NamedPrivateMode,
    StandardCharset, TabulationClearMode,
};
use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthChar;

use super::Screen;
use crate::events::Events;
use crate::history::{self, History, Sealed};
use crate::links::Links;
use crate::store::Arena;
use crate::{Color, LinkId, Position, Size, Style};

const CHARSETS: [CharsetIndex; 4] =
    [CharsetIndex::G0, CharsetIndex::G1, CharsetIndex::G2, CharsetIndex::G3];
const SHAPES: [CursorShape; 3] = [CursorShape::Block, CursorShape::Underline, CursorShape::Beam];
const PRIVATE_MODES: [(TermMode, NamedPrivateMode); 12] = [
    (TermMode::ALTERNATE_SCROLL, NamedPrivateMode::AlternateScroll),
    (TermMode::APP_CURSOR, NamedPrivateMode::CursorKeys),
    (TermMode::BRACKETED_PASTE, NamedPrivateMode::BracketedPaste),
    (TermMode::FOCUS_IN_OUT, NamedPrivateMode::ReportFocusInOut),
    (TermMode::LINE_WRAP, NamedPrivateMode::LineWrap),
    (TermMode::MOUSE_DRAG, NamedPrivateMode::ReportCellMouseMotion),
    (TermMode::MOUSE_MOTION, NamedPrivateMode::ReportAllMouseMotion),
    (TermMode::MOUSE_REPORT_CLICK, NamedPrivateMode::ReportMouseClicks),
    (TermMode::ORIGIN, NamedPrivateMode::Origin),
    (TermMode::SGR_MOUSE, NamedPrivateMode::SgrMouse),
    (TermMode::SHOW_CURSOR, NamedPrivateMode::ShowCursor),
    (TermMode::UTF8_MOUSE, NamedPrivateMode::Utf8Mouse),
];
const MODES: [(TermMode, NamedMode); 2] = [
    (TermMode::INSERT, NamedMode::Insert),
    (TermMode::LINE_FEED_NEW_LINE, NamedMode::LineFeedNewLine),
];

#[derive(Serialize, Deserialize)]
pub struct Saved {
    size: Size,
    main: SavedGrid,
    alternate: Option<SavedGrid>,
    /// The modes that are on, by the numbers that programs use to set them.
    private_modes: Vec<u16>,
    modes: Vec<u16>,
    application_keypad: bool,
    cursor_shape: usize,
    charset: usize,
    scroll_region: (usize, usize),
    tab_stops: Vec<usize>,
    history: history::Saved,
    links: Links,
    titles: Vec<Option<String>>,
    last_char: Option<char>,
    marked_line: u64,
    fence: Option<u64>,
    has_jumped: bool,
    covered: Option<(Vec<String>, Position)>,
}

#[derive(Serialize, Deserialize)]
struct SavedGrid {
    /// A resize under a full-screen program can leave rows above the main screen. They come first.
    rows: Vec<Vec<(CellStyle, String)>>,
    cursor: SavedCursor,
    saved_cursor: SavedCursor,
}

/// A cell's flags, its two colours and its link.
#[derive(Serialize, Deserialize)]
struct CellStyle(u16, Option<Color>, Option<Color>, u32);

#[derive(Serialize, Deserialize)]
struct SavedCursor {
    row: i32,
    column: usize,
    look: CellStyle,
    draws_lines: [bool; 4],
    needs_wrap: bool,
}

impl Screen {
    /// Returns the saved form and the chunks of scrollback that it refers to, which must be kept
    /// alive with it. Returns `None` if the arena is full.
    pub fn save(&mut self, arena: &Arc<Arena>) -> Option<(Saved, Vec<Sealed>)> {
        let (history, chunks) = self.history.save(arena)?;
        let shown = SavedGrid::of(self.term.grid());
        let (main, alternate) = if self.is_alternate() {
            (self.with_main_grid(SavedGrid::of), Some(shown))
        } else {
            (shown, None)
        };
        let (mode, shape) = (*self.term.mode(), self.term.cursor_style().shape);
        let cursor = self.term.grid().cursor.clone();
        let (scroll_region, tab_stops) = (self.find_scroll_region(), self.find_tab_stops());
        self.term.grid_mut().cursor = cursor;
        let private_modes = PRIVATE_MODES.iter().filter(|(flag, _)| mode.contains(*flag));
        let modes = MODES.iter().filter(|(flag, _)| mode.contains(*flag));
        let saved = Saved {
            size: self.size(),
            main,
            alternate,
            private_modes: private_modes.map(|&(_, name)| name as u16).collect(),
            modes: modes.map(|&(_, name)| name as u16).collect(),
            application_keypad: mode.contains(TermMode::APP_KEYPAD),
            cursor_shape: SHAPES.iter().position(|known| *known == shape).unwrap_or(0),
            charset: self.charset as usize,
            scroll_region,
            tab_stops,
            history,
            links: self.links.clone(),
            titles: self.titles.clone(),
            last_char: self.last_char,
            marked_line: self.marked_line,
            fence: self.fence,
            has_jumped: self.has_jumped,
            covered: self.covered.clone(),
        };
        Some((saved, chunks))
    }

    pub fn restore(
        saved: Saved,
        events: Events,
        arena: &Arc<Arena>,
    ) -> Option<(Self, Vec<Sealed>)> {
        let mut screen = Self::new(saved.size.clamped(), events);
        screen.restore_modes(&saved)?;
        saved.main.restore(screen.term.grid_mut());
        if let Some(alternate) = &saved.alternate {
            screen.enter_alternate();
            alternate.restore(screen.term.grid_mut());
        }
        let Saved { links, titles, last_char, marked_line, fence, has_jumped, covered, .. } = saved;
        let (history, chunks) = History::restore(saved.history, arena)?;
        let screen = Self {
            history,
            links,
            titles,
            last_char,
            marked_line,
            fence,
            has_jumped,
            covered,
            ..screen
        };
        Some((screen, chunks))
    }

    fn restore_modes(&mut self, saved: &Saved) -> Option<()> {
        self.set_active_charset(*CHARSETS.get(saved.charset)?);
        let term = &mut self.term;
        term.clear_tabs(TabulationClearMode::All);
        for &column in &saved.tab_stops {
            term.goto(0, column);
            term.set_horizontal_tabstop();
        }
        term.set_scrolling_region(saved.scroll_region.0 + 1, Some(saved.scroll_region.1 + 1));
        for (_, name) in PRIVATE_MODES {
            if saved.private_modes.contains(&(name as u16)) {
                term.set_private_mode(name.into());
            } else {
                term.unset_private_mode(name.into());
            }
        }
        for (_, name) in MODES.into_iter().filter(|&(_, name)| saved.modes.contains(&(name as u16)))
        {
            term.set_mode(name.into());
        }
        if saved.application_keypad {
            term.set_keypad_application_mode();
        }
        let shape = *SHAPES.get(saved.cursor_shape)?;
        term.set_cursor_style(Some(CursorStyle { shape, blinking: false }));
        Some(())
    }

    /// Finds the scroll region's first and last rows by moving the cursor in origin mode, which
    /// confines it to the region. The caller must restore the cursor.
    pub(super) fn find_scroll_region(&mut self) -> (usize, usize) {
        let term = &mut self.term;
        let was_set = term.mode().contains(TermMode::ORIGIN);
        term.set_private_mode(NamedPrivateMode::Origin.into());
        let [top, bottom] = [0, term.screen_lines() as i32].map(|row| {
            term.goto(row, 0);
            term.grid().cursor.point.line.0 as usize
        });
        if !was_set {
            term.unset_private_mode(NamedPrivateMode::Origin.into());
        }
        (top, bottom)
    }

    /// A backward tab goes to the nearest stop, and stays where it is if there is none.
    fn find_tab_stops(&mut self) -> Vec<usize> {
        let term = &mut self.term;
        // From beyond the last column, which may hold a stop too.
        term.grid_mut().cursor.point.column = Column(term.columns());
        let previous_stop = || {
            let from = term.grid().cursor.point.column;
            term.move_backward_tabs(1);
            Some(term.grid().cursor.point.column.0).filter(|&column| column < from.0)
        };
        std::iter::from_fn(previous_stop).collect()
    }
}

impl SavedGrid {
    fn of(grid: &Grid<Cell>) -> Self {
        let blank = Cell::default();
        let is_alike = |a: &Cell, b: &Cell| {
            (a.flags, a.fg, a.bg, LinkId::of(a)) == (b.flags, b.fg, b.bg, LinkId::of(b))
        };
        let run = |cells: &[Cell]| {
            let mut text = String::with_capacity(cells.len());
            for cell in cells {
                text.push(cell.c);
                text.extend(cell.zerowidth().unwrap_or_default());
            }
            (CellStyle::of(&cells[0]), text)
        };
        let rows = (grid.topmost_line().0..=grid.bottommost_line().0).map(|line| {
            let cells = &grid[Line(line)][..];
            let used = cells.iter().rposition(|cell| *cell != blank).map_or(0, |last| last + 1);
            cells[..used].chunk_by(is_alike).map(run).collect()
        });
        Self {
            rows: rows.collect(),
            cursor: SavedCursor::of(&grid.cursor),
            saved_cursor: SavedCursor::of(&grid.saved_cursor),
        }
    }

    fn restore(&self, grid: &mut Grid<Cell>) {
        let whole = Line(0)..Line::from(grid.screen_lines());
        let above = self.rows.len().saturating_sub(grid.screen_lines());
        grid.cursor = Cursor::default();
        grid.reset_region(..);
        for (index, runs) in self.rows.iter().enumerate() {
            let mut cells = Vec::<Cell>::new();
            for (look, text) in runs {
                let template = look.cell();
                for c in text.chars() {
                    match cells.last_mut() {
                        Some(cell) if c.width() == Some(0) => cell.push_zerowidth(c),
                        _ => cells.push(Cell { c, ..template.clone() }),
                    }
                }
            }
            let row = &mut grid[Line::from(index.saturating_sub(above))];
            row[..].iter_mut().zip(cells).for_each(|(target, cell)| *target = cell);
            if index < above {
                grid.scroll_up(&whole, 1);
            }
        }
        grid.cursor = self.cursor.restore(grid);
        grid.saved_cursor = self.saved_cursor.restore(grid);
    }
}

impl SavedCursor {
    fn of(cursor: &Cursor<Cell>) -> Self {
        Self {
            row: cursor.point.line.0,
            column: cursor.point.column.0,
            look: CellStyle::of(&cursor.template),
            draws_lines: CHARSETS.map(|index| cursor.charsets[index] != StandardCharset::Ascii),
            needs_wrap: cursor.input_needs_wrap,
        }
    }

    fn restore(&self, grid: &Grid<Cell>) -> Cursor<Cell> {
        let line = Line(self.row.clamp(0, grid.bottommost_line().0));
        let mut cursor = Cursor {
            point: Point::new(line, Column(self.column).min(grid.last_column())),
            template: self.look.cell(),
            input_needs_wrap: self.needs_wrap,
            ..Cursor::default()
        };
        for (index, _) in CHARSETS.into_iter().zip(self.draws_lines).filter(|(_, is_set)| *is_set) {
            cursor.charsets[index] = StandardCharset::SpecialCharacterAndLineDrawing;
        }
        cursor
    }
}

impl CellStyle {
    fn of(cell: &Cell) -> Self {
        let Style { fg, bg, link, .. } = Style::of(cell);
        Self(cell.flags.bits(), fg, bg, LinkId::number(link))
    }

    fn cell(&self) -> Cell {
        let &Self(flags, fg, bg, link) = self;
        let color = |color| match color {
            Color::Indexed(index) => ansi::Color::Indexed(index),
            Color::Rgb(r, g, b) => ansi::Color::Spec(ansi::Rgb { r, g, b }),
        };
        let mut cell = Cell { flags: Flags::from_bits_truncate(flags), ..Cell::default() };
        (cell.fg, cell.bg) = (fg.map_or(cell.fg, color), bg.map_or(cell.bg, color));
        cell.set_hyperlink(LinkId::from_number(link).map(|link| link.hyperlink().into()));
        cell
    }
}
