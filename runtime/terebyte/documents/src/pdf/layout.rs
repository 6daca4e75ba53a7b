//! Arranges the positioned text of one page as lines.
//!
//! pdf-inspector reads a page column by column. That suits an article, but it separates an
//! invoice's amounts from their labels. So a page that is not mostly prose is read row by row, and
//! spaces keep each value under its heading.

use pdf_inspector::TextItem;
use pdf_inspector::extractor::{TextLine, group_into_lines_preserving_all_text};

/// A gap wider than this many times the font size separates cells rather than words.
const MIN_CELL_GAP: f32 = 1.5;
/// A page is prose if at least two thirds of its cells have this many bytes.
const MIN_PROSE_BYTES: usize = 25;
/// Narrow enough that small print does not run into the next cell.
const POINTS_PER_COLUMN: f32 = 4.5;
const MAX_COLUMN: usize = 250;

/// A run of words on one line, with its position in points.
struct Cell {
    text: String,
    left: f32,
    baseline: f32,
    font_size: f32,
}

pub fn page_text(items: Vec<TextItem>) -> String {
    let mut rows: Vec<_> = group_into_lines_preserving_all_text(items).iter().map(cells).collect();
    let all = || rows.iter().flatten();
    let margin = all().map(|cell| cell.left).fold(f32::INFINITY, f32::min);
    let long = all().filter(|cell| cell.text.len() >= MIN_PROSE_BYTES).count();
    let is_prose = long * 3 >= all().count() * 2;
    if !is_prose {
        rows = by_baseline(rows.into_iter().flatten().collect());
    }

    let mut text = String::new();
    for row in rows.iter().filter(|row| !row.is_empty()) {
        let mut width = 0;
        for cell in row {
            let column = match is_prose && row.len() == 1 {
                true => 0,
                false => (((cell.left - margin) / POINTS_PER_COLUMN) as usize).min(MAX_COLUMN),
            };
            let spaces = column.saturating_sub(width).max(if width == 0 { 0 } else { 2 });
            text.extend(std::iter::repeat_n(' ', spaces));
            text += &cell.text;
            width += spaces + cell.text.chars().count();
        }
        text.push('\n');
    }
    text
}

fn cells(line: &TextLine) -> Vec<Cell> {
    let are_close = |one: &TextItem, next: &TextItem| {
        // In right-to-left text, the next item is on the left.
        let gap = (next.x - one.x - one.width).max(one.x - next.x - next.width);
        gap <= MIN_CELL_GAP * one.font_size.max(next.font_size)
    };
    let cell = |items: &[TextItem]| Cell {
        text: TextLine { items: items.to_vec(), ..*line }.text().trim().to_owned(),
        left: items.iter().map(|item| item.x).fold(f32::INFINITY, f32::min),
        baseline: line.y,
        font_size: items[0].font_size,
    };
    line.items.chunk_by(are_close).map(cell).filter(|cell| !cell.text.is_empty()).collect()
}

/// The rows from top to bottom, each from left to right.
fn by_baseline(mut cells: Vec<Cell>) -> Vec<Vec<Cell>> {
    cells.sort_by(|one, other| other.baseline.total_cmp(&one.baseline));
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for cell in cells {
        match rows.last_mut() {
            Some(row) if row[0].baseline - cell.baseline < cell.font_size / 2.0 => row.push(cell),
            _ => rows.push(vec![cell]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|one, other| one.left.total_cmp(&other.left)));
    rows
}
