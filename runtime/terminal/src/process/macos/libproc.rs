//! Safe wrappers of the system calls that describe a process. They follow `bsd/kern/proc_info.c`
//! and `libsyscall/wrappers/libproc/libproc.c` in Apple's xnu-11417.

#![expect(unsafe_code, reason = "libproc has no safe interface")]

use std::ffi::{OsString, c_char, c_int};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr;

/// `struct proc_uniqidentifierinfo`, which the kernel keeps stable but the SDK does not declare.
#[repr(C)]
struct UniqueIdentifiers {
    executable_uuid: [u8; 16],
    process_and_parent: [u64; 2],
    pid_version: u32,
    rest: [u32; 5],
}

const _: () = assert!(size_of::<UniqueIdentifiers>() == 56);
const PROC_PIDUNIQIDENTIFIERINFO: c_int = 17;

/// This works for any user's process.
pub fn short_info(pid: u32) -> Option<libc::proc_bsdshortinfo> {
    // SAFETY: the struct holds only integers.
    unsafe { info(pid, libc::PROC_PIDT_SHORTBSDINFO) }
}

/// A number that changes at each exec.
pub fn pid_version(pid: u32) -> Option<u32> {
    // SAFETY: the struct holds only integers.
    Some(unsafe { info::<UniqueIdentifiers>(pid, PROC_PIDUNIQIDENTIFIERINFO) }?.pid_version)
}

pub fn resident_bytes(pid: u32) -> Option<u64> {
    // SAFETY: the struct holds only integers.
    Some(unsafe { info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO) }?.pti_resident_size)
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    // SAFETY: the struct holds only integers.
    let paths: libc::proc_vnodepathinfo = unsafe { info(pid, libc::PROC_PIDVNODEPATHINFO) }?;
    let path = c_string(paths.pvi_cdir.vip_path.as_flattened());
    (!path.is_empty()).then(|| OsString::from_vec(path).into())
}

/// This includes the children that have ended and have not been reaped.
pub fn children(pid: u32) -> Vec<u32> {
    let pid = pid.cast_signed();
    // SAFETY: with no buffer, it writes nothing and returns an upper bound on the count.
    let bound = unsafe { libc::proc_listchildpids(pid, ptr::null_mut(), 0) };
    let mut pids = vec![0u32; usize::try_from(bound).unwrap_or(0)];
    let bytes = c_int::try_from(size_of_val(&*pids)).unwrap_or(0);
    // SAFETY: it writes at most `bytes` bytes, and returns the number of pids.
    let count = unsafe { libc::proc_listchildpids(pid, pids.as_mut_ptr().cast(), bytes) };
    pids.truncate(usize::try_from(count).unwrap_or(0));
    pids
}

/// What `KERN_PROCARGS2` gives. It is refused for another user's process.
pub fn procargs(pid: u32) -> Option<Vec<u8>> {
    // A smaller buffer would silently get the end of the data instead of its start.
    // SAFETY: `sysconf` only reads a limit.
    let mut length = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).ok()?;
    let mut bytes = vec![0u8; length];
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()];
    let buffer = bytes.as_mut_ptr().cast();
    // SAFETY: `name` has three parts, and the call writes at most `length` bytes to `buffer`.
    let status =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer, &mut length, ptr::null_mut(), 0) };
    bytes.truncate(length);
    (status == 0).then_some(bytes)
}

/// The bytes before the first NUL.
pub fn c_string(text: &[c_char]) -> Vec<u8> {
    text.iter().map(|c| c.cast_unsigned()).take_while(|&byte| byte != 0).collect()
}

/// # Safety
///
/// Every pattern of bits must be a valid `T`.
unsafe fn info<T>(pid: u32, flavor: c_int) -> Option<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    let size = c_int::try_from(size_of::<T>()).ok()?;
    // SAFETY: it writes at most `size` bytes, and returns how many, or 0 on failure.
    let written = unsafe {
        libc::proc_pidinfo(pid.cast_signed(), flavor, 0, value.as_mut_ptr().cast(), size)
    };
    // SAFETY: the bytes are initialised, and the caller promises that any are valid.
    (written == size).then(|| unsafe { value.assume_init() })
}
