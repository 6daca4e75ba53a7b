//! Processes on Linux: `/proc`, and a subreaper that no descendant can leave.

mod reading;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rustix::pty::OpenptFlags;

pub use self::reading::reading;
use super::Process;
use crate::DAEMON_VARIABLE;

pub const ADOPTS_ORPHANS: bool = true;
/// The longest line that canonical mode keeps whole, without its end.
pub const CANONICAL_LINE: usize = 4095;
pub const PTY_FLAGS: OpenptFlags = OpenptFlags::CLOEXEC;

/// This path works even after an upgrade has replaced the file.
pub fn own_binary() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

pub fn become_keeper() -> io::Result<()> {
    // Otherwise `top` would call it "exe".
    let _ = fs::write("/proc/self/comm", "terminal-keeper");
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// The command line, without the program's own name.
pub fn arguments(pid: u32) -> Option<Vec<String>> {
    let line = fs::read_to_string(format!("/proc/{pid}/cmdline")).ok()?;
    Some(line.split_terminator('\0').skip(1).map(str::to_owned).collect())
}

pub fn is_daemon(pid: u32) -> bool {
    let wanted = format!("{DAEMON_VARIABLE}=1");
    let mut buffer = vec![0; 256 << 10];
    for _ in 0..50 {
        // One read, because the next could fall after an exec.
        let file = fs::File::open(format!("/proc/{pid}/environ"));
        let Ok(length) = file.and_then(|mut file| file.read(&mut buffer)) else { break };
        if length > 0 || has_no_environment(pid) {
            return buffer[..length].split(|&byte| byte == 0).any(|pair| pair == wanted.as_bytes());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    false
}

/// An environment also reads as empty in the middle of an exec; this tells the two apart.
fn has_no_environment(pid: u32) -> bool {
    let Some((_, fields)) = stat(pid) else { return true };
    let (start, end) = (fields.split(' ').nth(47), fields.split(' ').nth(48));
    fields.starts_with('Z') || (start == end && end != Some("0"))
}

/// A process's name, and the fields after it.
fn stat(pid: u32) -> Option<(String, String)> {
    // One read gives it all. `fs::read` would take six, and each command looks at this twice.
    let mut buffer = [0; 2048];
    let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut buffer).ok()?;
    let stat = String::from_utf8_lossy(&buffer[..length]);
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
    Some((name.to_owned(), fields.to_owned()))
}

pub fn find(pid: u32) -> Option<Process> {
    let (name, fields) = stat(pid)?;
    let field = |index| fields.split(' ').nth(index)?.parse::<u32>().ok();
    Some(Process {
        pid,
        parent: field(1)?,
        group: field(2).unwrap_or(0),
        name,
        // The start of the stack, which each exec places anew.
        image: fields.split(' ').nth(25)?.parse().ok()?,
        resident: u64::from(field(21)?) * rustix::param::page_size() as u64,
    })
}

/// Every process, read only on a kernel that does not list children itself.
pub struct Table(Option<Vec<Process>>);

impl Table {
    pub fn read() -> Self {
        let lists_children = Path::new("/proc/thread-self/children").exists();
        Self((!lists_children).then(|| numbered("/proc").filter_map(find).collect()))
    }

    pub fn children(&self, pid: u32) -> Vec<Process> {
        if let Some(all) = &self.0 {
            return all.iter().filter(|process| process.parent == pid).cloned().collect();
        }
        let lists: String = numbered(&format!("/proc/{pid}/task"))
            .filter_map(|task| fs::read_to_string(format!("/proc/{pid}/task/{task}/children")).ok())
            .collect();
        lists.split_whitespace().filter_map(|child| find(child.parse().ok()?)).collect()
    }
}

fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
