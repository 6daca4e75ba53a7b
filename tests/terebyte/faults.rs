//! Kills, cut connections and damaged files. `spec/docs/compatibility.md` says what must hold.

#![cfg(target_os = "linux")]

mod files;
#[path = "../faults/harness/mod.rs"]
mod harness;
mod kills;
mod locked;
mod machine;
mod unresponsive;
