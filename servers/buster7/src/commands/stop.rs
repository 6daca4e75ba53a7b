//! `b7 stop`

use std::io::{self, Write};

use specsmith_mcp::Result;

use super::block_on;
use crate::connection::home;

pub fn run() -> Result<()> {
    let was_running = block_on(specsmith_daemon::stop(&home()?))??;
    let news = if was_running { "has stopped" } else { "was not running" };
    let _ = writeln!(io::stdout(), "The local daemon {news}.");
    Ok(())
}
