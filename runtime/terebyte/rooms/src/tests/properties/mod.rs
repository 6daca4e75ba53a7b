//! Properties that hold for every path, pairing code and entry. `tests/fuzz` runs the same checks
//! on its own inputs.

pub mod codes;
pub mod entries;
mod forger;
pub mod paths;
mod script;
