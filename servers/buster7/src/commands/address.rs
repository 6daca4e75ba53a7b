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

/// Ignores any saved server, since the local daemon's token goes to the address that this prints.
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
