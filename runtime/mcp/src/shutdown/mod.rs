//! Turns SIGTERM and Ctrl-C into a request to stop, with a deadline.
//!
//! A thread of its own watches for them, because a handler may be blocking the main one.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::system::{Signals, die_by};

/// How long a stopping server waits for the calls under way.
///
/// ```
/// assert_eq!(specsmith_mcp::MAX_STOP_TIME.as_secs(), 10);
/// ```
pub const MAX_STOP_TIME: Duration = Duration::from_secs(10);
/// How long a stop may take before the person is told why.
const QUIET_TIME: Duration = Duration::from_secs(1);

static WATCHER: LazyLock<io::Result<()>> = LazyLock::new(start_watcher);
static STOP: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
static SIGNAL: AtomicI32 = AtomicI32::new(0);
static GUARDS: AtomicUsize = AtomicUsize::new(0);

/// While this lives, a signal ends the process only after [`MAX_STOP_TIME`], or if sent twice.
pub struct Shutdown(());

impl Shutdown {
    pub fn watch() -> io::Result<Self> {
        GUARDS.fetch_add(1, SeqCst);
        let guard = Self(());
        match &*WATCHER {
            Ok(()) => Ok(guard),
            Err(error) => Err(io::Error::other(format!("Cannot watch for signals: {error}."))),
        }
    }

    /// A token that a signal cancels.
    pub fn token(&self) -> CancellationToken {
        STOP.child_token()
    }

    /// Ends the process by the signal that came, if one did. A shell stops its script or loop
    /// only when a command dies in that way.
    pub fn pass_signal_on(self) {
        if STOP.is_cancelled() {
            die_by(SIGNAL.load(SeqCst));
        }
    }
}

impl Drop for Shutdown {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, SeqCst);
    }
}

fn start_watcher() -> io::Result<()> {
    let signals = Signals::catch()?;
    // The thread makes its own runtime, so the server's start does not wait for that.
    let watcher = move || {
        if let Err(error) = crate::cli::block_on(watch(signals)) {
            crate::cli::fail(format_args!("Cannot watch for signals: {error}."));
            std::process::exit(1);
        }
    };
    std::thread::Builder::new().name("signals".to_owned()).spawn(watcher).map(drop)
}

async fn watch(mut signals: Signals) {
    let first = signals.next().await;
    if GUARDS.load(SeqCst) == 0 {
        die_by(first);
    }
    SIGNAL.store(first, SeqCst);
    STOP.cancel();
    let seconds = MAX_STOP_TIME.as_secs();
    if timeout(QUIET_TIME, signals.next()).await.is_err() {
        let words = format!("Waiting up to {seconds} s for calls to end. Ctrl-C again quits now.");
        let _closed = writeln!(io::stderr(), "{words}");
        if timeout(MAX_STOP_TIME - QUIET_TIME, signals.next()).await.is_err() {
            let words = format!("A call did not end within {seconds} s, and was cut short.");
            let _closed = writeln!(io::stderr(), "error: {words}");
        }
    }
    die_by(first);
}
