//! Reading one row of the emulator's grid.

use alacritty_terminal::grid::GridCell;
use alacritty_terminal::term::cell::{Cell, Flags};

const SPACERS: Flags = Flags::WIDE_CHAR_SPACER.union(Flags::LEADING_WIDE_CHAR_SPACER);

/// The row's line goes on in the next row.
pub fn wraps(row: &[Cell]) -> bool {
    row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE))
}

/// The row without the cells at its end that show nothing.
pub fn used(row: &[Cell]) -> &[Cell] {
    &row[..row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)]
}

/// The cell only makes room for a wide character.
pub fn is_spacer(cell: &Cell) -> bool {
    cell.flags.intersects(SPACERS)
}

#[inline]
pub fn push_cell(text: &mut String, cell: &Cell) {
    text.push(if cell.c == '\t' { ' ' } else { cell.c });
    if let Some(marks) = cell.zerowidth() {
        text.extend(marks);
    }
}

pub fn push_text(text: &mut String, cells: &[Cell]) {
    cells.iter().filter(|cell| !is_spacer(cell)).for_each(|cell| push_cell(text, cell));
}

pub fn trim_end(text: &mut String) {
    text.truncate(text.trim_end_matches(' ').len());
}
