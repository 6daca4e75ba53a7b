//! Properties that hold for every path, pairing code, entry and list of parts. `tests/fuzz` runs
//! the same checks on its own inputs.

pub mod codes;
pub mod entries;
mod forger;
pub mod parts;
pub mod paths;
mod script;
