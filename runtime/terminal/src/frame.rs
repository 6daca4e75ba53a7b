//! The view for people: a styled screen that any viewer can draw without knowing what came before.

use std::ops::{Not, Range};

use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi;
use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthChar;

use crate::emulator::Emulator;
use crate::history::History;
use crate::{LinkId, Size, row};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub size: Size,
    /// Every row, from the top. Its runs start at column 0, and the cells after them are blank.
    pub rows: Vec<Vec<Run>>,
    /// Absent when hidden or scrolled out of view.
    pub cursor: Option<Cursor>,
    pub modes: Modes,
    /// How many rows the view is scrolled back. It can be less than was asked for, and is 0 on the
    /// alternate screen.
    pub scroll_back: usize,
    pub title: Option<String>,
    /// The cursor's row and column on the live screen, even while it is hidden.
    #[serde(skip)]
    pub caret: (u16, u16),
    /// For each row, whether its line goes on in the next.
    #[serde(skip)]
    pub wraps: Vec<bool>,
}

/// Neighbouring characters of one style and one width. It holds no control character.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub text: String,
    pub cells: u16,
    /// Each character takes two cells.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub wide: bool,
    #[serde(flatten)]
    pub style: Style,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Style {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fg: Option<Color>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bg: Option<Color>,
    #[serde(skip_serializing_if = "Not::not")]
    pub bold: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub dim: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub italic: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub underline: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub inverse: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub strike: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub hidden: bool,
    #[serde(skip)]
    pub link: Option<LinkId>,
}

/// In JSON, a number of the 256-colour palette or `[r, g, b]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Color {
    Indexed(u8),
    Rgb(u8, u8, u8),
}

/// Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub row: u16,
    pub col: u16,
    pub shape: CursorShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CursorShape {
    Block,
    Underline,
    Bar,
}

/// How the program wants its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modes {
    pub full_screen: bool,
    pub application_cursor: bool,
    pub application_keypad: bool,
    pub bracketed_paste: bool,
    pub focus_events: bool,
    pub mouse: MouseMode,
    pub sgr_mouse: bool,
    /// On a full screen without mouse reports, the wheel presses the arrow keys.
    pub alternate_scroll: bool,
}

/// Which mouse events are reported. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseMode {
    #[default]
    Off,
    Click,
    Drag,
    Motion,
}

impl Frame {
    pub(crate) fn of(emulator: &Emulator, scroll_back: usize) -> Self {
        let (screen, term) = (&emulator.screen, &emulator.screen.term);
        let size = screen.size();
        let wanted = if screen.is_alternate() { 0 } else { scroll_back };
        let (past, scroll_back) = history_rows(&screen.history, size, wanted);
        let live = screen.rows().map(|cells| (grid_row(cells), row::wraps(cells)));
        let (rows, wraps): (Vec<_>, _) =
            past.into_iter().chain(live).take(size.rows.into()).unzip();

        let point = term.grid().cursor.point;
        let row = point.line.0 as usize + scroll_back;
        let shape = match term.cursor_style().shape {
            ansi::CursorShape::Underline => CursorShape::Underline,
            ansi::CursorShape::Beam => CursorShape::Bar,
            _ => CursorShape::Block,
        };
        let shown = term.mode().contains(TermMode::SHOW_CURSOR) && row < rows.len();
        let cursor = shown.then_some(Cursor { row: row as u16, col: point.column.0 as u16, shape });
        let title = emulator.events.outbox().title.clone();
        let (modes, caret) =
            (Modes::of(*term.mode()), (point.line.0 as u16, point.column.0 as u16));
        Self { size, rows, cursor, modes, scroll_back, title, caret, wraps }
    }
}

fn grid_row(cells: &[Cell]) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut cells = row::used(cells).iter().peekable();
    while let Some(cell) = cells.next() {
        let wide = cell.flags.contains(Flags::WIDE_CHAR);
        let whole = wide && cells.next_if(|next| row::is_spacer(next)).is_some();
        let text = extend(&mut runs, Style::of(cell), whole);
        // Half of a wide character is left when the other half is erased.
        if wide == whole { row::push_cell(text, cell) } else { text.push(' ') }
    }
    runs
}

/// Makes room for one more character, and gives the text to push it on.
fn extend(runs: &mut Vec<Run>, style: Style, wide: bool) -> &mut String {
    if runs.last().is_none_or(|run| run.style != style || run.wide != wide) {
        runs.push(Run { text: String::new(), cells: 0, wide, style });
    }
    let last = runs.len() - 1;
    runs[last].cells += 1 + u16::from(wide);
    &mut runs[last].text
}

/// Up to a screenful of history from `wanted` rows back, and how far back that really is.
fn history_rows(history: &History, size: Size, wanted: usize) -> (Vec<(Vec<Run>, bool)>, usize) {
    let (mut window, mut reached) = (std::collections::VecDeque::new(), 0);
    let mut chunks = history.newest_chunks();
    while reached < wanted
        && let Some(chunk) = chunks.next()
    {
        let rows = chunk.newest_first().flat_map(|(offset, line)| {
            let rows = wrap(line, size.cols.into()).into_iter().rev();
            rows.map(move |row| (offset + row.start..offset + row.end, row.end < line.len()))
        });
        for (range, wraps) in rows.take(wanted - reached) {
            window.push_front((chunk.clone(), range, wraps));
            window.truncate(size.rows.into());
            reached += 1;
        }
    }
    let rows = window.into_iter().map(|(chunk, range, wraps)| {
        let (offset, text) = (range.start, &chunk.text[range]);
        let (mut runs, mut used) = (Vec::<Run>::new(), 0);
        for (at, c) in text.char_indices() {
            let (style, width) = (chunk.style_at(offset + at), width(c, used, size.cols.into()));
            match runs.last_mut() {
                _ if c == '\t' => {
                    (0..width).for_each(|_| extend(&mut runs, style, false).push(' '))
                }
                Some(run) if width == 0 => run.text.push(c),
                _ => extend(&mut runs, style, width > 1).push(c),
            }
            used += width;
        }
        (runs, wraps)
    });
    (rows.collect(), reached)
}

/// The byte range of each row that `line` fills.
pub(crate) fn wrap(line: &str, cols: usize) -> Vec<Range<usize>> {
    let (mut rows, mut start, mut used) = (Vec::new(), 0, 0);
    if line.len() > cols || line.contains('\t') {
        for (at, c) in line.char_indices() {
            if used + width(c, used, cols) > cols {
                rows.push(start..at);
                (start, used) = (at, 0);
            }
            used += width(c, used, cols);
        }
    }
    rows.push(start..line.len());
    rows
}

/// The cells that `c` takes in a row of `cols`, of which `used` are filled.
fn width(c: char, used: usize, cols: usize) -> usize {
    match c {
        '\t' => (8 - used % 8).min(cols.saturating_sub(used)).max(1),
        _ => c.width().unwrap_or(0).min(2),
    }
}

impl Style {
    pub(crate) fn of(cell: &Cell) -> Self {
        let color = |color| match color {
            ansi::Color::Named(name) => u8::try_from(name as usize).ok().map(Color::Indexed),
            ansi::Color::Indexed(index) => Some(Color::Indexed(index)),
            ansi::Color::Spec(ansi::Rgb { r, g, b }) => Some(Color::Rgb(r, g, b)),
        };
        Self {
            fg: color(cell.fg),
            bg: color(cell.bg),
            bold: cell.flags.contains(Flags::BOLD),
            dim: cell.flags.contains(Flags::DIM),
            italic: cell.flags.contains(Flags::ITALIC),
            underline: cell.flags.intersects(Flags::ALL_UNDERLINES),
            inverse: cell.flags.contains(Flags::INVERSE),
            strike: cell.flags.contains(Flags::STRIKEOUT),
            hidden: cell.flags.contains(Flags::HIDDEN),
            link: LinkId::of(cell),
        }
    }
}

impl Modes {
    pub(crate) fn of(mode: TermMode) -> Self {
        Self {
            full_screen: mode.contains(TermMode::ALT_SCREEN),
            application_cursor: mode.contains(TermMode::APP_CURSOR),
            application_keypad: mode.contains(TermMode::APP_KEYPAD),
            bracketed_paste: mode.contains(TermMode::BRACKETED_PASTE),
            focus_events: mode.contains(TermMode::FOCUS_IN_OUT),
            mouse: match mode & TermMode::MOUSE_MODE {
                TermMode::MOUSE_MOTION => MouseMode::Motion,
                TermMode::MOUSE_DRAG => MouseMode::Drag,
                TermMode::MOUSE_REPORT_CLICK => MouseMode::Click,
                _ => MouseMode::Off,
            },
            sgr_mouse: mode.contains(TermMode::SGR_MOUSE),
            alternate_scroll: mode.contains(TermMode::ALTERNATE_SCROLL),
        }
    }
}
