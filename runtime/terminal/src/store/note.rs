//! Data that a terminal's owner stores with it, for the next owner to read.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::{Arena, Block, Extent, NOTE_EXTENT};

/// The largest note, as JSON.
pub const MAX_NOTE_BYTES: usize = 8 << 20;

pub struct Note {
    arena: Arc<Arena>,
    block: Option<Block>,
}

impl Note {
    /// Call before anything is stored in `arena`, which could overwrite the note.
    pub fn claim(arena: &Arc<Arena>) -> Self {
        let extent = Extent(arena.memory.word(NOTE_EXTENT).load(SeqCst));
        Self { arena: arena.clone(), block: arena.claim(extent) }
    }

    pub fn read(&self) -> Vec<u8> {
        self.block.as_ref().map(Block::read).unwrap_or_default()
    }

    pub fn replace(&mut self, json: &[u8]) -> io::Result<()> {
        let length = json.len();
        let block = (length <= MAX_NOTE_BYTES).then(|| self.arena.store(json)).flatten();
        let block = block.ok_or_else(|| {
            io::Error::other(format!("there is no room for a note of {length} bytes"))
        })?;
        self.arena.memory.word(NOTE_EXTENT).store(block.extent().0, SeqCst);
        self.block = Some(block);
        Ok(())
    }
}
