//! `initech daemon`, the hidden command that runs a fleet in the background.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::{env, io};

use initech_core::StartMode;
use specsmith_mcp::{Result, Subset};
use specsmith_terminal::Theme;

use crate::host::Host;

pub fn run(folder: &Path, start_mode: StartMode, theme: Option<Theme>) -> Result<()> {
    env::set_current_dir(folder)?;
    let host = Host::claim(start_mode)?;
    log_to_file(host.project.home.path())?;
    host.run(theme.unwrap_or_default(), Subset::default())
}

/// The previous run's log is kept, so that a crash can be investigated.
fn log_to_file(folder: &Path) -> io::Result<()> {
    let path = folder.join("initech.log");
    let _first_run = fs::rename(&path, folder.join("initech.log.old"));
    let file = File::options().create(true).append(true).mode(0o600).open(path)?;
    tracing_subscriber::fmt().with_writer(file).with_target(false).init();
    Ok(())
}
