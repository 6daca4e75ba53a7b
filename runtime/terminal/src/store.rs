//! A terminal's state in shared memory, from which another process can take it over at any instant.
//!
//! The memory holds a header, a [`Journal`] of the output since the last checkpoint, and an
//! [`Arena`] with that checkpoint, the scrollback and the owner's [`Note`]. Only one process writes
//! at a time. It can be killed between any two instructions, so each change is prepared in free
//! space and then published by storing one word of the header.

mod arena;
mod journal;
mod memory;
mod note;

pub use self::arena::{Arena, Block, Extent};
pub use self::journal::{Journal, READ_BYTES};
pub use self::memory::Memory;
pub use self::note::{MAX_NOTE_BYTES, Note};

// The layout. Changing it needs a new `keeper::PROTOCOL`.
const JOURNAL_START: usize = 1 << 10;
const ARENA_START: usize = 1 << 20;
/// Room for a full scrollback, two checkpoints and two notes. Only pages in use take memory.
const TOTAL_BYTES: usize = 96 << 20;

// The words of the header.
const NOTE_EXTENT: usize = 0;
/// When the program last wrote, in microseconds since 1970.
const LAST_OUTPUT: usize = 1;
/// Which of the journal's two slots is valid.
const CURRENT_SLOT: usize = 2;
const FIRST_SLOT: usize = 3;
