//! `b7 address`

use std::io::{self, Write};

use buster7_core::api::{SPEC, tool};
use serde_json::json;
use specsmith_daemon::Client;
use specsmith_mcp::{Result, Via};

use super::block_on;
use crate::connection::{home, local};
use crate::forwarder::explain;
use crate::reach;

/// Always prints the local daemon's address and ignores any saved server, because scripts send the
/// local token to this address.
pub fn run() -> Result<()> {
    let client = Client::new(&SPEC, local(home()?));
    block_on(async {
        // Any call starts the daemon.
        let started = client.call(tool::STATUS, json!({}), Via::Cli).await;
        started.map_err(|failure| explain(&failure, client.target()))?;
        let _ = writeln!(io::stdout(), "{}", reach::local_address(&client).await?);
        Ok(())
    })?
}
