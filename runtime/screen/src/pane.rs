//! A frame, drawn in a part of the window.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use ratatui::style::{self, Modifier};
use ratatui::widgets::{Clear, Widget};
use specsmith_terminal::{Color, Cursor, Frame, Mouse, Run, Style};

use crate::cells::{self, symbols};

/// A widget. A frame larger than its area loses its right side, and rows away from the cursor.
#[derive(Clone, Copy)]
pub struct Pane<'a>(pub &'a Frame);

impl Pane<'_> {
    /// The frame's cursor, placed in the window, if it shows in `area`.
    pub fn cursor(self, area: Rect) -> Option<Cursor> {
        let cursor = self.0.cursor?;
        let row = cursor.row - self.first_row(area);
        (row < area.height && cursor.col < area.width).then(|| Cursor {
            row: area.y + row,
            col: area.x + cursor.col,
            ..cursor
        })
    }

    /// A mouse event of the window, placed in the frame, if it is on it.
    pub fn locate(self, mouse: Mouse, area: Rect) -> Option<Mouse> {
        if !area.contains(Position::new(mouse.col, mouse.row)) {
            return None;
        }
        let (row, col) = (mouse.row - area.y + self.first_row(area), mouse.col - area.x);
        (row < self.0.size.rows && col < self.0.size.cols).then_some(Mouse { row, col, ..mouse })
    }

    /// Gives `style` to each place where `text` shows, in any letter case.
    pub fn highlight(self, text: &str, style: style::Style, area: Rect, buffer: &mut Buffer) {
        let text = text.to_lowercase();
        for line in cells::lines(self.0, str::to_lowercase).iter().filter(|_| !text.is_empty()) {
            let matches = line.text.match_indices(&text);
            for found in matches.flat_map(|(at, _)| line.cells(at..at + text.len())) {
                if let Some(cell) = self.cell(found.row, found.col, area, buffer) {
                    cell.set_style(style);
                }
            }
        }
    }

    /// The window's cell that shows a place in the frame, if that is in `area`.
    pub(crate) fn cell(
        self,
        row: u16,
        col: u16,
        area: Rect,
        buffer: &mut Buffer,
    ) -> Option<&mut Cell> {
        let row = row.checked_sub(self.first_row(area))?;
        (row < area.height && col < area.width)
            .then(|| buffer.cell_mut((area.x + col, area.y + row)))?
    }

    fn first_row(self, area: Rect) -> u16 {
        self.0.cursor.map_or(0, |cursor| cursor.row.saturating_sub(area.height.saturating_sub(1)))
    }
}

impl Widget for Pane<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let area = area.intersection(buffer.area);
        Clear.render(area, buffer);
        for (runs, row) in self.0.rows.iter().skip(self.first_row(area).into()).zip(area.rows()) {
            let mut x = row.x;
            for run in runs {
                draw_run(run, x, row, buffer);
                x = x.saturating_add(run.cells);
            }
        }
    }
}

fn draw_run(run: &Run, start: u16, row: Rect, buffer: &mut Buffer) {
    let (width, style) = (1 + u16::from(run.wide), style(run.style));
    // A frame may come from another machine, so control characters in it must not reach this
    // terminal.
    let text = run.text.replace(char::is_control, " ");
    let columns = (start..row.right().saturating_sub(width - 1)).step_by(width.into());
    for (x, symbol) in columns.zip(symbols(&text)) {
        buffer[(x, row.y)].set_symbol(symbol).set_style(style);
    }
}

fn style(style: Style) -> style::Style {
    let color = |color| match color {
        Some(Color::Indexed(index)) => style::Color::Indexed(index),
        Some(Color::Rgb(r, g, b)) => style::Color::Rgb(r, g, b),
        None => style::Color::Reset,
    };
    let mut modifiers = Modifier::empty();
    modifiers.set(Modifier::BOLD, style.bold);
    modifiers.set(Modifier::DIM, style.dim);
    modifiers.set(Modifier::ITALIC, style.italic);
    modifiers.set(Modifier::UNDERLINED, style.underline);
    modifiers.set(Modifier::REVERSED, style.inverse);
    modifiers.set(Modifier::CROSSED_OUT, style.strike);
    modifiers.set(Modifier::HIDDEN, style.hidden);
    style::Style::new().fg(color(style.fg)).bg(color(style.bg)).add_modifier(modifiers)
}

#[cfg(test)]
mod tests {
    use specsmith_terminal::{CursorShape, MouseAction, Size};

    use super::*;

    fn frame() -> Frame {
        let red = Style { fg: Some(Color::Indexed(1)), bold: true, ..Style::default() };
        let run = |text: &str, cells, wide, style| Run { text: text.into(), cells, wide, style };
        Frame {
            size: Size { cols: 10, rows: 3 },
            rows: vec![
                vec![run("top", 3, false, Style::default())],
                vec![run("e\u{301}\x1b", 2, false, red), run("世界", 4, true, Style::default())],
                vec![run("$", 1, false, Style::default())],
            ],
            cursor: Some(Cursor { row: 2, col: 2, shape: CursorShape::Bar }),
            modes: Default::default(),
            scroll_back: 0,
            title: None,
            caret: (2, 2),
            wraps: vec![false; 3],
        }
    }

    #[test]
    fn a_small_area_keeps_the_cursors_row_and_whole_characters() {
        let (frame, area) = (frame(), Rect::new(1, 1, 5, 2));
        let mut buffer = Buffer::with_lines(["#######"; 3]);
        Pane(&frame).render(area, &mut buffer);

        let mut expected = Buffer::with_lines(["#######", "#e\u{301} 世 #", "#$    #"]);
        let red = style::Style::new().fg(style::Color::Indexed(1)).bold();
        expected.set_style(Rect::new(1, 1, 2, 1), red);
        assert_eq!(buffer, expected);
        assert_eq!(Pane(&frame).cursor(area).map(|at| (at.row, at.col)), Some((2, 3)));

        let at =
            |row, col| Mouse { action: MouseAction::Move, row, col, modifiers: <_>::default() };
        assert_eq!(Pane(&frame).locate(at(1, 1), area), Some(at(1, 0)));
        assert_eq!(Pane(&frame).locate(at(0, 1), area), None);
    }

    #[test]
    fn an_empty_area_shows_nothing() {
        for area in [Rect::new(0, 0, 0, 3), Rect::new(0, 0, 3, 0)] {
            let mut buffer = Buffer::with_lines(["###"; 3]);
            Pane(&frame()).render(area, &mut buffer);
            assert_eq!(buffer, Buffer::with_lines(["###"; 3]));
            assert_eq!(Pane(&frame()).cursor(area), None);
        }
    }
}
