//! Documents, pictures and other encodings, as agents and the member read, search and copy them.

mod copying;
mod encodings;
mod kinds;
mod pictures;
pub mod samples;
mod searching;
mod worker;
