//! `initech` with no command.

use std::env;
use std::io::{self, Write};

use initech_core::{StartMode, refusal, variables};
use specsmith_mcp::cli::block_on;
use specsmith_mcp::{Error, Result};
use specsmith_screen::Screen;

use super::down::wait_until_gone;
use crate::client::{FleetClient, pane_socket};
use crate::project::Project;
use crate::window::{self, Ending};

const DETACHED: &str =
    "The fleet is still running. `initech` returns to it, and `initech down` stops it.";

pub fn run(start_mode: StartMode) -> Result<()> {
    let pane = env::var(variables::AGENT).ok().filter(|agent| !agent.is_empty());
    if let Some(agent) = pane.filter(|_| env::var_os(variables::SUPERVISOR).is_none()) {
        return Err(refusal(&agent, "open a window"));
    }
    if !Screen::is_available() {
        return Err(Error::new(
            "initech needs a terminal to draw in. Run `initech serve` for a fleet without a screen.",
        ));
    }
    let project = Project::here()?;
    if pane_socket() == Some(project.home.socket_path()) {
        return Err(Error::new(
            "This is a pane of that fleet, and a window here would show itself. Open one in \
             another terminal.",
        ));
    }
    let is_up = project.is_up()?;
    if is_up && start_mode == StartMode::Fresh {
        return Err(project.already_runs());
    }
    let theme = Screen::theme();
    let words = block_on(async {
        if !is_up {
            project.ensure_daemon(start_mode, theme).await?;
        }
        match window::show(&FleetClient::of(project.clone()), &project, theme).await? {
            Ending::Detached => Ok(DETACHED),
            Ending::Stopped => wait_until_gone(&project).await.map(|()| "The fleet has stopped."),
        }
    })??;
    let _closed = writeln!(io::stdout(), "{words}");
    Ok(())
}
