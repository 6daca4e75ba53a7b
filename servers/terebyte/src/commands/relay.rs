//! `terebyte relay`

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};

use clap::{Args, value_parser};
use specsmith_mcp::{Error, Result};
use terebyte_relay::{Folder, HeaderName, Limits, Relay, SharedStore};

use crate::flags::Flags;

#[derive(Args)]
pub struct Options {
    /// The address and port to serve; 0.0.0.0:7420 lets other computers in
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = address)]
    listen: SocketAddr,
    /// The token that creates rooms; off loopback, a relay with no --database can make its own
    #[arg(long, env = "TEREBYTE_RELAY_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// For many relays side by side: their PostgreSQL, as postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", env = "TEREBYTE_RELAY_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// With --database: their bucket, as s3://BUCKET/PREFIX, with its keys in the AWS_ variables
    #[arg(long, value_name = "URL", env = "TEREBYTE_RELAY_BLOBS", hide_env_values = true)]
    blobs: Option<String>,
    /// Move this home's rooms from SQLite into --database and --blobs, and then exit
    #[arg(long, requires_all = ["database", "blobs"])]
    migrate: bool,
    /// With a token: the most that a room may hold
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().room_bytes >> 20)]
    room_quota: u64,
    /// With a token: the most rooms that a member may have
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().rooms_per_member)]
    max_rooms: u64,
    /// With a token: the requests that each door may make in a second
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().requests_per_second)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// Behind a proxy: the header in which it gives each client's address, such as X-Forwarded-For
    #[arg(long, value_name = "NAME")]
    forwarded_header: Option<HeaderName>,
}

pub fn run(flags: &Flags, options: Options) -> Result<()> {
    let Options { listen, token, room_quota, max_rooms, rate, forwarded_header, .. } = options;
    let shared = shared_store(options.database, options.blobs)?;
    if options.migrate {
        let store = shared.ok_or_else(|| Error::new("--migrate needs --database and --blobs."))?;
        return migrate(&Folder::of(&flags.settings()?.home)?, &store);
    }
    let is_private = listen.ip().is_loopback() && forwarded_header.is_none();
    let mut access = match token {
        None if is_private => "Anyone on this computer may create rooms.".to_owned(),
        _ => "Creating a room needs the token.".to_owned(),
    };
    let limits = Limits {
        room_bytes: room_quota.saturating_mul(1 << 20),
        rooms_per_member: max_rooms,
        requests_per_second: rate,
        ..Limits::default()
    };
    let options = terebyte_relay::Options { listen, token, limits, forwarded_header };
    let (relay, store) = if let Some(store) = shared {
        (Relay::start_shared(&store, options)?, "the database and the bucket".to_owned())
    } else {
        let folder = Folder::of(&flags.settings()?.home)?;
        if options.token.is_none() && !is_private {
            let file = folder.token_path();
            access = format!("Creating a room needs the token in {}.", file.display());
        }
        (Relay::start(&folder, options)?, folder.path().display().to_string())
    };
    relay.stop_on_signals()?;
    let address = relay.address();
    let _ = writeln!(
        io::stdout(),
        "The relay listens on http://{address}\nIts store is {store}.\n{access}"
    );
    relay.wait();
    Ok(())
}

#[cfg(feature = "postgres")]
fn migrate(folder: &Folder, store: &SharedStore) -> Result<()> {
    let progress = |done, count| _ = writeln!(io::stderr(), "Copied room {done} of {count}.");
    let migrated = folder.migrate(store, progress)?;
    let _ = writeln!(
        io::stdout(),
        "Rooms now in the database and the bucket: {}. Start the relay again without --migrate. \
         If its address or token changes, give clients the new one.\n\
         The old store is in {}. Delete it once all is well: erasing a file does not reach it.",
        migrated.rooms,
        migrated.old_store.display()
    );
    Ok(())
}

#[cfg(not(feature = "postgres"))]
fn migrate(_: &Folder, _: &SharedStore) -> Result<()> {
    Err(Error::new(
        "This terebyte was built without the feature `postgres`. Build it with its default features.",
    ))
}

/// Requires both options or neither. With only one, half of the store would be on this computer,
/// where the other relays could not reach it.
fn shared_store(
    database: Option<String>,
    blobs: Option<String>,
) -> io::Result<Option<SharedStore>> {
    match [database, blobs].map(|url| url.filter(|url| !url.trim().is_empty())) {
        [Some(database), Some(blobs)] => Ok(Some(SharedStore { database, blobs })),
        [None, None] => Ok(None),
        _ => Err(io::Error::other("--database and --blobs go together. Give both, or neither.")),
    }
}

fn address(typed: &str) -> Result<SocketAddr, &'static str> {
    let found = typed.to_socket_addrs().ok().and_then(|mut found| found.next());
    found.ok_or("give an address and a port, such as 127.0.0.1:7420")
}
