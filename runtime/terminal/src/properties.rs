//! What holds for any output and any key's name. `tests/fuzz` checks the same of its own inputs.

pub mod keys;
pub mod osc;
pub mod takeover;
