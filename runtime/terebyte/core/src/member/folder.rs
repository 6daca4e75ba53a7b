//! Transfers files between a folder on this computer and a room, for `put`, `get` and `sync`.
//!
//! Each file has three states: on disk, in the room, and as it was when the two sides last agreed.
//! A pass surveys these states, plans a step for each file that differs, sends, and then fetches.
//! It records a new agreed state only once both sides have stored the file durably, so a pass that
//! is killed loses nothing.

mod agreed;
mod disk;
mod draft;
mod fetch;
mod ignored;
mod inbox;
mod mapping;
mod moves;
mod partial;
mod pass;
mod path_check;
mod plan;
mod reconcile;
mod report;
mod scope;
mod send;
mod stamp;
mod survey;
mod transfer;
mod walk;
mod watcher;

pub(super) use self::ignored::{Filter, Reason};
pub(super) use self::mapping::{Mapping, absolute};
pub use self::pass::EMPTIED;
pub(super) use self::pass::{Direction, Job};
pub(super) use self::path_check::PathCheck;
pub use self::report::Report;
pub(super) use self::send::MAX_CACHED_FILES;
pub use self::watcher::{FolderWatcher, SyncEvent};
