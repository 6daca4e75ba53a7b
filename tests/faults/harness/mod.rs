//! What the three products' fault tests share. `tests/faults/run` runs them at full size.

#![allow(dead_code, unused_imports, reason = "each product's tests use a part")]

mod cable;
mod damage;
mod ledger;
mod machine;
mod processes;
mod storm;
mod writers;

pub use cable::Cable;
pub use damage::each_damage;
pub use ledger::{Answer, Ledger, Words, names_in};
pub use machine::{Clock, DISK_IS_FULL, Disk};
pub use processes::{Orphans, daemon_of, deep_folder, kill, kill_daemon};
pub use storm::{Fault, Storm, setting};
pub use writers::{Clients, Mcp};
