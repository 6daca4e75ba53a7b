//! The processes under a keeper: starting the program, collecting those that end, and ending all.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, waitid};

use super::{StartRequest, descriptors};
use crate::pump::wait_for;
use crate::{Exit, process};

/// How long programs have to end by themselves.
const GRACE: Duration = Duration::from_millis(500);
/// When to give up on a process that cannot be killed, such as another user's.
const KILL_TIMEOUT: Duration = Duration::from_secs(3);
const WALK_INTERVAL: Duration = Duration::from_millis(10);

/// The socket to which the signal handler writes, to wake the keeper.
static WAKER: AtomicI32 = AtomicI32::new(-1);
static GOT_SIGTERM: AtomicBool = AtomicBool::new(false);

/// Dropping it ends every process, so even a keeper that panics leaves none.
pub struct Tree {
    pub child: u32,
    pub exit: Option<Exit>,
    /// No process is left. This is only known on a system where orphans become the keeper's
    /// children.
    pub is_empty: bool,
    signals: UnixStream,
}

impl Tree {
    #[expect(unsafe_code, reason = "signals and the controlling terminal have no safe interface")]
    pub fn start(request: &StartRequest) -> io::Result<Self> {
        extern "C" fn wake(signal: libc::c_int) {
            GOT_SIGTERM.fetch_or(signal == libc::SIGTERM, SeqCst);
            // SAFETY: `write` is async-signal-safe, and the socket is never closed.
            unsafe { libc::write(WAKER.load(SeqCst), b"!".as_ptr().cast(), 1) };
        }
        rustix::process::setsid()?;
        process::become_keeper()?;
        let (signals, waker) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        waker.set_nonblocking(true)?;
        WAKER.store(waker.into_raw_fd(), SeqCst);
        descriptors::set_limit(request.open_files);
        // SAFETY: the handler is async-signal-safe. A signal that is meant for the owner's own
        // terminal must not end us before the tree.
        unsafe {
            for signal in [libc::SIGHUP, libc::SIGINT] {
                libc::signal(signal, libc::SIG_IGN);
            }
            for signal in [libc::SIGCHLD, libc::SIGTERM] {
                libc::signal(signal, wake as *const () as libc::sighandler_t);
            }
        }

        let pty = || io::stdout().as_fd().try_clone_to_owned().map(Stdio::from);
        let mut command = Command::new(&request.program);
        command.args(&request.args).env_clear().envs(&request.env).stdin(pty()?).stderr(pty()?);
        // SAFETY: between fork and exec this makes only async-signal-safe system calls.
        unsafe {
            command.pre_exec(|| {
                // An ignored signal is inherited, and would make C-c do nothing.
                for signal in 1..32 {
                    libc::signal(signal, libc::SIG_DFL);
                }
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        let child = command.spawn()?.id();
        // Leave the working folder, so that the keeper does not prevent it from being unmounted.
        let _ = std::env::set_current_dir("/");
        Ok(Self { child, exit: None, is_empty: false, signals })
    }

    /// Becomes readable when there is something to `reap`, or on SIGTERM.
    pub fn signals(&self) -> BorrowedFd<'_> {
        self.signals.as_fd()
    }

    /// The system sends SIGTERM when it shuts down, and a process that ignores it delays the
    /// shutdown.
    pub fn got_sigterm(&self) -> bool {
        GOT_SIGTERM.load(SeqCst)
    }

    /// Collects every process that has ended.
    pub fn reap(&mut self) {
        let _ = (&self.signals).read(&mut [0; 256]);
        if !process::ADOPTS_ORPHANS {
            self.exit = self.exit.take().or_else(|| exit_without_reaping(self.child));
            return;
        }
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid.as_raw_pid().unsigned_abs() == self.child => {
                    self.exit.get_or_insert(match status.terminating_signal() {
                        Some(signal) => Exit::from_signal(signal),
                        None => Exit { code: status.exit_status().unwrap_or(1), signal: None },
                    });
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return,
                Err(_) => return self.is_empty = true,
            }
        }
    }

    pub fn end(&mut self) {
        let walk = || -> Vec<Pid> {
            let processes = process::descendants(std::process::id());
            processes.iter().filter_map(|it| Pid::from_raw(it.pid.cast_signed())).collect()
        };
        let signal_all = |pids: &[Pid], signal| {
            for &pid in pids {
                let _ = kill_process(pid, signal);
            }
        };
        if self.is_empty {
            return;
        }
        let began = Instant::now();
        let mut left = walk();
        for signal in [Signal::HUP, Signal::TERM, Signal::CONT] {
            signal_all(&left, signal);
        }
        // A walk can miss a process that is changing parents, so one empty walk proves nothing.
        let mut empty_walks = 0;
        while empty_walks < 2 && began.elapsed() < KILL_TIMEOUT {
            let next_walk = Instant::now() + WALK_INTERVAL;
            while !self.is_empty && Instant::now() < next_walk {
                wait_for([self.signals()], None, Some(next_walk));
                self.reap();
            }
            if self.is_empty {
                return;
            }
            // Where orphans leave the tree, a walk no longer finds those in other sessions.
            left.retain(|pid| !process::ADOPTS_ORPHANS && process::is_alive(*pid));
            left.extend(walk());
            empty_walks = if left.is_empty() { empty_walks + 1 } else { 0 };
            if began.elapsed() >= GRACE {
                signal_all(&left, Signal::KILL);
            }
        }
        self.reap();
        self.is_empty = true;
    }
}

/// Without a subreaper, orphans are found by their session, whose id is the program's pid. The
/// program stays a zombie until the keeper ends, so that no other session can get that id.
fn exit_without_reaping(child: u32) -> Option<Exit> {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let status = waitid(WaitId::Pid(Pid::from_raw(child.cast_signed())?), options).ok()??;
    match status.terminating_signal() {
        Some(signal) => Some(Exit::from_signal(signal)),
        None => Some(Exit { code: status.exit_status()?, signal: None }),
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end();
    }
}

#[test]
fn an_exit_can_be_read_while_the_pid_stays_taken() {
    for (script, expected) in [("exit 3", 3), ("kill -9 $$", 137)] {
        let mut child = Command::new("sh").args(["-c", script]).spawn().unwrap();
        let exit = std::iter::repeat_with(|| exit_without_reaping(child.id())).flatten().next();
        assert_eq!(exit.unwrap().code, expected);
        assert!(child.try_wait().unwrap().is_some(), "it was still there to reap");
    }
}
