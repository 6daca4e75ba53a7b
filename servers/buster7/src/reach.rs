//! How to reach a daemon, given where it listens.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use specsmith_daemon::Client;
use specsmith_mcp::{Error, Result};
use tokio::process::Command;

use crate::forwarder::explain;

/// The local port of the SSH tunnel. It differs from the default port, which the other machine's
/// own daemon may be using.
const TUNNEL_PORT: u16 = 9787;

/// Where a program on this machine reaches the local daemon, which may have taken any free port.
pub async fn local_address(client: &Client) -> Result<SocketAddr> {
    let greeting = client.greet().await.map_err(|failure| explain(&failure, client.target()))?;
    let listening = greeting.address.ok_or_else(|| Error::new("The daemon listens on no port."))?;
    let mut listening: SocketAddr = listening.parse()?;
    match listening {
        _ if !listening.ip().is_unspecified() => {}
        SocketAddr::V4(_) => listening.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => listening.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    Ok(listening)
}

/// The command line for another machine, with `TOKEN` in place of the token.
pub async fn remote_connect_command(listening: SocketAddr) -> String {
    let connect = |server: String| format!("b7 connect {} --token TOKEN", quoted(&server));
    if listening.ip().is_loopback() {
        let (tunnel, host) = (format!("{TUNNEL_PORT}:{listening}"), host_name().await);
        let connect = connect(format!("127.0.0.1:{TUNNEL_PORT}"));
        format!(
            "ssh -fN -o ExitOnForwardFailure=yes -L {} {} && {connect}",
            quoted(&tunnel),
            quoted(&host)
        )
    } else if listening.ip().is_unspecified() {
        connect(format!("{}:{}", host_name().await, listening.port()))
    } else {
        connect(listening.to_string())
    }
}

async fn host_name() -> String {
    match Command::new("uname").arg("-n").output().await {
        Ok(output) if output.status.success() => {
            String::from_utf8_lossy(&output.stdout).trim().to_owned()
        }
        _ => "HOST".to_owned(),
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
