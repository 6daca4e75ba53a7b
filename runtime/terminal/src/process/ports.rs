//! The TCP ports on which processes listen.

use std::collections::BTreeSet;

#[cfg(target_os = "linux")]
pub fn listening(pids: &[u32]) -> BTreeSet<u16> {
    use std::fs;

    const LISTEN: &str = "0A";
    let descriptors =
        pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten();
    let inode = |target: &str| Some(target.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned());
    let sockets: BTreeSet<_> = descriptors
        .filter_map(|entry| inode(fs::read_link(entry.path()).ok()?.to_str()?))
        .collect();
    if sockets.is_empty() {
        return BTreeSet::new();
    }
    let port = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, address, _, LISTEN, _, _, _, _, _, inode, ..] if sockets.contains(inode) => {
            u16::from_str_radix(address.rsplit_once(':')?.1, 16).ok()
        }
        _ => None,
    };
    let tables: String =
        ["/proc/net/tcp", "/proc/net/tcp6"].iter().flat_map(fs::read_to_string).collect();
    tables.lines().filter_map(port).collect()
}

#[cfg(not(target_os = "linux"))]
pub use through_lsof as listening;

#[cfg(any(test, not(target_os = "linux")))]
pub fn through_lsof(pids: &[u32]) -> BTreeSet<u16> {
    let pids = pids.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let options = ["-nPw", "-a", "-p", &pids, "-iTCP", "-sTCP:LISTEN", "-Fn"];
    let listing = std::process::Command::new("lsof").args(options).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let port = |line: &str| line.strip_prefix('n')?.rsplit_once(':')?.1.parse().ok();
    String::from_utf8_lossy(&listing).lines().filter_map(port).collect()
}

#[test]
#[ignore = "needs lsof"]
fn lsof_finds_a_listener() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    assert!(through_lsof(&[std::process::id()]).contains(&listener.local_addr().unwrap().port()));
}
