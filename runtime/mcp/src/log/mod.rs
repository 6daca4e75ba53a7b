//! Where a server's log goes.

mod format;

use std::io::{self, Write};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::task::yield_now;
use tracing::Metadata;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::MakeWriter;

use self::format::LineFormat;
use crate::secret::masked;

/// The module that logs a line for each HTTP request.
const REQUEST_LOG: &str = "specsmith_http::peer";

/// How many times the runtime looks for more requests before their lines are written. An idle one
/// does that within microseconds.
const BATCHED_ROUNDS: usize = 3;

/// Lines about requests that wait to be written together.
static UNWRITTEN: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Sends `tracing` output to stderr, at the level in `SPECSMITH_LOG` or else `info`. It does
/// nothing if the program has a subscriber already.
///
/// [`App`](crate::App) calls this before it starts a service, but not for your own commands.
///
/// ```
/// specsmith_mcp::log_to_stderr();
/// tracing::info!("ready");
/// ```
pub fn log_to_stderr() {
    let level = std::env::var("SPECSMITH_LOG").ok().and_then(|level| level.parse().ok());
    let logger = tracing_subscriber::fmt().with_writer(Stderr { is_batched: false });
    // Its report of a failed write would panic once stderr is closed, as it is after a hangup.
    let logger = logger.log_internal_errors(false).event_format(LineFormat::default());
    let _already_set = logger.with_max_level(level.unwrap_or(LevelFilter::INFO)).try_init();
}

/// Writes the lines that wait.
pub(crate) fn flush() {
    let _closed = Stderr { is_batched: false }.flush();
}

/// Standard error, without secrets. The logger writes each event whole, so no secret is split.
struct Stderr {
    /// The line waits until the tasks that are ready have run, so that a busy server makes one
    /// system call for many requests. Any other line is written at once, after those that wait.
    is_batched: bool,
}

/// A task that is dropped unrun, as when the program ends, still writes the lines.
struct FlushOnDrop;

impl MakeWriter<'_> for Stderr {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self { is_batched: false }
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self { is_batched: event.target() == REQUEST_LOG }
    }
}

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut unwritten = UNWRITTEN.lock();
        let is_first = unwritten.is_empty();
        match str::from_utf8(line) {
            Ok(text) => unwritten.extend_from_slice(masked(text).as_bytes()),
            Err(error) => return Err(io::Error::other(error)),
        }
        drop(unwritten);
        if !self.is_batched {
            self.flush()?;
        } else if is_first {
            let flush = FlushOnDrop;
            if let Ok(runtime) = Handle::try_current() {
                runtime.spawn(async move {
                    for _ in 0..BATCHED_ROUNDS {
                        yield_now().await;
                    }
                    drop(flush);
                });
            }
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        // Locking the stream first keeps the lines of several threads in order.
        let mut stderr = io::stderr().lock();
        let lines = UNWRITTEN.lock().split_off(0);
        stderr.write_all(&lines)
    }
}

impl Drop for FlushOnDrop {
    fn drop(&mut self) {
        flush();
    }
}
