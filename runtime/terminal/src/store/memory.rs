//! The shared mapping. It has no file on any disk, and goes when its last holder does.
//!
//! Bytes are only copied in and out, so no reference points at what another process may change.

#![expect(unsafe_code, reason = "shared memory has no safe interface")]

use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU64;

use rustix::process::{Resource, getrlimit};

use super::{JOURNAL_START, TOTAL_BYTES};

pub struct Memory(NonNull<u8>);

// SAFETY: the mapping belongs to no thread, and each range has one writer: the holder of its
// block, or of the journal.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    /// Makes the object that `map` takes, and that can be sent to another process.
    pub fn create_object() -> io::Result<OwnedFd> {
        // Growing past this limit would raise SIGXFSZ.
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| limit < TOTAL_BYTES as u64) {
            let needed = TOTAL_BYTES >> 20;
            return Err(io::Error::other(format!("raise `ulimit -f` to at least {needed} MiB")));
        }
        let object = anonymous_object()?;
        rustix::fs::ftruncate(&object, TOTAL_BYTES as u64)?;
        Ok(object)
    }

    /// Without an object, the memory is this process's alone.
    pub fn map(object: Option<BorrowedFd>) -> io::Result<Self> {
        let (flags, fd) = object.map_or((libc::MAP_ANON, -1), |object| (0, object.as_raw_fd()));
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_SHARED);
        // SAFETY: the system chooses the address, so nothing that exists is replaced.
        let start = unsafe { libc::mmap(ptr::null_mut(), TOTAL_BYTES, access, flags, fd, 0) };
        let mapped = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
        mapped.map(Self).ok_or_else(io::Error::last_os_error)
    }

    pub fn word(&self, index: usize) -> &AtomicU64 {
        assert!(index < JOURNAL_START / size_of::<u64>());
        // SAFETY: the word is aligned and in the header, which is only accessed atomically.
        unsafe { AtomicU64::from_ptr(self.0.as_ptr().cast::<u64>().add(index)) }
    }

    pub fn read(&self, range: Range<usize>) -> Vec<u8> {
        let mut bytes = vec![0; range.len()];
        self.read_into(range.start, &mut bytes);
        bytes
    }

    pub fn read_into(&self, start: usize, bytes: &mut [u8]) {
        // SAFETY: `at` checks the range, and `bytes` is outside the mapping.
        unsafe {
            self.at(start, bytes.len()).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len())
        }
    }

    pub fn write(&self, start: usize, bytes: &[u8]) {
        // SAFETY: as in `read_into`.
        unsafe { self.at(start, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    pub fn zero(&self, range: Range<usize>) {
        // SAFETY: `at` checks the range.
        unsafe { self.at(range.start, range.len()).write_bytes(0, range.len()) }
    }

    /// Has the kernel put what it reads from `source` straight into `range`.
    pub fn fill_from(&self, source: BorrowedFd, range: Range<usize>) -> io::Result<usize> {
        let target = self.at(range.start, range.len());
        // SAFETY: `at` checks the range.
        let count = unsafe { libc::read(source.as_raw_fd(), target.cast(), range.len()) };
        usize::try_from(count).map_err(|_| io::Error::last_os_error())
    }

    /// Gives the whole pages within `range` back to the system. Their contents are then undefined.
    pub fn release(&self, range: Range<usize>) {
        #[cfg(target_os = "linux")]
        const ADVICE: libc::c_int = libc::MADV_REMOVE;
        #[cfg(not(target_os = "linux"))]
        const ADVICE: libc::c_int = libc::MADV_FREE;
        let page = rustix::param::page_size();
        let start = range.start.next_multiple_of(page);
        let length = (range.end / page * page).saturating_sub(start);
        if length > 0 {
            // SAFETY: `at` checks the range, which stays mapped. A failure only wastes memory.
            unsafe { libc::madvise(self.at(start, length).cast(), length, ADVICE) };
        }
    }

    fn at(&self, start: usize, length: usize) -> *mut u8 {
        assert!((JOURNAL_START..=TOTAL_BYTES).contains(&start) && length <= TOTAL_BYTES - start);
        self.0.as_ptr().wrapping_add(start)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made, and nothing borrows from it any more.
        unsafe { libc::munmap(self.0.as_ptr().cast(), TOTAL_BYTES) };
    }
}

#[cfg(target_os = "linux")]
fn anonymous_object() -> io::Result<OwnedFd> {
    Ok(rustix::fs::memfd_create("terminal", rustix::fs::MemfdFlags::CLOEXEC)?)
}

/// POSIX shared memory, whose name is removed at once. It is closed on exec by default.
#[cfg(not(target_os = "linux"))]
fn anonymous_object() -> io::Result<OwnedFd> {
    use std::os::fd::FromRawFd;
    // macOS allows 31 characters.
    let name = std::ffi::CString::new(format!("/terminal-{:016x}", fastrand::u64(..)))?;
    let flags = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL;
    // SAFETY: the name is a C string, and the descriptor that comes back is ours alone.
    unsafe {
        let fd = libc::shm_open(name.as_ptr(), flags, 0o600);
        if fd < 0 {
            return Err(io::Error::last_os_error());
        }
        libc::shm_unlink(name.as_ptr());
        Ok(OwnedFd::from_raw_fd(fd))
    }
}
