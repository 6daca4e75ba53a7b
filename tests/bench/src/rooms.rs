//! terebyte: reading, saving and putting files, and how that grows with a room and its writers.

mod computer;
mod crowd;
mod documents;
mod folders;
mod growth;
mod large;
mod small;

use crate::Job;

pub const JOBS: &[Job] = &[
    ("small-files", small::read_and_write),
    ("documents", documents::first_read),
    ("search", documents::second_search),
    ("large-file", large::put),
    ("sync", folders::sync),
    ("watch", folders::watch),
    ("many-files", growth::files),
    ("long-log", growth::log),
    ("many-writers", crowd::saves),
];
