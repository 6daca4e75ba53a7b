//! Draws for a person's terminal that is attached to another process.

use std::io;

use crossterm::cursor::{Hide, MoveTo, SetCursorStyle, Show};
use crossterm::terminal::{Clear, ClearType};
use crossterm::{queue, style};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use specsmith_terminal::{Cursor, CursorShape, Size};

/// The rest of a larger window stays blank, so that no size can exhaust the memory.
const MAX_SIZE: Size = Size { cols: 2000, rows: 1000 };

/// Turns each drawing into the bytes that bring a terminal up to date, for
/// [`Screen::write`](crate::Screen::write).
pub struct Canvas {
    shown: Buffer,
    next: Buffer,
    /// Unknown until the first drawing, which clears the terminal.
    cursor_shape: Option<CursorShape>,
}

impl Canvas {
    /// Make a new one after each resize.
    pub fn new(size: Size) -> Self {
        // The programs in the panes obey NO_COLOR themselves, so their colours are always passed
        // on.
        style::force_color_output(true);
        let area = Rect::new(0, 0, size.cols.min(MAX_SIZE.cols), size.rows.min(MAX_SIZE.rows));
        Self { shown: Buffer::empty(area), next: Buffer::empty(area), cursor_shape: None }
    }

    pub fn size(&self) -> Size {
        Size { cols: self.shown.area.width, rows: self.shown.area.height }
    }

    /// `render` draws the whole window, and gives the cursor to show.
    pub fn draw(
        &mut self,
        render: impl FnOnce(&mut Buffer) -> Option<Cursor>,
    ) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.cursor_shape.is_none() {
            queue!(bytes, Clear(ClearType::All))?;
        }
        self.next.reset();
        let cursor = render(&mut self.next);
        CrosstermBackend::new(&mut bytes).draw(self.shown.diff_iter(&self.next))?;
        std::mem::swap(&mut self.shown, &mut self.next);
        match cursor {
            Some(cursor) => queue!(bytes, Show, MoveTo(cursor.col, cursor.row))?,
            None => queue!(bytes, Hide)?,
        }
        let shape = cursor.map(|it| it.shape).or(self.cursor_shape).unwrap_or(CursorShape::Block);
        if self.cursor_shape.replace(shape) != Some(shape) {
            queue!(bytes, cursor_style(shape))?;
        }
        Ok(bytes)
    }
}

pub(crate) fn cursor_style(shape: CursorShape) -> SetCursorStyle {
    match shape {
        CursorShape::Block => SetCursorStyle::DefaultUserShape,
        CursorShape::Underline => SetCursorStyle::SteadyUnderScore,
        CursorShape::Bar => SetCursorStyle::SteadyBar,
    }
}
