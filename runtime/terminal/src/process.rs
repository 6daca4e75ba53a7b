//! What the system says about processes. All that differs between systems is in `linux` and
//! `macos`.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
pub mod ports;
#[cfg(any(test, target_os = "macos"))]
mod procargs;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use macos as system;
pub use system::{
    ADOPTS_ORPHANS, CANONICAL_LINE, PTY_FLAGS, arguments, become_keeper, cwd, own_binary,
};

use crate::{Foreground, Reading};

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
    #[cfg(target_os = "linux")]
    parent: u32,
    group: u32,
    name: String,
    image: u64,
    /// In bytes.
    pub resident: u64,
}

/// The processes under `root`, parents first, leaving out our own daemons and all under them.
pub fn descendants(root: u32) -> Vec<Process> {
    let table = system::Table::read();
    let children = |pid| table.children(pid).into_iter().filter(|p| !system::is_daemon(p.pid));
    let mut found: Vec<_> = children(root).collect();
    let mut visited = 0;
    while let Some(pid) = found.get(visited).map(|process| process.pid) {
        found.extend(children(pid));
        visited += 1;
    }
    found
}

pub fn is_alive(pid: rustix::process::Pid) -> bool {
    system::find(pid.as_raw_pid().unsigned_abs()).is_some()
}

/// The leader of `group` or, as in `cat file | less`, a member that outlived it.
pub fn foreground(group: u32, keeper: u32) -> Option<Foreground> {
    let member = || descendants(keeper).into_iter().find(|process| process.group == group);
    let Process { pid, name, image, .. } = system::find(group).or_else(member)?;
    Some(Foreground { pid, name, image })
}

/// Whether the processes of `group` are reading the terminal whose device number is `device`.
pub fn reading(group: u32, keeper: u32, device: u64) -> Reading {
    // The tree is walked only if the system can answer.
    let tree = std::iter::once(keeper).flat_map(descendants);
    let members = tree.filter(|process| process.group == group);
    system::reading(members.map(|process| process.pid), device)
}
