//! Saves an emulator, so that another process can go on from the same state.
//!
//! A checkpoint is JSON, because a keeper and its owner may be of different releases. A field may
//! be added with a default. Any other change needs a new `keeper::PROTOCOL`.

use std::ops::Range;
use std::sync::Arc;

use alacritty_terminal::vte::ansi::Processor;
use alacritty_terminal::vte::{Params, Parser, Perform};
use serde::{Deserialize, Serialize};

use super::{Emulator, Ignore};
use crate::events::{Events, Outbox};
use crate::history::Sealed;
use crate::marks::Marks;
use crate::osc::{MAX_BODY, OscScanner};
use crate::screen::{self, Screen};
use crate::store::Arena;
use crate::{Notice, Theme};

const ESC: u8 = 0x1b;
/// How much output is searched at a time for its last escape sequence.
const SEARCH_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    screen: screen::Saved,
    marks: Marks,
    title: Option<String>,
    bells: u64,
    notice: Option<Notice>,
    theme: Theme,
    output_bytes: u64,
}

impl Emulator {
    /// Returns the saved form and the chunks of scrollback that it refers to, which must be kept
    /// alive with it. Returns `None` if the arena is full.
    pub fn checkpoint(&mut self, arena: &Arc<Arena>) -> Option<(Checkpoint, Vec<Sealed>)> {
        // The parser's buffer for a synchronized update cannot be saved, so it is drawn first.
        while self.sync_deadline().is_some() {
            self.end_sync();
        }
        let (screen, chunks) = self.screen.save(arena)?;
        let outbox = self.events.outbox();
        let checkpoint = Checkpoint {
            screen,
            marks: self.marks.clone(),
            title: outbox.title.clone(),
            bells: outbox.bells,
            notice: outbox.notice.clone(),
            theme: outbox.theme,
            output_bytes: self.output_bytes,
        };
        Some((checkpoint, chunks))
    }

    /// `unfinished` is what [`unfinished_tail`] gave when the checkpoint was taken.
    pub fn restore(
        checkpoint: Checkpoint,
        unfinished: &[u8],
        arena: &Arc<Arena>,
    ) -> Option<(Self, Vec<Sealed>)> {
        let Checkpoint { screen, marks, title, bells, notice, theme, output_bytes } = checkpoint;
        let events = Events::default();
        let (screen, chunks) = Screen::restore(screen, events.clone(), arena)?;
        *events.outbox() = Outbox { title, bells, notice, theme, ..Outbox::default() };
        // These bytes have had their effect on the screen. They only put the parsers back in their
        // state, including the character that `CSI b` repeats.
        let (mut osc_scanner, mut parser) = (OscScanner::default(), Processor::new());
        parser.advance(&mut Ignore, String::from_iter(screen.last_char).as_bytes());
        parser.advance(&mut Ignore, unfinished);
        osc_scanner.split(unfinished, |_| {});
        let emulator = Self {
            screen,
            events,
            exit: None,
            backlog: Vec::new(),
            is_plain_flood: false,
            osc_scanner,
            parser,
            marks,
            last_output: None,
            output_bytes,
            marks_counted_at: output_bytes,
        };
        Some((emulator, chunks))
    }
}

/// The escape sequence or character that is incomplete at the end of some output. `earlier` is the
/// same for the output before it, and `read` gives any range of its `length` bytes.
pub fn unfinished_tail(
    earlier: &[u8],
    length: usize,
    read: impl Fn(Range<usize>) -> Vec<u8>,
) -> Vec<u8> {
    // An ESC resets the parser from any state, so nothing before the last one matters.
    let last_escape = (0..length).step_by(SEARCH_BYTES).rev().find_map(|start| {
        let piece = read(start..length.min(start + SEARCH_BYTES));
        memchr::memrchr(ESC, &piece).map(|at| start + at)
    });
    let (before, start) = last_escape.map_or((earlier, 0), |start| (&[][..], start));
    let piece = |start: usize| read(start..length.min(start + SEARCH_BYTES));
    if last_escape.is_some() || earlier.first() == Some(&ESC) {
        let (mut parser, mut probe) = (Parser::new(), SequenceEnd(false));
        let mut pieces =
            [before.to_vec()].into_iter().chain((start..length).step_by(SEARCH_BYTES).map(piece));
        let is_finished = pieces.any(|piece| {
            let _ = parser.advance_until_terminated(&mut probe, &piece);
            probe.0
        });
        if !is_finished {
            let tail = [before, &piece(start)].concat();
            // The rest of a string that is too long to keep is then ignored.
            return if tail.len() > MAX_BODY { [&tail[..2], b"x"].concat() } else { tail };
        }
    }
    let tail = [before, &read(length.saturating_sub(3).max(start)..length)].concat();
    let end = &tail[tail.len().saturating_sub(3)..];
    let is_cut = |bytes: &&[u8]| {
        str::from_utf8(bytes).is_err_and(|it| it.valid_up_to() == 0 && it.error_len().is_none())
    };
    (0..end.len()).map(|start| &end[start..]).find(is_cut).unwrap_or_default().to_vec()
}

/// Records whether the first escape sequence has ended.
struct SequenceEnd(bool);

impl Perform for SequenceEnd {
    fn print(&mut self, _: char) {
        self.0 = true;
    }

    fn osc_dispatch(&mut self, _: &[&[u8]], _: bool) {
        self.0 = true;
    }

    fn csi_dispatch(&mut self, _: &Params, _: &[u8], _: bool, _: char) {
        self.0 = true;
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, _: u8) {
        self.0 = true;
    }

    fn terminated(&self) -> bool {
        self.0
    }
}

/// A keeper of an older release may still be running. Each side must read the other's checkpoints.
#[test]
fn the_checkpoints_of_protocol_1_keep_their_form() {
    let sample: serde_json::Value =
        serde_json::from_str(include_str!("checkpoint-1.json")).unwrap();
    let read: (Checkpoint, Vec<u8>) = serde_json::from_value(sample.clone()).unwrap();
    assert_eq!(serde_json::to_value(read).unwrap(), sample);
}
