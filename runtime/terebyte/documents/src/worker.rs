//! The child process: it limits itself, reads one file from stdin, and answers on stdout.

use std::io::{self, Read, Write};
use std::process::{self, ExitCode};
use std::time::Duration;
use std::{env, panic, thread};

use anydoc::Format;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::Serialize;

use crate::kind::COMPOUND_FILE_SIGNATURE;
use crate::{Extracted, Failure, archive, mail, pdf, picture, prose, workbook};

/// The worker's arguments are this word, a job, and a timeout in milliseconds.
pub(crate) const COMMAND: &str = "__extract";
pub(crate) const DOCUMENT: &str = "document";
pub(crate) const MAIL: &str = "mail";
pub(crate) const PICTURE: &str = "picture";
/// The exit code after the timeout.
pub(crate) const TIMED_OUT: u8 = 124;

pub(crate) const MAX_CPU_SECONDS: u64 = 30;
/// Only Linux enforces this.
pub(crate) const MAX_MEMORY_BYTES: u64 = 1 << 30;

/// If this process was started as a worker, does the job and returns the exit code.
pub fn run_if_worker() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    if arguments.next()? != COMMAND {
        return None;
    }
    let job = arguments.next()?;
    let timeout = Duration::from_millis(arguments.next()?.to_str()?.parse().ok()?);
    Some(work(job.to_str()?, timeout).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn work(job: &str, timeout: Duration) -> io::Result<()> {
    limit_self(timeout)?;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    match job {
        PICTURE => answer(|| picture::scale(&bytes)),
        MAIL => answer(|| mail::extract(&bytes).map(Extracted::finish)),
        _ => answer(|| extract(&bytes).map(Extracted::finish)),
    }
}

fn limit_self(timeout: Duration) -> io::Result<()> {
    let lower = |resource, most: u64| {
        let Rlimit { current, maximum } = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(current.unwrap_or(most).min(most)), maximum })
    };
    // A core dump would put the decrypted file on the disk.
    lower(Resource::Core, 0)?;
    // Linux ignores that limit when it pipes dumps to a crash reporter.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    lower(Resource::Cpu, MAX_CPU_SECONDS)?;
    if cfg!(target_os = "linux") {
        lower(Resource::Data, MAX_MEMORY_BYTES)?;
    }
    // The worker enforces the timeout itself, so that it also ends if its parent has been killed.
    let timer = thread::Builder::new().spawn(move || {
        thread::sleep(timeout);
        process::exit(TIMED_OUT.into())
    });
    timer.map(drop)
}

fn answer<T: Serialize>(
    job: impl FnOnce() -> Result<T, Failure> + panic::UnwindSafe,
) -> io::Result<()> {
    let outcome =
        panic::catch_unwind(job).unwrap_or_else(|_| Err(Failure::damaged("its parser gave up")));
    let encoded = postcard::to_allocvec(&outcome).map_err(io::Error::other)?;
    let mut output = io::stdout().lock();
    output.write_all(&encoded)?;
    output.flush()
}

fn extract(bytes: &[u8]) -> Result<Extracted, Failure> {
    match Format::from_bytes(bytes) {
        Some(Format::Pdf) => pdf::extract(bytes),
        Some(format @ (Format::Excel | Format::Ods)) => {
            workbook::extract(bytes, format == Format::Ods)
        }
        Some(format) => prose::extract(bytes, format),
        // Office wraps a file that has a password in a compound file, which the Word reader detects.
        None if bytes.starts_with(COMPOUND_FILE_SIGNATURE) => {
            match prose::extract(bytes, Format::Docx) {
                Err(Failure::Encrypted) => Err(Failure::Encrypted),
                _ => Err(Failure::Unsupported),
            }
        }
        None => archive::list(bytes),
    }
}
