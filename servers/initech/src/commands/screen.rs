//! `initech` with no command.

use std::env;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use initech_core::{AGENT_VARIABLE, SUPERVISOR_VARIABLE, refusal};
use specsmith_mcp::{Error, Result};
use specsmith_screen::Screen;

use crate::host::Host;

pub fn run() -> Result<()> {
    let pane = env::var(AGENT_VARIABLE).ok().filter(|agent| !agent.is_empty());
    if let Some(agent) = pane.filter(|_| env::var_os(SUPERVISOR_VARIABLE).is_none()) {
        return Err(refusal(&agent, "open a window"));
    }
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::new(
            "initech needs a terminal to draw in. Run `initech serve` for a fleet without a screen.",
        ));
    }
    let mut host = Host::claim()?;
    host.theme = Screen::theme().unwrap_or_default();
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
