//! Passing open files between a keeper and its owner, and the limit on how many may be open.
//!
//! Each terminal holds two files open, so the usual soft limits of 1,024 and 256 would be reached
//! before a daemon's limit on terminals. Programs get the old limit back, because `select` cannot
//! take higher descriptors.

use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sendfd::{RecvWithFd, SendWithFd};

/// Enough for the maximum number of terminals and connections, and below what macOS allows.
const WANTED_OPEN_FILES: u64 = 8192;

/// Raises this process's soft limit once, and gives the one it began with.
pub fn raise_limit() -> Option<u64> {
    static INHERITED: OnceLock<Option<u64>> = OnceLock::new();
    *INHERITED.get_or_init(|| {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        set_limit(current.map(|current| {
            WANTED_OPEN_FILES.min(maximum.unwrap_or(WANTED_OPEN_FILES)).max(current)
        }));
        current
    })
}

/// Call this before `exec`, or the new program would take the raised limit for the original one.
pub fn restore_limit() {
    set_limit(raise_limit());
}

/// A failure is ignored. If the old limit is then reached, that error names it.
pub fn set_limit(current: Option<u64>) {
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..getrlimit(Resource::Nofile) });
}

/// Sends one byte that carries `fds`.
pub fn send(mut socket: &UnixStream, fds: &[BorrowedFd]) -> io::Result<()> {
    if fds.is_empty() {
        return socket.write_all(b" ");
    }
    let numbers: Vec<_> = fds.iter().map(AsRawFd::as_raw_fd).collect();
    socket.send_with_fd(b" ", &numbers).map(drop)
}

#[expect(unsafe_code, reason = "received descriptors are only numbers")]
pub fn receive(socket: &UnixStream) -> io::Result<Vec<OwnedFd>> {
    let mut numbers = [-1; 4];
    let count = loop {
        match socket.recv_with_fd(&mut [0], &mut numbers) {
            Ok((0, _)) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok((_, count)) => break count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    };
    // SAFETY: the kernel has just opened each of these for us, and nothing else knows of them.
    let own = |&number| unsafe { OwnedFd::from_raw_fd(number) };
    let fds: Vec<_> = numbers[..count].iter().map(own).collect();
    fds.iter().try_for_each(|fd| fcntl_setfd(fd, FdFlags::CLOEXEC))?;
    Ok(fds)
}
