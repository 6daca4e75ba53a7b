//! A quicker way than HTTP to make many calls on the local socket.
//!
//! A client upgrades a connection at [`PATH`], and then the two sides exchange lines of JSON. The
//! client's first line is its `Caller`, so its environment is sent once and not with each call.
//! After that it sends one line at a time, and waits for the answer:
//!
//! | The client sends | The daemon answers |
//! |---|---|
//! | A [`Call`] | A `Reply`, or [`NOT_RUN`] |
//! | [`PING`] | [`PING`] |
//!
//! A daemon that stops sends [`NOT_RUN`] on each idle channel before it closes it. A client
//! cancels its call by closing the channel. A change to any of this needs a new [`PROTOCOL`].

use std::io;
use std::os::fd::AsFd;

use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};
use specsmith_mcp::Via;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::pipe::{Receiver, Sender};

pub const PATH: &str = "/calls";
/// The value of the `Upgrade` header.
pub const PROTOCOL: &str = "specsmith-calls/1";
pub const PING: &[u8] = b"\n";
/// Means that no handler ran. The client then repeats the call over HTTP, where it gets a proper
/// error.
pub const NOT_RUN: &[u8] = b"null\n";

/// A tool's name, its arguments, and the interface through which it was called.
#[derive(Serialize, Deserialize)]
pub struct Call<'a, Arguments>(pub &'a str, pub Arguments, pub Via);

/// Either end of a channel.
///
/// The socket is registered with tokio as a pipe, which is polled only for reading. A socket would
/// be polled for writing too, so each read by the other side would wake this process needlessly.
pub struct Channel(BufReader<Receiver>);

pub fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

impl Channel {
    /// Returns `None` if the other side has already sent data, which only a stopping daemon does.
    pub fn new(connection: Upgraded) -> Option<Self> {
        let parts = connection.downcast::<TokioIo<UnixStream>>().ok()?;
        let socket = parts.io.into_inner().into_std().ok().filter(|_| parts.read_buf.is_empty())?;
        Some(Self(BufReader::new(Receiver::from_owned_fd_unchecked(socket.into()).ok()?)))
    }

    /// If this fails, the other side has not had the whole line, and does not act on it.
    pub async fn send(&mut self, line: &[u8]) -> io::Result<()> {
        // The two sides alternate, so there is nothing to read until the other has received this
        // line. Clearing tokio's read readiness now saves a system call. A hang-up is still
        // detected.
        let _always = self.0.get_ref().try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
        let socket = self.0.get_ref().as_fd();
        let rest = match rustix::io::write(socket, line) {
            Ok(written) if written == line.len() => return Ok(()),
            Ok(written) => &line[written..],
            Err(rustix::io::Errno::AGAIN) => line,
            Err(error) => return Err(error.into()),
        };
        Sender::from_owned_fd_unchecked(socket.try_clone_to_owned()?)?.write_all(rest).await
    }

    /// The next line, with its newline.
    pub async fn receive(&mut self, max_bytes: usize) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.0).take(max_bytes as u64).read_until(b'\n', &mut line).await?;
        match line.last() {
            Some(b'\n') => Ok(line),
            _ if line.len() == max_bytes => Err(io::Error::other("its answer is too long")),
            _ => Err(io::Error::other("the connection closed")),
        }
    }

    /// Resolves when the other side hangs up, or sends something out of turn.
    pub async fn interrupted(&mut self) {
        let _either = self.0.fill_buf().await;
    }
}
