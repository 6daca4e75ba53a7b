//! Where each agent's pane goes, and which pane an arrow leads to.

use ratatui::layout::Rect;

/// The smallest pane in which a coding agent is usable, with its title and the rule beside it.
const MIN_SIZE: (u16, u16) = (40, 11);
/// The classic terminal size, whose proportions programs expect.
const CLASSIC_SIZE: (usize, usize) = (80, 24);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub cols: usize,
    pub rows: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    pub page: usize,
    /// The row in the grid, counted across all pages.
    row: usize,
    /// The title and the terminal. A column is left free between neighbours.
    pub area: Rect,
}

/// Returns a slot for each of `count` panes. If the last row is not full, its panes share the whole
/// width.
pub fn arrange(count: usize, window: Rect, wanted: Option<Shape>) -> Vec<Slot> {
    let shape = match wanted {
        Some(Shape { cols, rows }) => Shape {
            cols: cols.min(usize::from(window.width / 3)).max(1),
            rows: rows.min(usize::from(window.height / 2)).max(1),
        },
        None => best_shape(count.max(1), window),
    };
    let per_page = shape.cols * shape.rows;
    let slot = |index: usize| {
        let (page, place) = (index / per_page, index % per_page);
        let on_page = per_page.min(count - page * per_page);
        let (row, col) = (place / shape.cols, place % shape.cols);
        let in_row = shape.cols.min(on_page - row * shape.cols);
        let (x, width) = share(usize::from(window.width) + 1, in_row, col);
        let (y, height) = share(window.height.into(), on_page.div_ceil(shape.cols), row);
        let area = Rect::new(window.x + x, window.y + y, width.saturating_sub(1), height);
        Slot { page, row: page * shape.rows + row, area }
    };
    (0..count).map(slot).collect()
}

/// The nearest pane in the row above or below, wrapping around at the ends.
pub fn vertical_neighbour(slots: &[Slot], from: usize, down: bool) -> Option<usize> {
    let (from, rows) = (slots.get(from)?, slots.last()?.row + 1);
    let row = (from.row + if down { 1 } else { rows - 1 }) % rows;
    let middle = |slot: &Slot| slot.area.x + slot.area.width / 2;
    let in_row = slots.iter().enumerate().filter(|(_, slot)| slot.row == row);
    in_row.min_by_key(|(_, slot)| middle(slot).abs_diff(middle(from))).map(|(index, _)| index)
}

/// Chooses the fewest pages, fills them evenly, and gives the shape with the roomiest panes.
fn best_shape(count: usize, window: Rect) -> Shape {
    let max_cols = usize::from(window.width / MIN_SIZE.0).max(1);
    let max_rows = usize::from(window.height / MIN_SIZE.1).max(1);
    let per_page = count.div_ceil(count.div_ceil(max_cols * max_rows));
    let room = |shape: &Shape| {
        let width = usize::from(window.width) / shape.cols * CLASSIC_SIZE.1;
        let height = usize::from(window.height) / shape.rows * CLASSIC_SIZE.0;
        (width.min(height), width.max(height))
    };
    (1..=max_cols.min(per_page))
        .map(|cols| Shape { cols, rows: per_page.div_ceil(cols) })
        .filter(|shape| shape.rows <= max_rows)
        .max_by_key(room)
        .unwrap_or(Shape { cols: 1, rows: 1 })
}

/// The start and length of one of `parts` equal parts.
fn share(length: usize, parts: usize, part: usize) -> (u16, u16) {
    let (start, end) = (length * part / parts, length * (part + 1) / parts);
    (start as u16, (end - start) as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panes_stay_in_the_window_apart_and_as_usable_as_it_allows() {
        for (width, height) in [(0, 0), (1, 1), (20, 5), (80, 23), (133, 37), (200, 49), (400, 99)]
        {
            let window = Rect::new(0, 0, width, height);
            for count in 1..=20 {
                let slots = arrange(count, window, None);
                assert_eq!(slots.len(), count);
                for (index, Slot { area, page, .. }) in slots.iter().enumerate() {
                    assert!(area.right() <= width && area.bottom() <= height, "{area}");
                    assert!(area.width >= width.min(39) && area.height >= height.min(11), "{area}");
                    let mut same_page = slots[..index].iter().filter(|it| it.page == *page);
                    assert!(same_page.all(|other| !other.area.intersects(*area)));
                }
            }
        }
    }

    #[test]
    fn up_and_down_keep_the_column_through_the_pages() {
        let slots = arrange(8, Rect::new(0, 0, 80, 23), None);
        assert_eq!(
            slots.iter().map(|slot| slot.page).collect::<Vec<_>>(),
            [0, 0, 0, 0, 1, 1, 1, 1]
        );
        assert_eq!(vertical_neighbour(&slots, 3, true), Some(5));
        assert_eq!(vertical_neighbour(&slots, 0, false), Some(6));
    }
}
