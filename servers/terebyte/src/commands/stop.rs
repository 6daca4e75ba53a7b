//! `terebyte stop`

use std::io::{self, Write};

use specsmith_mcp::Result;
use terebyte_relay::Folder;

use crate::flags::Flags;

pub fn run(flags: &Flags) -> Result<()> {
    let was_running = Folder::of(&flags.settings()?.home)?.stop()?;
    let news = if was_running { "has stopped" } else { "was not running" };
    let _ = writeln!(io::stdout(), "The local relay {news}.");
    Ok(())
}
