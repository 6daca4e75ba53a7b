//! The text format of pinned exchanges: `specsmith-testing` writes it, `specsmith docs` reads it.
//!
//! ```text
//! transcript 1 of notes
//!
//! # An optional remark.
//! > call add_note {"text":"Buy milk"}
//! < ok
//! | {"id":1,"text":"Buy milk"}
//!
//! > run add_note notes add '' --json
//! < refused
//! | text: must not be empty
//! ```

mod snapshots;
mod transcript;

pub use snapshots::{Snapshot, read_snapshots};
pub use transcript::{Exchange, Kind, Status, Transcript};
