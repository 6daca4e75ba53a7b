//! `b7 restart`

use std::io::{self, Write};

use buster7_core::api::{SPEC, StatusOutput, tool};
use serde_json::json;
use specsmith_daemon::{Client, Restart, restart};
use specsmith_mcp::{Error, Result, Via};

use super::block_on;
use crate::connection::{home, local};
use crate::forwarder::explain;

pub fn run() -> Result<()> {
    let home = home()?;
    block_on(async {
        let verb = match restart(&home).await? {
            Restart::Done(_) => "restarted",
            Restart::NotRunning => "started",
            Restart::Refused(daemon) => {
                return Err(Error::new(format!(
                    "The daemon is version {}, and cannot pass its sessions on. Run `b7 stop` when \
                     they may end; the next call starts a new daemon.",
                    daemon.version
                )));
            }
        };
        let client = Client::new(&SPEC, local(home));
        let reply = client.call(tool::STATUS, json!({}), Via::Cli).await;
        let reply = reply.map_err(|failure| explain(&failure, client.target()))?;
        let StatusOutput { version, sessions, .. } = serde_json::from_str(&reply.text)?;
        let count = sessions.idle + sessions.running + sessions.waiting + sessions.exited;
        let plural = if count == 1 { "" } else { "s" };
        let _ = writeln!(
            io::stdout(),
            "The local daemon has {verb} as version {version}, with {count} session{plural}."
        );
        Ok(())
    })?
}
