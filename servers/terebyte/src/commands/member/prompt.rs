//! Reads secrets, either from a terminal without echo or from a script.

use std::io::{self, IsTerminal, Read, Write};

use specsmith_mcp::{Error, Result};
use terebyte_core::member::MIN_PASSPHRASE_LENGTH;

use super::say;

const VARIABLE: &str = "TEREBYTE_PASSPHRASE";
/// The most bytes that are read from standard input for a passphrase or the recovery words.
const MAX_INPUT: u64 = 64 * 1024;

/// Gets the passphrase from the environment or the terminal. It never reads a pipe, which may hold
/// the command's own input or never end.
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

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Prompts until the member has chosen a passphrase, or has typed "yes" to go without one.
pub fn passphrase_or_none() -> Result<Option<String>> {
    if let Some(passphrase) = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty()) {
        return Ok(Some(passphrase));
    }
    say("Choose a passphrase for your keys. Without one, any agent that can run commands as you \
         can read them, open every room and give itself doors.")?;
    loop {
        let first = rpassword::prompt_password("New passphrase (or Enter for none): ")?;
        if first.is_empty() {
            write!(io::stderr(), "Go without a passphrase? Type yes: ")?;
            let mut answer = String::new();
            if io::stdin().read_line(&mut answer)? == 0 {
                return Err(Error::new("No passphrase was chosen, so nothing was done."));
            }
            if answer.trim().eq_ignore_ascii_case("yes") {
                return Ok(None);
            }
        } else if first.chars().count() < MIN_PASSPHRASE_LENGTH {
            say(&format!("That is too short. Use at least {MIN_PASSPHRASE_LENGTH} characters."))?;
        } else if rpassword::prompt_password("Once more: ")? == first {
            return Ok(Some(first));
        } else {
            say("The two differ. Try again.")?;
        }
    }
}

pub fn recovery_words() -> Result<String> {
    match io::stdin().is_terminal() {
        true => Ok(rpassword::prompt_password("Recovery words, on one line (hidden): ")?),
        false => piped(),
    }
}

fn piped() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_INPUT).read_to_end(&mut bytes)?;
    let decoded = terebyte_core::text::decode(&bytes);
    Ok(decoded.map_err(|why| Error::new(format!("Cannot read standard input: {why}.")))?.text)
}
