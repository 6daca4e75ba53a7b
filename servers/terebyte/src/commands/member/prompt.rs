//! Secrets: typed unseen on a terminal, or handed over by a script.

use std::io::{self, IsTerminal, Read};

use specsmith_mcp::{Error, Result};

const VARIABLE: &str = "TEREBYTE_PASSPHRASE";
const LONGEST_INPUT: u64 = 64 * 1024;

/// Never reads a pipe, which may hold the command's own input or never end.
pub fn passphrase_if_offered() -> Result<Option<String>> {
    match std::env::var(VARIABLE) {
        Ok(passphrase) if !passphrase.is_empty() => Ok(Some(passphrase)),
        _ if io::stdin().is_terminal() => Ok(Some(rpassword::prompt_password("Passphrase: ")?)),
        _ => Ok(None),
    }
}

pub fn passphrase() -> Result<String> {
    match passphrase_if_offered()? {
        Some(passphrase) => Ok(passphrase),
        None => Ok(piped()?.lines().next().unwrap_or_default().to_owned()),
    }
}

pub fn new_passphrase() -> Result<String> {
    let first = passphrase()?;
    let was_typed = std::env::var(VARIABLE).as_ref() != Ok(&first) && io::stdin().is_terminal();
    if was_typed && rpassword::prompt_password("Once more: ")? != first {
        return Err(Error::new("The two passphrases differ, so nothing was locked. Try again."));
    }
    Ok(first)
}

pub fn recovery_words() -> Result<String> {
    match io::stdin().is_terminal() {
        true => Ok(rpassword::prompt_password("Recovery words, on one line (hidden): ")?),
        false => piped(),
    }
}

fn piped() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(LONGEST_INPUT).read_to_end(&mut bytes)?;
    let decoded = terebyte_core::text::decode(&bytes);
    Ok(decoded.map_err(|why| Error::new(format!("Cannot read standard input: {why}.")))?.text)
}
