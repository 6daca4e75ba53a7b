//! Gives each workspace ports of its own, so that their dev servers can run side by side.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::Path;

use specsmith_mcp::Result;
use specsmith_sqlite::rusqlite::{OptionalExtension, params};

use crate::store::Store;

/// Below the ports that Linux and macOS give to outgoing connections.
const PORTS: Range<u16> = 21000..32000;
const PORTS_EACH: u16 = 10;

/// The first of a workspace's ports, which it keeps while its folder exists. `None` if all are taken.
pub fn first_of(store: &Store, folder: &Path) -> Result<Option<u16>> {
    let path = folder.to_string_lossy();
    store.transact(|db| {
        let own = db.query_row("SELECT port FROM ports WHERE path = ?", [&path], |row| row.get(0));
        if let Some(port) = own.optional()? {
            return Ok(Some(port));
        }
        let mut select = db.prepare("SELECT port, path FROM ports")?;
        let given: Vec<(u16, String)> =
            select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let is_given =
            |port: &u16| given.iter().any(|(its, path)| its == port && Path::new(path).exists());
        let is_unused = |port: u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
        let mut blocks = PORTS.step_by(PORTS_EACH.into());
        let free =
            blocks.find(|first| !is_given(first) && (*first..first + PORTS_EACH).all(is_unused));
        if let Some(port) = free {
            db.execute(
                "INSERT OR REPLACE INTO ports (port, path) VALUES (?, ?)",
                params![port, path],
            )?;
        }
        Ok(free)
    })
}
