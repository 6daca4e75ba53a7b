//! The addresses at which clients find the MCP server, and the line that announces it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use specsmith_mcp::http::Token;

pub const NO_SERVER: &str = "MCP: off (initech.yaml has no mcp_port)";
const MAX_SHOWN: usize = 8;
/// Interfaces that lead only to containers and virtual machines.
const BRIDGES: [&str; 7] = ["docker", "br-", "veth", "virbr", "vmnet", "bridge", "cni"];

pub fn line(url: &str, token: &Token) -> String {
    let secret = token.expose();
    let start: String = secret.chars().take(MAX_SHOWN.min(secret.len() / 4)).collect();
    format!("MCP: {url} (token: {start}...)")
}

/// The URL for a client on another machine, if the bind address allows one to connect.
pub fn public_url(bound: SocketAddr) -> String {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let working = interfaces.iter().filter(|each| each.is_oper_up());
    let host = host(bound.ip(), working.map(|each| (each.name.as_str(), each.ip())));
    format!("http://{}/mcp", SocketAddr::new(host, bound.port()))
}

/// For a client on this machine.
pub fn local_url(bound: SocketAddr) -> String {
    if bound.ip().is_unspecified() || bound.ip() == Ipv4Addr::LOCALHOST {
        return format!("http://localhost:{}/mcp", bound.port());
    }
    format!("http://{bound}/mcp")
}

fn host<'a>(bind: IpAddr, interfaces: impl Iterator<Item = (&'a str, IpAddr)>) -> IpAddr {
    if !bind.is_unspecified() {
        return bind;
    }
    let usable = interfaces.filter(|(_, address)| match address {
        IpAddr::V4(address) => !address.is_loopback() && !address.is_link_local(),
        IpAddr::V6(address) => {
            bind.is_ipv6() && !address.is_loopback() && !address.is_unicast_link_local()
        }
    });
    let best = usable.min_by_key(|(name, address)| {
        let is_private = matches!(address, IpAddr::V4(address) if address.is_private());
        (BRIDGES.iter().any(|bridge| name.starts_with(bridge)), address.is_ipv6(), !is_private)
    });
    let loopback =
        if bind.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
    best.map_or(loopback, |(_, address)| address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_the_one_that_most_clients_can_reach() {
        let worst_first = [
            ("lo", "127.0.0.1"),
            ("docker0", "172.17.0.1"),
            ("tailscale0", "100.64.0.7"),
            ("eth0", "192.168.1.100"),
        ];
        let chosen = |bind: &str, count: usize| {
            let useless = [("eth1", "169.254.3.4"), ("eth1", "fe80::1")];
            let all = useless.iter().chain(&worst_first[..count]);
            host(bind.parse().unwrap(), all.map(|(name, ip)| (*name, ip.parse().unwrap())))
                .to_string()
        };
        for (index, (_, address)) in worst_first.iter().enumerate() {
            assert_eq!(chosen("0.0.0.0", index + 1), *address);
        }
        assert_eq!(chosen("::", 1), "::1");
        assert_eq!(chosen("100.64.0.7", 4), "100.64.0.7");
    }
}
