//! What a new server may be called. Cargo, rustc and the spec must all take the name.

use specsmith_spec::names;

use crate::failure::{Failure, Result};

/// Clients join this name to a tool's, and cap the two together.
const MAX_LENGTH: usize = 40;

/// Cargo's folders beside a binary, and the crates that come with Rust.
const RESERVED: [&str; 9] =
    ["build", "deps", "examples", "incremental", "alloc", "core", "proc_macro", "std", "test"];

pub fn check(name: &str) -> Result {
    let identifier = name.replace('-', "_");
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    let fault = if name.contains('/') {
        "it is a path; go to the parent folder and give only a name".into()
    } else if !name.starts_with(|first: char| first.is_ascii_lowercase())
        || !identifier.split('_').all(is_word)
    {
        "use words of a-z and 0-9 joined by - or _, starting with a letter, such as my-notes".into()
    } else if name.len() > MAX_LENGTH {
        format!("use at most {MAX_LENGTH} characters, so that clients have room for a tool's name")
    } else if names::member(&identifier) != identifier {
        format!("it is a Rust keyword; try {name}-server")
    } else if RESERVED.contains(&identifier.as_str()) {
        format!("Cargo reserves it; try {name}-server")
    } else if identifier.split('_').next() == Some("specsmith") {
        format!("specsmith's own packages are named like that; try my-{name}")
    } else {
        return Ok(());
    };
    Err(Failure::new(format!("{name:?} cannot name a server: {fault}")))
}
