//! Passes the links in a frame to the person's terminal with OSC 8. If that terminal detected URLs
//! by itself, it would join a URL that wraps in one pane with the text of the next pane.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU16;

use linkify::{LinkFinder, LinkKind};
use ratatui::buffer::{Buffer, CellDiffOption};
use ratatui::layout::Rect;
use specsmith_terminal::{Frame, LinkId};

use crate::cells::{self, Cell};
use crate::pane::Pane;

/// Each cell repeats its link's target, so this bounds what one drawing sends.
const MAX_LINKED_CELLS: usize = 4096;
const MAX_URL_BYTES: usize = 2048;

#[derive(Default)]
pub struct Links(Vec<Link>);

struct Link {
    target: String,
    /// The row, column and width of each.
    cells: Vec<(u16, u16, u16)>,
}

impl Links {
    /// Finds the program's own links, whose targets `resolve` gives, and URLs in plain text.
    pub fn find(frame: &Frame, resolve: impl Fn(LinkId) -> Option<String>) -> Self {
        let mut runs = frame.rows.iter().flatten();
        if !runs.any(|run| run.style.link.is_some() || run.text.contains("://")) {
            return Self::default();
        }
        let place = |cell: &Cell| (cell.row, cell.col, cell.width);
        let mut finder = LinkFinder::new();
        finder.kinds(&[LinkKind::Url]);
        let mut links = Vec::new();
        for line in cells::lines(frame, str::to_owned) {
            let all: Vec<_> = line.cells(0..line.text.len()).collect();
            for cells in all.chunk_by(|a, b| a.link == b.link) {
                if let Some(target) = cells[0].link.and_then(&resolve) {
                    links.push(Link { target, cells: cells.iter().map(place).collect() });
                }
            }
            for url in finder.links(&line.text) {
                let is_whole = !line.is_cut || url.end() < line.text.len();
                let cells: Vec<_> = line.cells(url.start()..url.end()).collect();
                let is_plain = cells.iter().all(|cell| cell.link.is_none());
                if is_whole && is_plain && url.as_str().len() <= MAX_URL_BYTES {
                    let cells = cells.iter().map(place).collect();
                    links.push(Link { target: url.as_str().into(), cells });
                }
            }
        }
        links.retain(|link| !link.target.contains(char::is_control));
        Self(links)
    }

    /// Call after the pane has been drawn in `area`.
    pub fn draw(&self, pane: Pane, area: Rect, buffer: &mut Buffer) {
        let all = self.0.iter().flat_map(|link| {
            // The terminal treats cells with the same id as one link.
            let mut id = DefaultHasher::new();
            (&link.target, area).hash(&mut id);
            link.cells.iter().map(move |cell| (&link.target, id.finish() as u32, *cell))
        });
        for (target, id, (row, col, width)) in all.take(MAX_LINKED_CELLS) {
            if let Some(cell) = pane.cell(row, col, area, buffer)
                && let Some(width) = NonZeroU16::new(width)
            {
                let linked =
                    format!("\x1b]8;id={id:x};{target}\x1b\\{}\x1b]8;;\x1b\\", cell.symbol());
                cell.set_symbol(&linked).set_diff_option(CellDiffOption::ForcedWidth(width));
            }
        }
    }
}

#[test]
fn cells_past_the_limit_are_plain_text() {
    use specsmith_terminal::{Run, Size};

    let run =
        Run { text: "http://host/8901".into(), cells: 16, wide: false, style: <_>::default() };
    let frame = Frame {
        size: Size { cols: 20, rows: 300 },
        rows: vec![vec![run]; 300],
        cursor: None,
        modes: Default::default(),
        scroll_back: 0,
        title: None,
        caret: (0, 0),
        wraps: Vec::new(),
    };
    let mut buffer = Buffer::empty(Rect::new(0, 0, 20, 300));
    Links::find(&frame, |_| None).draw(Pane(&frame), buffer.area, &mut buffer);
    let linked = buffer.content.iter().filter(|cell| cell.symbol().contains("http://host/8901"));
    assert_eq!(linked.count(), MAX_LINKED_CELLS);
}
