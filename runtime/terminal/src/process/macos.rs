//! Processes on macOS, through libproc.
//!
//! macOS has no subreaper: a process whose parent ends becomes a child of launchd. It is still
//! found, by its session, whose leader is the terminal's program. One that also starts a session of
//! its own, as a classic daemon does, is not found.

mod libproc;

use std::io;
use std::path::PathBuf;

use rustix::process::{Pid, getsid};
use rustix::pty::OpenptFlags;

use super::Process;
use super::procargs::ProcArgs;
use crate::{DAEMON_VARIABLE, Reading};

pub const ADOPTS_ORPHANS: bool = false;
/// The longest line that canonical mode keeps whole, without its end.
pub const CANONICAL_LINE: usize = 1023;
pub const PTY_FLAGS: OpenptFlags = OpenptFlags::empty();

const LAUNCHD: u32 = 1;

pub fn own_binary() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn become_keeper() -> io::Result<()> {
    Ok(())
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    libproc::cwd(pid)
}

/// The command line, without the program's own name.
pub fn arguments(pid: u32) -> Option<Vec<String>> {
    let bytes = libproc::procargs(pid)?;
    let words = ProcArgs::parse(&bytes)?.arguments.into_iter().skip(1);
    Some(words.map(|word| String::from_utf8_lossy(word).into_owned()).collect())
}

/// macOS does not say which system call a thread is in.
pub fn reading(_pids: impl Iterator<Item = u32>, _device: u64) -> Reading {
    Reading::Unknown
}

/// macOS hides the environment of its own programs, but not of ours.
pub fn is_daemon(pid: u32) -> bool {
    let wanted = format!("{DAEMON_VARIABLE}=1");
    let Some(bytes) = libproc::procargs(pid) else { return false };
    ProcArgs::parse(&bytes).is_some_and(|found| found.environment.contains(&wanted.as_bytes()))
}

/// `None` for a process that has ended, even if it has not been reaped.
pub fn find(pid: u32) -> Option<Process> {
    let info = libproc::short_info(pid)?;
    Some(Process {
        pid,
        group: info.pbsi_pgid,
        name: String::from_utf8_lossy(&libproc::c_string(&info.pbsi_comm)).into_owned(),
        image: libproc::pid_version(pid).unwrap_or(0).into(),
        resident: libproc::resident_bytes(pid).unwrap_or(0),
    })
}

/// The children of launchd, each with the id of its session.
pub struct Table(Vec<(u32, u32)>);

impl Table {
    pub fn read() -> Self {
        let with_session = |pid: u32| {
            let session = getsid(Some(Pid::from_raw(pid.cast_signed())?)).ok()?;
            Some((pid, session.as_raw_pid().unsigned_abs()))
        };
        Self(libproc::children(LAUNCHD).into_iter().filter_map(with_session).collect())
    }

    /// The children of `pid`, and the orphans in the sessions that they lead.
    pub fn children(&self, pid: u32) -> Vec<Process> {
        let children = libproc::children(pid);
        let orphans = self.0.iter().filter(|(_, session)| children.contains(session));
        children.iter().chain(orphans.map(|(pid, _)| pid)).filter_map(|&pid| find(pid)).collect()
    }
}
