//! Whether processes are waiting for a terminal, from the system call that each thread is in.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use super::numbered;
use crate::Reading;

/// `/dev/tty`, which stands for the terminal of whoever opens it.
const OWN_TERMINAL: u64 = libc::makedev(5, 0);
/// A terminal is among a program's first descriptors, however many it waits on.
const MAX_DESCRIPTORS: usize = 64;

/// What one thread is doing.
#[derive(Clone, Copy, PartialEq)]
enum Thread {
    Known(Reading),
    /// It waits for a child or reads a pipe, so it goes on only when another process does.
    Dependent,
}

pub fn reading(pids: impl Iterator<Item = u32>, device: u64) -> Reading {
    let threads = pids.flat_map(|pid| {
        numbered(&format!("/proc/{pid}/task")).map(move |task| Process { pid, device }.thread(task))
    });
    let (mut most, mut has_other_work) = (Reading::No, false);
    for thread in threads {
        if let Thread::Known(reading) = thread {
            most = most.max(reading);
            has_other_work |= reading != Reading::Blocked;
        }
    }
    if most == Reading::Blocked && !has_other_work { Reading::Stopped } else { most }
}

#[derive(Clone, Copy)]
struct Process {
    pid: u32,
    device: u64,
}

impl Process {
    fn thread(self, task: u32) -> Thread {
        let call = match fs::read_to_string(format!("/proc/{}/task/{task}/syscall", self.pid)) {
            Ok(call) => call,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Thread::Known(Reading::Unknown);
            }
            // It has just ended.
            Err(_) => return Thread::Known(Reading::Busy),
        };
        let mut words = call.split(' ');
        let Some(Ok(number)) = words.next().map(str::parse::<libc::c_long>) else {
            return Thread::Known(Reading::Busy);
        };
        let mut argument = || {
            let digits = words.next().and_then(|word| word.strip_prefix("0x"));
            digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()).unwrap_or(0)
        };
        let (first, second) = (argument(), argument());
        let descriptors = match number {
            libc::SYS_read | libc::SYS_readv if self.is_terminal(first) => {
                return Thread::Known(Reading::Blocked);
            }
            libc::SYS_read if self.is_pipe(first) => return Thread::Dependent,
            libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend => {
                return Thread::Dependent;
            }
            libc::SYS_pselect6 => self.selected(first, second),
            libc::SYS_ppoll => self.polled(first, second),
            libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => self.registered(first),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => self.selected(first, second),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => self.polled(first, second),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => self.registered(first),
            _ => Vec::new(),
        };
        let is_polling = descriptors.into_iter().any(|descriptor| self.is_terminal(descriptor));
        Thread::Known(if is_polling { Reading::Polling } else { Reading::No })
    }

    /// The descriptors in the `fd_set` at `address`.
    fn selected(self, count: u64, address: u64) -> Vec<u64> {
        let Ok(set) = self.memory(address, size_of::<u64>()).try_into() else { return Vec::new() };
        let set = u64::from_ne_bytes(set);
        (0..count.min(MAX_DESCRIPTORS as u64)).filter(|bit| set >> bit & 1 == 1).collect()
    }

    /// The descriptors that the array of `pollfd` at `address` wants to read.
    fn polled(self, address: u64, count: u64) -> Vec<u64> {
        let length = (count as usize).min(MAX_DESCRIPTORS) * size_of::<libc::pollfd>();
        let entries = self.memory(address, length);
        let wanted = entries.as_chunks().0.iter().filter_map(|&[a, b, c, d, e, f, _, _]| {
            let reads = i16::from_ne_bytes([e, f]) & libc::POLLIN != 0;
            reads.then(|| u32::from_ne_bytes([a, b, c, d]).into())
        });
        wanted.collect()
    }

    /// The descriptors that an epoll instance wants to read.
    fn registered(self, epoll: u64) -> Vec<u64> {
        let info = fs::read_to_string(format!("/proc/{}/fdinfo/{epoll}", self.pid));
        let read = |line: &str| {
            let mut words = line.strip_prefix("tfd:")?.split_whitespace();
            let descriptor = words.next()?.parse().ok().filter(|n| *n < MAX_DESCRIPTORS as u64)?;
            let events = u32::from_str_radix(words.nth(1)?, 16).ok()?;
            (events & libc::EPOLLIN as u32 != 0).then_some(descriptor)
        };
        info.unwrap_or_default().lines().filter_map(read).collect()
    }

    /// Empty if it cannot be read.
    fn memory(self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let memory = File::open(format!("/proc/{}/mem", self.pid));
        let read = memory.and_then(|memory| memory.read_exact_at(&mut bytes, address));
        read.map(|()| bytes).unwrap_or_default()
    }

    fn is_terminal(self, descriptor: u64) -> bool {
        self.file(descriptor).is_some_and(|file| [self.device, OWN_TERMINAL].contains(&file.rdev()))
    }

    fn is_pipe(self, descriptor: u64) -> bool {
        self.file(descriptor).is_some_and(|file| file.file_type().is_fifo())
    }

    fn file(self, descriptor: u64) -> Option<fs::Metadata> {
        fs::metadata(format!("/proc/{}/fd/{descriptor}", self.pid)).ok()
    }
}
