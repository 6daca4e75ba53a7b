//! Allocates blocks of the shared memory. The free list is not shared: a process that takes over
//! rebuilds it by claiming the blocks that the header and the checkpoint name.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{ARENA_START, Memory, TOTAL_BYTES};

pub struct Arena {
    pub memory: Memory,
    /// The start and end of each free range. No two touch.
    free: Mutex<BTreeMap<usize, usize>>,
}

/// A block's start and length in one word, so that it can be published atomically.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent(pub u64);

/// Bytes that do not change, and are not overwritten until this is dropped.
pub struct Block {
    arena: Arc<Arena>,
    start: usize,
    end: usize,
}

impl Arena {
    pub fn new(memory: Memory) -> Arc<Self> {
        Arc::new(Self { memory, free: Mutex::new([(ARENA_START, TOTAL_BYTES)].into()) })
    }

    /// Copies `bytes`, which must not be empty, into the first free range that has room.
    pub fn store(self: &Arc<Self>, bytes: &[u8]) -> Option<Block> {
        let mut free = self.free.lock();
        let (&start, _) = free.iter().find(|&(start, end)| end - start >= bytes.len())?;
        let block = self.take(&mut free, start, start + bytes.len())?;
        drop(free);
        self.memory.write(start, bytes);
        Some(block)
    }

    /// Takes a block that an earlier process stored. `None` if that range is not free.
    pub fn claim(self: &Arc<Self>, Extent(word): Extent) -> Option<Block> {
        let (start, length) = ((word >> 32) as usize, word as u32 as usize);
        self.take(&mut self.free.lock(), start, start + length)
    }

    /// Gives free pages back to the system.
    pub fn release_free_pages(&self) {
        self.free.lock().iter().for_each(|(&start, &end)| self.memory.release(start..end));
    }

    fn take(
        self: &Arc<Self>,
        free: &mut BTreeMap<usize, usize>,
        start: usize,
        end: usize,
    ) -> Option<Block> {
        let (&from, &to) = free.range(..=start).next_back()?;
        if start == end || end > to {
            return None;
        }
        free.remove(&from);
        free.extend([(from, start), (end, to)].into_iter().filter(|(start, end)| start < end));
        Some(Block { arena: self.clone(), start, end })
    }
}

impl Block {
    pub fn extent(&self) -> Extent {
        Extent((self.start as u64) << 32 | (self.end - self.start) as u64)
    }

    pub fn read(&self) -> Vec<u8> {
        self.arena.memory.read(self.start..self.end)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut free = self.arena.free.lock();
        let before = free.range(..self.start).next_back().filter(|(_, end)| **end == self.start);
        let start = before.map_or(self.start, |(&start, _)| start);
        let end = free.remove(&self.end).unwrap_or(self.end);
        free.insert(start, end);
    }
}

#[test]
fn blocks_never_overlap_and_freed_ones_merge() {
    let arena = Arena::new(Memory::map(None).unwrap());
    let (mut random, mut held) = (fastrand::Rng::with_seed(7), Vec::new());
    for round in 0..2000 {
        let bytes = vec![round as u8; random.usize(1..9000)];
        held.push((arena.store(&bytes).unwrap(), bytes));
        if random.bool() {
            held.swap_remove(random.usize(..held.len()));
        }
    }
    arena.release_free_pages();
    assert!(held.iter().all(|(block, bytes)| block.read() == *bytes));
    assert!(arena.claim(held[0].0.extent()).is_none());
    drop(held);
    assert_eq!(*arena.free.lock(), [(ARENA_START, TOTAL_BYTES)].into());
}
