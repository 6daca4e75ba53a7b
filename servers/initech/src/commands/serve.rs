//! `initech serve`

use specsmith_mcp::{Result, log_to_stderr};

use crate::host::Host;

pub fn run() -> Result<()> {
    log_to_stderr();
    Host::claim()?.run(async |fleet, _banner| {
        fleet.quit_requested().await;
        Ok(())
    })
}
