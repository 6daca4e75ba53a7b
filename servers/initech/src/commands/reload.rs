//! `initech reload`

use std::io::{self, Write};

use initech_core::api::SPEC;
use specsmith_mcp::Result;
use specsmith_mcp::cli::block_on;

use crate::client::{FleetClient, only_local};

pub fn run(fleet: &FleetClient) -> Result<()> {
    let project = match &fleet.project {
        Some(project) if project.is_up()? => project,
        None if fleet.is_remote() => return Err(only_local("reload")),
        _ => return Err(fleet.absent()),
    };
    block_on(project.reload())??;
    let version = SPEC.version;
    let _closed = writeln!(io::stdout(), "Reloaded. initech {version} runs the same agents.");
    Ok(())
}
