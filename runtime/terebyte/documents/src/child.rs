//! Starts the worker process, gives it one file, and reads its answer.

use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use rustix::process::Signal;
use serde::de::DeserializeOwned;

use crate::worker::{COMMAND, DOCUMENT, MAIL, PICTURE, TIMED_OUT};
use crate::{Extracted, Failure, Kind, Picture};

/// The largest document or picture that is read.
pub const MAX_DOCUMENT_BYTES: u64 = 128 << 20;
/// The most wall-clock time for one file. MCP clients commonly give up on a call after a minute.
pub const MAX_WAIT: Duration = Duration::from_secs(45);

/// The text of a document or an email. It gives up after `timeout`.
pub fn extract(kind: Kind, bytes: &[u8], timeout: Duration) -> Result<Extracted, Failure> {
    ask_worker(if kind == Kind::Mail { MAIL } else { DOCUMENT }, bytes, timeout)
}

/// Returns the picture rotated upright and scaled down to a model's limits.
pub fn scale(bytes: &[u8]) -> Result<Picture, Failure> {
    ask_worker(PICTURE, bytes, MAX_WAIT)
}

fn ask_worker<T: DeserializeOwned>(
    job: &str,
    bytes: &[u8],
    timeout: Duration,
) -> Result<T, Failure> {
    let Output { status, stdout, .. } =
        run(job, bytes, timeout).map_err(|error| Failure::Interrupted(error.to_string()))?;
    let crashes = [Signal::ABORT, Signal::SEGV, Signal::BUS, Signal::ILL, Signal::TRAP];
    Err(match (status.code(), status.signal().and_then(Signal::from_named_raw)) {
        (Some(0), _) => match postcard::from_bytes(&stdout) {
            Ok(answer) => return answer,
            Err(error) => Failure::Interrupted(error.to_string()),
        },
        (Some(code), _) if code == i32::from(TIMED_OUT) => {
            Failure::Interrupted("time ran out".to_owned())
        }
        (_, Some(Signal::XCPU)) => Failure::TooSlow,
        (_, Some(signal)) if crashes.contains(&signal) => Failure::Crashed,
        _ => Failure::Interrupted(status.to_string()),
    })
}

fn run(job: &str, bytes: &[u8], timeout: Duration) -> io::Result<Output> {
    let mut child = Command::new(current_program()?)
        .arg0("terebyte")
        .args([COMMAND, job, &timeout.as_millis().to_string()])
        // The environment may hold a passphrase or a token, and the worker needs none of it.
        .env_clear()
        // The PDF parser would start a thread for each core, and their stacks count as memory.
        .env("RAYON_NUM_THREADS", "2")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    // The worker reads all of its input before it writes, so this cannot deadlock. If it ends
    // early, its exit status says why.
    let _written = child.stdin.take().map(|mut input| input.write_all(bytes));
    child.wait_with_output()
}

/// The path of this program. On Linux it still refers to the running binary after an upgrade has
/// replaced the file.
fn current_program() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { Ok(running) } else { std::env::current_exe() }
}
