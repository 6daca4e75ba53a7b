//! The first keys, `backup`, `recover`, `lock` and `unlock`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use specsmith_mcp::{Error, Result};
use terebyte_core::member::{Member, Status};
use terebyte_rooms::Seed;

use super::{prompt, say};

/// On a terminal, asks for a passphrase and creates the member's first keys. A script is not asked.
pub fn begin_on_a_terminal(member: &Member) -> Result<()> {
    if prompt::is_interactive() && member.status()? == Status::NoMember {
        member.begin(prompt::passphrase_or_none()?.as_deref())?;
    }
    Ok(())
}

pub fn backup(member: &Member, file: &Path, force: bool) -> Result<()> {
    say(&member.backup_to(file, force)?)
}

pub fn recover(member: &Member, backup: Option<&Path>) -> Result<()> {
    let open = |path: &Path| {
        File::open(path)
            .map_err(|error| Error::new(format!("Cannot read {}: {error}.", path.display())))
    };
    let mut backup = backup.map(open).transpose()?;
    let backup = backup.as_mut().map(|file| file as &mut dyn Read);
    let words = prompt::recovery_words()?;
    Seed::from_words(&words)?;
    let asks = prompt::is_interactive() && member.status()? != Status::Unlocked;
    let passphrase = if asks { prompt::passphrase_or_none()? } else { None };
    say(&member.recover(&words, passphrase.as_deref(), backup)?)
}

pub fn lock(member: &Member) -> Result<()> {
    if member.status()? == Status::Locked {
        return say("Already locked. To change the passphrase, unlock and then lock again.");
    }
    member.recovery_words()?;
    member.lock(&prompt::new_passphrase()?)?;
    say("Locked. Each member command now asks for the passphrase. Agents keep their doors.")
}

pub fn unlock(member: &Member) -> Result<()> {
    if member.status()? != Status::Locked {
        member.recovery_words()?;
        return say("There is no lock to take off.");
    }
    member.unlock(&prompt::passphrase()?)?;
    say("Unlocked. Any program that runs as you can now read your keys.")
}
