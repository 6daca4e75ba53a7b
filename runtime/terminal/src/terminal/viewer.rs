//! What a viewer needs to make a terminal feel like the person's own: copies, links and search.

use super::Terminal;
use crate::{Copied, LinkId, frame, row};

impl Terminal {
    /// What the program last asked to put on the clipboard, if that is not taken yet.
    pub fn take_copied(&self) -> Option<Copied> {
        self.shared.emulator().events.outbox().copied.take()
    }

    /// The target of a link in a frame, unless it is too old.
    pub fn link(&self, link: LinkId) -> Option<String> {
        self.shared.emulator().screen.links.target(link).map(str::to_owned)
    }

    /// The row that shows the byte at `offset` of a line. The screen's top row is 0, and rows of
    /// the scrollback are negative.
    pub fn row_of(&self, line: u64, offset: usize) -> isize {
        let emulator = self.shared.emulator();
        let (screen, history) = (&emulator.screen, &emulator.screen.history);
        let cols = usize::from(screen.size().cols);
        if let Some(below) = line.checked_sub(history.next_line()) {
            let ends = screen.rows().enumerate().filter(|(_, cells)| !row::wraps(cells));
            let start = ends.take(below as usize).last().map_or(0, |(row, _)| row + 1);
            let scrolled_off = if below == 0 { history.open_line().len() } else { 0 };
            return start as isize
                + (offset as isize - scrolled_off as isize).div_euclid(cols as isize);
        }
        let (mut back, mut passed) = (0, 0);
        for chunk in history.newest_chunks() {
            let earlier = line.saturating_sub(chunk.first_line) as usize;
            let count = chunk.newest_first().count().saturating_sub(earlier);
            for (_, text) in chunk.newest_first().take(count) {
                let rows = frame::wrap(text, cols);
                back += rows.len();
                passed = rows.iter().filter(|row| row.end <= offset).count().min(rows.len() - 1);
            }
            if chunk.first_line <= line {
                break;
            }
        }
        passed as isize - back as isize
    }
}
