//! Kills, cut connections and damaged files, as `spec/docs/faults.md` promises to bear them.

#![cfg(target_os = "linux")]

mod files;
#[path = "../faults/harness/mod.rs"]
mod harness;
mod kills;
mod machine;
