//! `initech` with no command.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use specsmith_mcp::{Error, Result};

use crate::host::Host;

pub fn run() -> Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::new(
            "initech needs a terminal to draw in. Run `initech serve` for a fleet without a screen.",
        ));
    }
    let host = Host::claim()?;
    log_to_file(host.state_folder())?;
    host.run(crate::tui::run)
}

/// The log of the run before is kept, to look into a crash.
fn log_to_file(folder: &Path) -> io::Result<()> {
    let path = folder.join("initech.log");
    let _first_run = fs::rename(&path, folder.join("initech.log.old"));
    let file = File::options().create(true).append(true).mode(0o600).open(path)?;
    tracing_subscriber::fmt().with_writer(file).with_target(false).init();
    Ok(())
}
