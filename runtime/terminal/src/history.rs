//! Lines that have left the screen, stored as text in chunks that readers share.

mod sealed;

use std::collections::VecDeque;
use std::sync::Arc;

use alacritty_terminal::term::cell::Cell;
use serde::{Deserialize, Serialize};

pub use self::sealed::Sealed;
use crate::store::Arena;
use crate::{Style, row};

const MAX_LINES: u64 = 250_000;
const MAX_TEXT_BYTES: usize = 16 << 20;
/// The oldest text loses its colours past this many changes of style.
const MAX_STYLES: usize = 64 << 10;
/// A longer line is broken, so that its start can be dropped.
const MAX_LINE_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 32 << 10;
/// Readers wait while chunks are compressed, so only this many are done at a time.
const COMPRESS_AT_ONCE: usize = 4;

#[derive(Clone, Default)]
pub struct Chunk {
    pub first_line: u64,
    /// Lines, each ended by a newline. Only the newest chunk can end in an unfinished line, whose
    /// other rows are still on the screen.
    pub text: String,
    /// Where in `text` each style begins.
    styles: Vec<(u32, Style)>,
}

impl Chunk {
    pub fn style_at(&self, offset: usize) -> Style {
        let begun = self.styles.partition_point(|&(start, _)| start as usize <= offset);
        self.styles[..begun].last().map_or_else(Style::default, |&(_, style)| style)
    }

    /// Each line with its offset, newest first, an open one included.
    pub fn newest_first(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut offset = self.text.len();
        self.text.split_inclusive('\n').rev().map(move |line| {
            offset -= line.len();
            (offset, line.trim_end_matches('\n'))
        })
    }

    fn set_style(&mut self, style: Style) {
        let current = self.styles.last().map_or_else(Style::default, |&(_, style)| style);
        if style != current && self.styles.len() < MAX_STYLES {
            self.styles.push((self.text.len() as u32, style));
        }
    }
}

pub struct History {
    sealed: VecDeque<Sealed>,
    newest: Chunk,
    /// Where the open line begins in the newest chunk.
    open_at: usize,
    next_line: u64,
    /// Full chunks are stored here while there is room, so that a flood does not grow the heap.
    pub arena: Option<Arc<Arena>>,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    /// The last of these is the newest chunk.
    chunks: Vec<sealed::Saved>,
    open_at: usize,
    next_line: u64,
}

impl History {
    pub fn new() -> Self {
        let newest = Chunk { first_line: 1, ..Chunk::default() };
        Self { sealed: VecDeque::new(), newest, open_at: 0, next_line: 1, arena: None }
    }

    pub fn first_line(&self) -> u64 {
        self.sealed.front().map_or(self.newest.first_line, |chunk| chunk.first_line)
    }

    /// The number of the line in the screen's top row.
    pub fn next_line(&self) -> u64 {
        self.next_line
    }

    /// The part of the screen's first line that has already scrolled off.
    pub fn open_line(&self) -> &str {
        &self.newest.text[self.open_at..]
    }

    pub fn push_row(&mut self, cells: &[Cell]) {
        let mut rest = row::used(cells);
        while let [first, ..] = rest {
            if !row::is_spacer(first) {
                self.newest.set_style(Style::of(first));
            }
            rest = row::push_first_run(&mut self.newest.text, rest);
        }
        if !row::wraps(cells) || self.open_line().len() >= MAX_LINE_BYTES {
            self.end_line();
        }
    }

    /// Adds a whole line without any style.
    pub fn push_line(&mut self, text: &str) {
        if !text.is_empty() {
            self.newest.set_style(Style::default());
        }
        self.newest.text.push_str(text);
        self.end_line();
    }

    pub fn end_line(&mut self) {
        self.newest.text.push('\n');
        self.next_line += 1;
        if self.newest.text.len() >= CHUNK_BYTES {
            let stored = self.arena.as_ref().and_then(|it| Sealed::store(&self.newest, it, false));
            self.sealed.push_back(stored.unwrap_or_else(|| Sealed::new(self.newest.clone())));
            self.newest.first_line = self.next_line;
            self.newest.styles = Vec::new();
            self.newest.text.clear();
            self.newest.text.shrink_to(2 * CHUNK_BYTES);
            self.evict();
        }
        self.open_at = self.newest.text.len();
    }

    fn evict(&mut self) {
        let (mut bytes, mut styles, mut kept) = (0, 0, 0);
        for chunk in self.sealed.iter_mut().rev() {
            bytes += chunk.text_bytes;
            if bytes > MAX_TEXT_BYTES {
                break;
            }
            styles += chunk.style_count;
            if styles > MAX_STYLES && chunk.style_count > 0 {
                chunk.drop_styles();
            }
            kept += 1;
            if self.next_line - chunk.first_line >= MAX_LINES {
                break;
            }
        }
        self.sealed.drain(..self.sealed.len() - kept);
    }

    /// The chunks that hold the ended lines from `line` on.
    pub fn chunks_from(&self, line: u64) -> Vec<Sealed> {
        let mut chunks = Vec::new();
        if line < self.newest.first_line {
            let begun = self.sealed.partition_point(|chunk| chunk.first_line <= line);
            chunks.extend(self.sealed.range(begun.saturating_sub(1)..).cloned());
        }
        if line < self.next_line {
            let text = self.newest.text[..self.open_at].to_owned();
            let first_line = self.newest.first_line;
            chunks.push(Sealed::new(Chunk { first_line, text, styles: Vec::new() }));
        }
        chunks
    }

    /// Each chunk, newest first. Only those that are reached are read.
    pub fn newest_chunks(&self) -> impl Iterator<Item = Arc<Chunk>> {
        let newest = std::iter::once_with(|| Arc::new(self.newest.clone()));
        newest.chain(self.sealed.iter().rev().map(Sealed::open))
    }

    /// Compresses a few chunks, and says whether others remain.
    pub fn compress_some(&mut self, arena: &Arc<Arena>) -> bool {
        let mut plain = self.sealed.iter_mut().filter(|chunk| !chunk.is_compressed());
        plain.by_ref().take(COMPRESS_AT_ONCE).all(|chunk| chunk.move_to(arena, true).is_some())
            && plain.next().is_some()
    }

    /// Returns the saved form and the chunks that it refers to, which must be kept alive with it.
    /// Returns `None` if the arena is full.
    pub fn save(&mut self, arena: &Arc<Arena>) -> Option<(Saved, Vec<Sealed>)> {
        let mut newest = Sealed::new(self.newest.clone());
        let chunks = self.sealed.iter_mut().chain([&mut newest]).map(|chunk| chunk.save(arena));
        let chunks = chunks.collect::<Option<_>>()?;
        let saved = Saved { chunks, open_at: self.open_at, next_line: self.next_line };
        Some((saved, self.sealed.iter().cloned().chain([newest]).collect()))
    }

    /// Returns the history and the chunks that `saved` refers to.
    pub fn restore(saved: Saved, arena: &Arc<Arena>) -> Option<(Self, Vec<Sealed>)> {
        let Saved { chunks, open_at, next_line } = saved;
        let chunks = chunks.into_iter().map(|chunk| Sealed::restore(chunk, arena));
        let chunks: Vec<_> = chunks.collect::<Option<_>>()?;
        let (newest, sealed) = chunks.split_last()?;
        let newest = Arc::unwrap_or_clone(newest.open());
        newest.text.get(open_at..)?;
        Some((
            Self {
                sealed: sealed.to_vec().into(),
                newest,
                open_at,
                next_line,
                arena: Some(arena.clone()),
            },
            chunks,
        ))
    }
}
