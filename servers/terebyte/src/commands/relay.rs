//! `terebyte relay`

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};

use clap::{Args, value_parser};
use specsmith_mcp::Result;
use terebyte_relay::{Folder, Limits, Relay};

use crate::flags::Flags;

#[derive(Args)]
pub struct Options {
    /// The address and port to serve; 0.0.0.0:7420 lets other computers in
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = address)]
    listen: SocketAddr,
    /// The token that creates rooms; off loopback, one is made if none is given
    #[arg(long, env = "TEREBYTE_RELAY_TOKEN", hide_env_values = true)]
    token: Option<String>,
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
}

pub fn run(flags: &Flags, options: Options) -> Result<()> {
    let Options { listen, token, room_quota, max_rooms, rate } = options;
    let folder = Folder::of(&flags.settings()?.home)?;
    let access = match &token {
        Some(_) => "Creating a room needs the token.".to_owned(),
        None if listen.ip().is_loopback() => "Anyone on this computer may create rooms.".to_owned(),
        None => format!("Creating a room needs the token in {}.", folder.token_path().display()),
    };
    let limits = Limits {
        room_bytes: room_quota.saturating_mul(1 << 20),
        rooms_per_member: max_rooms,
        requests_per_second: rate,
        ..Limits::default()
    };
    let relay = Relay::start(&folder, terebyte_relay::Options { listen, token, limits })?;
    relay.stop_on_signals()?;
    let (address, store) = (relay.address(), folder.path().display());
    let _ = writeln!(
        io::stdout(),
        "The relay listens on http://{address}\nIts store is {store}.\n{access}"
    );
    relay.wait();
    Ok(())
}

fn address(typed: &str) -> Result<SocketAddr, &'static str> {
    let found = typed.to_socket_addrs().ok().and_then(|mut found| found.next());
    found.ok_or("give an address and a port, such as 127.0.0.1:7420")
}
