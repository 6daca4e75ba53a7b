//! `initech init`

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;

use initech_core::config::{FILE_NAME, Worktrees};
use specsmith_mcp::{Error, Result};

const TEMPLATE: &str = include_str!("initech.template.yaml");

pub fn run() -> Result<()> {
    let here = std::env::current_dir()?;
    let text = match Worktrees::of(&here, &here) {
        Ok(_) => TEMPLATE.replace("# worktrees: true", "worktrees: true"),
        Err(_) => TEMPLATE.to_owned(),
    };
    // Owner-only, since a token may be put in it.
    let file = File::options().write(true).create_new(true).mode(0o600).open(FILE_NAME);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
        Error::new(match error.kind() {
            ErrorKind::AlreadyExists => {
                format!("{FILE_NAME} is already here. Edit it, or move it away to start afresh.")
            }
            _ => format!("Cannot write {FILE_NAME}: {error}. Go to a folder of your own."),
        })
    })?;
    let _closed =
        writeln!(io::stdout(), "Wrote {FILE_NAME}. Name your agents in it, then run `initech`.");
    Ok(())
}
