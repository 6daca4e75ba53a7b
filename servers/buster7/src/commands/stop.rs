//! `b7 stop`

use std::io::{self, Write};

use buster7_core::{end_sessions, has_sessions};
use specsmith_daemon::Instance;
use specsmith_mcp::Result;

use super::block_on;
use crate::connection::home;

pub fn run() -> Result<()> {
    let home = home()?;
    let mut was_running = block_on(specsmith_daemon::stop(&home))??;
    // A daemon that was killed has left its sessions running.
    let mut ended = 0;
    if has_sessions(home.path()) {
        match Instance::claim(&home)? {
            Some(_instance) => ended = end_sessions(home.path())?,
            // A client has started a daemon meanwhile, which has adopted them.
            None => was_running |= block_on(specsmith_daemon::stop(&home))??,
        }
    }
    let message = match ended {
        _ if was_running => "has stopped.".to_owned(),
        0 => "was not running.".to_owned(),
        1 => "was not running. The session that it left has ended.".to_owned(),
        _ => format!("was not running. The {ended} sessions that it left have ended."),
    };
    let _ = writeln!(io::stdout(), "The local daemon {message}");
    Ok(())
}
