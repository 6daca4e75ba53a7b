//! Processes on other Unix systems, through `ps`. One whose parent has already ended is not found.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::pty::OpenptFlags;

use super::Process;
use crate::{DAEMON_VARIABLE, Reading};

pub const ADOPTS_ORPHANS: bool = false;
/// The longest line that canonical mode keeps whole, without its end.
pub const CANONICAL_LINE: usize = 1023;
pub const PTY_FLAGS: OpenptFlags = OpenptFlags::empty();

pub fn own_binary() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn become_keeper() -> io::Result<()> {
    Ok(())
}

/// `ps` does not know it.
pub fn cwd(_pid: u32) -> Option<PathBuf> {
    None
}

/// The command line, without the program's own name.
pub fn arguments(pid: u32) -> Option<Vec<String>> {
    let (_, line) = ps(&["-oargs=", "-p", &pid.to_string()])?;
    Some(line.split_whitespace().skip(1).map(str::to_owned).collect())
}

/// `ps` does not know it.
pub fn reading(_pids: impl Iterator<Item = u32>, _device: u64) -> Reading {
    Reading::Unknown
}

pub fn is_daemon(pid: u32) -> bool {
    let wanted = format!("{DAEMON_VARIABLE}=1");
    let listing = ps(&["eww", &pid.to_string()]);
    listing.is_some_and(|(_, text)| text.split_whitespace().any(|word| word == wanted))
}

pub fn find(pid: u32) -> Option<Process> {
    Table::read().0.into_iter().find(|process| process.pid == pid)
}

pub struct Table(Vec<Process>);

impl Table {
    pub fn read() -> Self {
        let columns = ["-A", "-opid=", "-oppid=", "-opgid=", "-orss=", "-ocomm="];
        let (lister, text) = ps(&columns).unwrap_or_default();
        Self(text.lines().filter_map(parse).filter(|process| process.pid != lister).collect())
    }

    pub fn children(&self, pid: u32) -> Vec<Process> {
        self.0.iter().filter(|process| process.parent == pid).cloned().collect()
    }
}

fn parse(line: &str) -> Option<Process> {
    let mut words = line.split_whitespace();
    let mut number = || words.next()?.parse::<u32>().ok();
    let (pid, parent, group, kib) = (number()?, number()?, number()?, number()?);
    let name = words.collect::<Vec<_>>().join(" ").rsplit('/').next()?.to_owned();
    Some(Process { pid, parent, group, name, image: 0, resident: u64::from(kib) * 1024 })
}

/// The pid that `ps` ran as, and what it printed.
fn ps(args: &[&str]) -> Option<(u32, String)> {
    let mut child = Command::new("ps").args(args).stdout(Stdio::piped()).spawn().ok()?;
    let text = io::read_to_string(child.stdout.take()?);
    // In a keeper, the reaping thread may have collected it first.
    let _ = child.wait();
    Some((child.id(), text.ok()?))
}

#[test]
#[ignore = "needs ps"]
fn ps_lists_this_process_under_its_parent() {
    let siblings = Table::read().children(std::os::unix::process::parent_id());
    assert!(siblings.iter().any(|found| found.pid == std::process::id() && found.resident > 0));
}
