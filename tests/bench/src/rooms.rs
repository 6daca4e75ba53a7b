//! terebyte: reading, saving and putting files, and how that grows with a room and its writers.

mod computer;
mod crowd;
mod folders;
mod growth;
mod large;
mod small;

use crate::Job;

pub const JOBS: &[Job] = &[
    ("small-files", small::read_and_write),
    ("large-file", large::put),
    ("sync", folders::sync),
    ("watch", folders::watch),
    ("many-files", growth::files),
    ("long-log", growth::log),
    ("many-writers", crowd::saves),
];
