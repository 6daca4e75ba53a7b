//! Turns SIGTERM and Ctrl-C into a request to stop, with a deadline.
//!
//! A thread of its own watches for them, because a handler may be blocking the main one.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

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
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let signals = {
        let _inside = runtime.enter();
        [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]
    };
    let thread = std::thread::Builder::new().name("signals".to_owned());
    thread.spawn(move || runtime.block_on(watch(signals))).map(drop)
}

async fn watch(mut signals: [Signal; 2]) {
    let first = next(&mut signals).await;
    if GUARDS.load(SeqCst) == 0 {
        die_by(first);
    }
    SIGNAL.store(first, SeqCst);
    STOP.cancel();
    let seconds = MAX_STOP_TIME.as_secs();
    if timeout(QUIET_TIME, next(&mut signals)).await.is_err() {
        let words = format!("Waiting up to {seconds} s for calls to end. Ctrl-C again quits now.");
        let _closed = writeln!(io::stderr(), "{words}");
        if timeout(MAX_STOP_TIME - QUIET_TIME, next(&mut signals)).await.is_err() {
            let words = format!("A call did not end within {seconds} s, and was cut short.");
            let _closed = writeln!(io::stderr(), "error: {words}");
        }
    }
    die_by(first);
}

async fn next([terminate, interrupt]: &mut [Signal; 2]) -> i32 {
    tokio::select! {
        _ = terminate.recv() => libc::SIGTERM,
        _ = interrupt.recv() => libc::SIGINT,
    }
}

#[allow(unsafe_code, reason = "no safe call restores a signal's default action")]
fn die_by(signal: i32) -> ! {
    // SAFETY: The default action runs none of our code, and `raise` takes no pointer.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    // The first process of a container is not killed by its own signals.
    std::process::exit(128 + signal)
}
