//! What holds for any output and any key's name. `tests/fuzz` checks the same of its own inputs.

mod keys;
mod osc;
mod takeover;
