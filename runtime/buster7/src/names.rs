//! Checks and makes the names and ids of sessions, projects and worktrees.

use specsmith_mcp::{Error, Result};

/// `parameter` is the name under which the caller gave `name`.
pub fn check(parameter: &str, name: Option<&str>) -> Result<()> {
    if name.is_some_and(|name| name.trim() != name || name.contains(char::is_control)) {
        return Err(Error::invalid_arguments(format!(
            "{parameter} must hold no control character, and no space at either end."
        )));
    }
    Ok(())
}

/// `name`, or else the first of `name-2`, `name-3`… that is not taken.
pub fn first_free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut candidate, mut number) = (name.to_owned(), 1);
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{name}-{number}");
    }
    candidate
}

pub fn random_hex<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| Error::new(error.to_string()))?;
    Ok(hex::encode(bytes))
}
