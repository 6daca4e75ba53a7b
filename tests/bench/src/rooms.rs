//! terebyte: reading, saving and putting files, and how that grows with a room and its writers.

mod computer;
mod crowd;
mod documents;
mod edits;
mod far;
mod folders;
mod growth;
mod large;
mod proxy;
mod small;

pub use self::far::with_far_relay;
use crate::Job;

pub const JOBS: &[Job] = &[
    ("small-files", small::read_and_write),
    ("documents", documents::first_read),
    ("room-search", documents::second_search),
    ("many-doors", small::many_doors),
    ("large-file", large::put_and_get),
    ("small-edit", edits::one_line),
    ("far-relay", far::folders),
    ("sync", folders::sync),
    ("watch", folders::watch),
    ("many-files", growth::files),
    ("long-log", growth::log),
    ("many-writers", crowd::saves),
];
