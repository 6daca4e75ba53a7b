//! What the system says about processes. All that differs between systems is in `linux` and
//! `portable`.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "built here only to be tested"))]
mod portable;
pub mod ports;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use portable as system;
pub use system::{
    ADOPTS_ORPHANS, CANONICAL_LINE, PTY_FLAGS, arguments, become_keeper, cwd, own_binary,
};

use crate::{Foreground, Reading};

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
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

/// The leader of `group` or, as in `cat file | less`, a member that outlived it.
pub fn foreground(group: u32, keeper: u32) -> Option<Foreground> {
    let member = || descendants(keeper).into_iter().find(|process| process.group == group);
    let Process { pid, name, image, .. } = system::find(group).or_else(member)?;
    Some(Foreground { pid, name, image })
}

/// What the processes of `group` are doing about the terminal whose device number is `device`.
pub fn reading(group: u32, keeper: u32, device: u64) -> Reading {
    let members = descendants(keeper).into_iter().filter(|process| process.group == group);
    system::reading(members.map(|process| process.pid), device)
}
