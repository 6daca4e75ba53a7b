//! Reading one row of the emulator's grid.

use alacritty_terminal::grid::GridCell;
use alacritty_terminal::term::cell::{Cell, Flags};

use crate::LinkId;

/// Marks the last of the blank cells that a tab skipped. This and `TAB_PADDING` are control
/// characters, which no program can put in a cell.
pub const TAB: char = '\u{1e}';
/// Marks the other cells that a tab skipped.
pub const TAB_PADDING: char = '\u{1f}';
const BATCH: usize = 128;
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
    text.push(if cell.c < ' ' { ' ' } else { cell.c });
    if let Some(marks) = cell.zerowidth() {
        text.extend(marks);
    }
}

/// Pushes the text as it was printed, with its tabs.
pub fn push_text(text: &mut String, cells: &[Cell]) {
    push_batches(text, cells, |text, cells| {
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| !is_spacer(cell)) {
            let after_padding = || cells[index..].iter().find(|next| next.c != TAB_PADDING);
            match cell.c {
                TAB => text.push('\t'),
                // Padding whose tab has been overwritten is only blank.
                TAB_PADDING if after_padding().is_none_or(|next| next.c == TAB) => {}
                _ => push_cell(text, cell),
            }
        }
    });
}

/// Pushes the text as it looks, with spaces for tabs.
pub fn push_shown(text: &mut String, cells: &[Cell]) {
    push_batches(text, cells, |text, cells| {
        cells.iter().filter(|cell| !is_spacer(cell)).for_each(|cell| push_cell(text, cell));
    });
}

#[inline]
fn push_batches(text: &mut String, cells: &[Cell], push_other: impl Fn(&mut String, &[Cell])) {
    for cells in cells.chunks(BATCH) {
        // Without a branch for each cell, ASCII is copied several times as fast.
        let (mut bytes, mut is_plain) = ([0; BATCH], true);
        for (byte, cell) in bytes.iter_mut().zip(cells) {
            *byte = cell.c as u8;
            is_plain &= matches!(cell.c, ' '..='~') & cell.extra.is_none() & !is_spacer(cell);
        }
        match str::from_utf8(&bytes[..cells.len()]) {
            Ok(plain) if is_plain => text.push_str(plain),
            _ => push_other(text, cells),
        }
    }
}

/// Pushes the text of the leading cells that share one style, and returns the remaining cells.
pub fn push_first_run<'a>(text: &mut String, cells: &'a [Cell]) -> &'a [Cell] {
    let Some(first) = cells.first() else { return cells };
    let look = |cell: &Cell| (cell.flags, cell.fg, cell.bg, LinkId::of(cell));
    let count = cells.iter().position(|cell| look(cell) != look(first)).unwrap_or(cells.len());
    let (alike, rest) = cells.split_at(count);
    push_text(text, alike);
    rest
}

pub fn trim_end(text: &mut String) {
    text.truncate(text.trim_end_matches(' ').len());
}
