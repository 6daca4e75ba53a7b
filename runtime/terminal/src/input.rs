//! Sending text, keys and mouse events to the program.

use std::time::Duration;

use rustix::io::Errno;
use rustix::termios::{self, LocalModes};
use tokio::io::Interest;
use tokio::net::unix::pipe;
use tokio::sync::MutexGuard;

use crate::shared::Shared;
use crate::{Error, Key, Modes, Mouse, process};

/// How long one write may wait for the program to read.
const WRITE_DEADLINE: Duration = Duration::from_secs(5);

/// Exclusive access to the input. After an error, do not send Enter, because the line may be
/// incomplete.
pub struct Input<'a> {
    shared: &'a Shared,
    /// Bytes sent since the last line end, while the kernel was collecting a line.
    open_line: MutexGuard<'a, usize>,
}

impl<'a> Input<'a> {
    pub(crate) async fn acquire(shared: &'a Shared) -> Self {
        Self { shared, open_line: shared.sender.lock().await }
    }

    /// Sends text as if typed: each line end is Enter.
    pub async fn type_text(&mut self, text: &str) -> Result<(), Error> {
        self.write(with_returns(text).as_bytes()).await
    }

    /// Sends text without its ESCs, bracketed if the program has asked for that.
    pub async fn paste(&mut self, text: &str) -> Result<(), Error> {
        let text = with_returns(text).replace('\x1b', "");
        if self.modes().bracketed_paste {
            self.write(format!("\x1b[200~{text}\x1b[201~").as_bytes()).await
        } else {
            self.write(text.as_bytes()).await
        }
    }

    pub async fn key(&mut self, key: Key) -> Result<(), Error> {
        self.write(key.encode(self.modes()).as_bytes()).await
    }

    /// Returns whether the program wants such an event. If not, nothing is sent.
    pub async fn mouse(&mut self, mouse: Mouse) -> Result<bool, Error> {
        match mouse.encode(self.modes()) {
            Some(bytes) => self.write(&bytes).await.map(|()| true),
            None => Ok(false),
        }
    }

    /// Tells a program that asked for it that its viewer gained or lost focus.
    pub async fn focus(&mut self, focused: bool) -> Result<(), Error> {
        if !self.modes().focus_events {
            return Ok(());
        }
        self.write(if focused { b"\x1b[I" } else { b"\x1b[O" }).await
    }

    /// Sends bytes as they are. A line that the kernel would cut is refused whole.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.shared.emulator().exit.is_some() {
            return Err(Error::Exited);
        }
        let modes = termios::tcgetattr(&self.shared.master)?.local_modes;
        *self.open_line =
            if modes.contains(LocalModes::ICANON) { fit_lines(*self.open_line, bytes)? } else { 0 };

        let total = bytes.len();
        let mut rest = bytes;
        match tokio::time::timeout(WRITE_DEADLINE, self.write_all(&mut rest)).await {
            Ok(result) => result,
            Err(_) => Err(Error::Stalled { written: total - rest.len(), total }),
        }
    }

    /// Waits until the program has read all that was sent, for as long as a write may.
    pub async fn wait_until_read(&self) {
        let read = async {
            while self.shared.has_unread_input() == Ok(true) {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        let _ = tokio::time::timeout(WRITE_DEADLINE, read).await;
    }

    /// Refuses, before any of it is sent, a text with a line that the kernel would cut.
    pub fn check_lines(&self, text: &str) -> Result<(), Error> {
        if termios::tcgetattr(&self.shared.master)?.local_modes.contains(LocalModes::ICANON) {
            fit_lines(*self.open_line, text.as_bytes())?;
        }
        Ok(())
    }

    async fn write_all(&self, rest: &mut &[u8]) -> Result<(), Error> {
        while !rest.is_empty() {
            match rustix::io::write(&self.shared.master, rest) {
                Ok(written) => *rest = &rest[written..],
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => {
                    let master = self.shared.master.try_clone()?;
                    let master = pipe::Sender::from_owned_fd_unchecked(master)?;
                    if master.ready(Interest::WRITABLE).await?.is_write_closed() {
                        return Err(Error::Exited);
                    }
                }
                Err(Errno::IO) => return Err(Error::Exited),
                Err(errno) => return Err(errno.into()),
            }
        }
        Ok(())
    }

    fn modes(&self) -> Modes {
        Modes::of(*self.shared.emulator().screen.term.mode())
    }
}

fn with_returns(text: &str) -> String {
    text.replace("\r\n", "\r").replace('\n', "\r")
}

/// Checks that each line fits the kernel's buffer, and gives the length of the one left open.
fn fit_lines(mut open: usize, bytes: &[u8]) -> Result<usize, Error> {
    let mut longest = 0;
    for byte in bytes {
        open = match byte {
            // Line ends, then C-c, C-d, C-u, C-z and C-\, which all empty the buffer.
            b'\r' | b'\n' | 0x03 | 0x04 | 0x15 | 0x1a | 0x1c => 0,
            0x7f => open.saturating_sub(1),
            _ => open + 1,
        };
        longest = longest.max(open);
    }
    if longest > process::CANONICAL_LINE {
        return Err(Error::LineTooLong { length: longest, limit: process::CANONICAL_LINE });
    }
    Ok(open)
}
