//! SIGTERM and SIGINT.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Signals([Signal; 2]);

impl Signals {
    /// Catches the signals from now on. Any runtime can then wait for them.
    pub fn catch() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    pub async fn next(&mut self) -> i32 {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => libc::SIGTERM,
            _ = interrupt.recv() => libc::SIGINT,
        }
    }
}

#[allow(unsafe_code, reason = "no safe call restores a signal's default action")]
pub fn die_by(signal: i32) -> ! {
    // SAFETY: The default action runs none of our code, and `raise` takes no pointer.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    // The first process of a container is not killed by its own signals.
    std::process::exit(128 + signal)
}
