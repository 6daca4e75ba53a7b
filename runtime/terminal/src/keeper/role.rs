//! The keeper's own side. Its stdin is the owner's socket, and its stdout is the PTY.

use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process};

use super::{Order, descriptors, receive, send};
use crate::{Exit, process};

/// How long programs have to end by themselves.
const GRACE: Duration = Duration::from_millis(500);
/// When to give up on a process that cannot be killed, such as another user's.
const GIVE_UP: Duration = Duration::from_secs(3);

pub fn keep() -> io::Result<()> {
    let socket = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let order: Order = receive(BufReader::new(&*socket))?;
    let started = start(&order);
    let answer = started.as_ref().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => "it was not found; check the name and PATH".to_owned(),
        _ => error.to_string(),
    });
    // An owner that has gone shows as the end of input, below.
    let _ = send(&socket, &answer);
    let child = started?;

    let (reported, was_reported) = mpsc::channel();
    let reports = socket.clone();
    thread::spawn(move || {
        reap(child, |exit| {
            let _ = send(&reports, &exit);
            let _ = reported.send(());
        });
        if process::ADOPTS_ORPHANS {
            std::process::exit(0);
        }
    });
    let _ = io::copy(&mut &*socket, &mut io::sink());
    end_tree();
    let _ = was_reported.recv_timeout(GRACE);
    Ok(())
}

#[expect(unsafe_code, reason = "signals and the controlling terminal have no safe interface")]
fn start(order: &Order) -> io::Result<u32> {
    rustix::process::setsid()?;
    process::become_keeper()?;
    descriptors::set_limit(order.open_files);
    // SAFETY: neither disposition runs code. A signal meant for the owner must not end us before
    // the tree, and an inherited SIG_IGN for SIGCHLD would hide exit codes.
    unsafe {
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
            libc::signal(signal, libc::SIG_IGN);
        }
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }

    let pty = || io::stdout().as_fd().try_clone_to_owned().map(Stdio::from);
    let mut command = Command::new(&order.program);
    command.args(&order.args).env_clear().envs(&order.env).stdin(pty()?).stderr(pty()?);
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
    // Keep no folder busy.
    let _ = std::env::set_current_dir("/");
    Ok(child)
}

/// Collects every process that ends, until none is left.
fn reap(child: u32, report: impl Fn(Exit)) {
    loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid.as_raw_pid().unsigned_abs() == child => {
                report(match status.terminating_signal() {
                    Some(signal) => Exit::from_signal(signal),
                    None => Exit { code: status.exit_status().unwrap_or(1), signal: None },
                });
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

fn end_tree() {
    let tree = || -> Vec<Pid> {
        let processes = process::descendants(std::process::id());
        processes.iter().filter_map(|process| Pid::from_raw(process.pid.cast_signed())).collect()
    };
    let signal_all = |pids: &[Pid], signal| {
        for &pid in pids {
            let _ = kill_process(pid, signal);
        }
    };
    let began = Instant::now();
    let mut left = tree();
    for signal in [Signal::HUP, Signal::TERM, Signal::CONT] {
        signal_all(&left, signal);
    }
    // A walk can miss a process that is changing parents, so one empty walk proves nothing.
    let mut empty_walks = 0;
    while empty_walks < 2 && began.elapsed() < GIVE_UP {
        thread::sleep(Duration::from_millis(10));
        left.retain(|&pid| {
            !process::ADOPTS_ORPHANS && rustix::process::test_kill_process(pid).is_ok()
        });
        left.extend(tree());
        empty_walks = if left.is_empty() { empty_walks + 1 } else { 0 };
        if began.elapsed() >= GRACE {
            signal_all(&left, Signal::KILL);
        }
    }
}
