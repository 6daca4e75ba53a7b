//! What holds for any path, code and entry. `tests/fuzz` checks the same of its own inputs.

pub mod codes;
pub mod entries;
mod forger;
pub mod paths;
mod script;
