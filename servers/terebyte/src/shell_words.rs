//! This program and its home, quoted for commands that a person or an agent is told to run.

use std::env;

use shlex::try_quote;
use specsmith_mcp::Result;

use crate::flags::{HOME_VARIABLE, home};

pub fn program() -> Result<String> {
    Ok(try_quote(&env::current_exe()?.to_string_lossy())?.into_owned())
}

/// `TEREBYTE_HOME=…`, if the variable chose the home.
pub fn home_assignment() -> Result<Option<String>> {
    if env::var_os(HOME_VARIABLE).is_none_or(|home| home.is_empty()) {
        return Ok(None);
    }
    Ok(Some(try_quote(&format!("{HOME_VARIABLE}={}", home()?.path().display()))?.into_owned()))
}

/// The shell command that starts this program with this home, whatever the shell's environment.
pub fn program_in_home() -> Result<String> {
    let prefix = home_assignment()?.map(|home| format!("env {home} ")).unwrap_or_default();
    Ok(prefix + &program()?)
}
