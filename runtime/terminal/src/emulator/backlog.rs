//! The fast path for a flood of plain lines. Drawing a line and scrolling it off again costs far
//! more than reading it. Such output is therefore set aside until someone looks at the screen, and
//! the lines that would have scrolled off by then go straight to the history.

use std::time::Instant;

use super::Emulator;
use crate::store::READ_BYTES;

const MAX_BACKLOG_BYTES: usize = 256 << 10;
/// A smaller read does not start a backlog.
const MIN_DEFERRED_BYTES: usize = 128;

impl Emulator {
    /// Takes `bytes` into the backlog if they are plain text. Otherwise they must be fed.
    pub fn defer(&mut self, bytes: &[u8]) -> bool {
        // A fold has no early exit, so the compiler can vectorise it.
        let is_plain = || {
            bytes.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\r' | b'\n'))
        };
        let is_flood =
            (bytes.len() >= MIN_DEFERRED_BYTES || !self.backlog.is_empty()) && is_plain();
        // The first such read is fed at once, because it may complete a query.
        let was_flood = std::mem::replace(&mut self.is_plain_flood, is_flood);
        if !(is_flood && was_flood)
            || self.sync_deadline().is_some()
            || self.backlog.is_empty() && !self.screen.scrolls_plainly()
        {
            return false;
        }
        if self.backlog.is_empty() {
            self.backlog.reserve_exact(MAX_BACKLOG_BYTES + READ_BYTES);
        }
        self.backlog.extend_from_slice(bytes);
        self.last_output = Some(Instant::now());
        if self.backlog.len() >= MAX_BACKLOG_BYTES {
            self.catch_up();
        }
        true
    }

    /// Applies the backlog. Call it before reading the emulator or feeding it.
    #[inline]
    pub fn catch_up(&mut self) {
        if !self.backlog.is_empty() {
            let (mut backlog, written_at) = (std::mem::take(&mut self.backlog), self.last_output);
            self.feed_plain(&backlog);
            backlog.clear();
            (self.backlog, self.last_output) = (backlog, written_at);
        }
    }

    /// Frees the backlog's buffer, which is reused for as long as a flood lasts.
    pub fn shrink_backlog(&mut self) {
        self.backlog.shrink_to_fit();
    }

    fn feed_plain(&mut self, mut rest: &[u8]) {
        // Text that reaches the screen proves that the parser is not inside an escape sequence.
        let earlier_char = self.screen.last_char.take();
        while !rest.is_empty() && (self.screen.last_char.is_none() || !self.screen.is_on_new_row())
        {
            let line = memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
            self.feed(&rest[..line]);
            rest = &rest[line..];
        }
        self.screen.last_char = self.screen.last_char.or(earlier_char);

        // The last lines are drawn as usual. There are enough of them to reach the bottom row.
        let drawn_lines = usize::from(self.screen.size().rows) - 1;
        if let Some(end) = memchr::memrchr_iter(b'\n', rest).nth(drawn_lines)
            && let Ok(text) = str::from_utf8(&rest[..=end])
            && has_only_whole_line_ends(rest)
            && self.sync_deadline().is_none()
            && self.screen.scrolls_plainly()
        {
            self.screen.scroll_past(text);
            self.output_bytes += text.len() as u64;
            // `CSI b` needs the last character, and the lines that are drawn may all be empty.
            if let Some(last) = text.trim_end_matches(['\r', '\n']).chars().next_back() {
                self.remember_char(last);
            }
            rest = &rest[text.len()..];
        }
        self.feed(rest);
    }
}

/// Whether each CR is followed by an LF, and each LF follows a CR. The last byte may be a lone CR.
fn has_only_whole_line_ends(bytes: &[u8]) -> bool {
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    bytes.first() != Some(&b'\n')
        && pairs.fold(true, |all, (&byte, &next)| all & ((byte == b'\r') == (next == b'\n')))
}
