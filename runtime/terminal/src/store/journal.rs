//! The last checkpoint of the emulator, and all output since.
//!
//! The kernel reads the PTY straight into zeroed shared memory. Output is therefore recorded in
//! the same step that takes it from the PTY, and its length is found again by looking for the last
//! byte that is not zero. A NUL at the very end is missed, but a terminal ignores NULs.

use std::io;
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant, SystemTime};

use super::{
    ARENA_START, Arena, Block, CURRENT_SLOT, Extent, FIRST_SLOT, JOURNAL_START, LAST_OUTPUT, Memory,
};
use crate::emulator::{Checkpoint, Emulator, unfinished_tail};
use crate::history::Sealed;

/// The most that one read takes.
pub const READ_BYTES: usize = 4 << 10;
const CAPACITY: usize = ARENA_START - JOURNAL_START;
/// A checkpoint is due at this length. During a synchronized update it is put off until the journal
/// is nearly full.
const CHECKPOINT_BYTES: usize = CAPACITY / 2;
/// Less output than this is not worth a checkpoint when the terminal goes quiet.
const MIN_COMPACTED_BYTES: usize = 16 << 10;
const GAP_MARK: &[u8] = b"\x18\r\n[Some output was lost here, when the daemon was replaced.]\r\n";

/// The fields of a slot, one word each. The header has two slots, so that a checkpoint can fill one
/// and then switch to it atomically.
#[derive(Clone, Copy)]
enum Field {
    Checkpoint,
    /// The journal holds only output and zeroes up to here.
    Zeroed,
    /// The queries in the output up to here have been answered.
    Answered,
    /// Output between the checkpoint and the journal is missing, because the arena was full.
    HasGap,
}
const SLOT_WORDS: usize = 4;

pub struct Journal {
    arena: Arc<Arena>,
    length: usize,
    /// The start of an escape sequence or a character that the last checkpoint cut in two.
    unfinished: Vec<u8>,
    /// The current checkpoint and the scrollback that it refers to. Holding them keeps their blocks
    /// from being reused.
    published: Option<(Block, Vec<Sealed>)>,
    /// There is scrollback to compress, or there are pages to release.
    needs_cleanup: bool,
}

impl Journal {
    pub fn start(arena: Arc<Arena>, emulator: &mut Emulator) -> Self {
        emulator.screen.history.arena = Some(arena.clone());
        let mut journal = Self {
            arena,
            length: 0,
            unfinished: Vec::new(),
            published: None,
            needs_cleanup: false,
        };
        journal.checkpoint(emulator);
        journal
    }

    /// Rebuilds the emulator as the last reader of the PTY left it.
    pub fn recover(arena: Arc<Arena>) -> io::Result<(Self, Emulator)> {
        let damaged = || io::Error::other("its saved screen is damaged");
        let memory = &arena.memory;
        let block =
            arena.claim(Extent(get(memory, Field::Checkpoint) as u64)).ok_or_else(damaged)?;
        let (checkpoint, unfinished): (Checkpoint, Vec<u8>) =
            serde_json::from_slice(&block.read()).map_err(|_| damaged())?;
        let (mut emulator, chunks) =
            Emulator::restore(checkpoint, &unfinished, &arena).ok_or_else(damaged)?;
        let published = Some((block, chunks));
        if get(memory, Field::HasGap) != 0 {
            emulator.feed(GAP_MARK);
        }

        let output = output_from(memory, 0);
        let (answered, unanswered) =
            output.split_at(get(memory, Field::Answered).min(output.len()));
        answered.chunks(crate::pump::SLICE_BYTES).for_each(|slice| emulator.feed(slice));
        emulator.events.forget_requests();
        unanswered.chunks(crate::pump::SLICE_BYTES).for_each(|slice| emulator.feed(slice));
        emulator.last_output = last_output(memory);
        let length = output.len();
        Ok((Self { arena, length, unfinished, published, needs_cleanup: false }, emulator))
    }

    /// Whether the last reader died before it could answer what it had read.
    pub fn has_unanswered_output(memory: &Memory) -> bool {
        !output_from(memory, get(memory, Field::Answered)).is_empty()
    }

    /// Reads the PTY once. Feed the emulator what it gives, and then take a checkpoint if due.
    pub fn read<'a>(
        &mut self,
        pty: BorrowedFd,
        buffer: &'a mut [u8; READ_BYTES],
    ) -> io::Result<&'a [u8]> {
        let memory = &self.arena.memory;
        let (zeroed, end) = (get(memory, Field::Zeroed), self.length + READ_BYTES);
        if zeroed < end {
            memory.zero(JOURNAL_START + zeroed..JOURNAL_START + end);
            word(memory, current_slot(memory), Field::Zeroed).store(end as u64, SeqCst);
        }
        let start = JOURNAL_START + self.length;
        let count = memory.fill_from(pty, start..JOURNAL_START + end)?;
        memory.read_into(start, &mut buffer[..count]);
        self.length += count;
        Ok(&buffer[..count])
    }

    pub fn note_output_time(&self) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.arena.memory.word(LAST_OUTPUT).store(now.as_micros() as u64, SeqCst);
    }

    pub fn note_answered(&self) {
        let memory = &self.arena.memory;
        word(memory, current_slot(memory), Field::Answered).store(self.length as u64, SeqCst);
    }

    /// `is_in_sync_update` says that a synchronized update is open, which a checkpoint would cut short.
    pub fn is_checkpoint_due(&self, is_in_sync_update: bool) -> bool {
        self.length > if is_in_sync_update { CAPACITY - READ_BYTES } else { CHECKPOINT_BYTES }
    }

    /// Saves the emulator, which has been fed all that was read, and empties the journal.
    pub fn checkpoint(&mut self, emulator: &mut Emulator) {
        let memory = &self.arena.memory;
        self.unfinished = unfinished_tail(&self.unfinished, self.length, |range| {
            memory.read(JOURNAL_START + range.start..JOURNAL_START + range.end)
        });
        let saved = emulator.checkpoint(&self.arena).and_then(|(checkpoint, scrollback)| {
            let json = serde_json::to_vec(&(checkpoint, &self.unfinished)).ok()?;
            Some((self.arena.store(&json)?, scrollback))
        });
        let extent = saved.as_ref().or(self.published.as_ref()).map(|(block, _)| block.extent());
        let slot = 1 - current_slot(memory);
        word(memory, slot, Field::Checkpoint).store(extent.map_or(0, |extent| extent.0), SeqCst);
        word(memory, slot, Field::Zeroed).store(0, SeqCst);
        word(memory, slot, Field::Answered).store(0, SeqCst);
        word(memory, slot, Field::HasGap).store(saved.is_none().into(), SeqCst);
        memory.word(CURRENT_SLOT).store(slot as u64, SeqCst);

        self.published = saved.or(self.published.take());
        self.needs_cleanup |= self.length >= MIN_COMPACTED_BYTES;
        self.length = 0;
    }

    pub fn needs_compacting(&self) -> bool {
        self.needs_cleanup || self.length >= MIN_COMPACTED_BYTES
    }

    /// Does one short step of shrinking a quiet terminal's memory.
    pub fn compact(&mut self, emulator: &mut Emulator) {
        emulator.shrink_backlog();
        let has_more = emulator.screen.history.compress_some(&self.arena);
        self.checkpoint(emulator);
        self.arena.memory.release(JOURNAL_START..ARENA_START);
        self.arena.release_free_pages();
        self.needs_cleanup = has_more;
    }
}

fn current_slot(memory: &Memory) -> usize {
    memory.word(CURRENT_SLOT).load(SeqCst) as usize % 2
}

fn word(memory: &Memory, slot: usize, field: Field) -> &AtomicU64 {
    memory.word(FIRST_SLOT + slot * SLOT_WORDS + field as usize)
}

fn get(memory: &Memory, field: Field) -> usize {
    word(memory, current_slot(memory), field).load(SeqCst) as usize
}

fn output_from(memory: &Memory, start: usize) -> Vec<u8> {
    let end = get(memory, Field::Zeroed).min(CAPACITY);
    let mut output = memory.read(JOURNAL_START + start.min(end)..JOURNAL_START + end);
    output.truncate(output.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    output
}

fn last_output(memory: &Memory) -> Option<Instant> {
    let micros = Some(memory.word(LAST_OUTPUT).load(SeqCst)).filter(|&micros| micros > 0)?;
    let age = (SystemTime::UNIX_EPOCH + Duration::from_micros(micros)).elapsed();
    let now = Instant::now();
    Some(now.checked_sub(age.unwrap_or_default()).unwrap_or(now))
}
