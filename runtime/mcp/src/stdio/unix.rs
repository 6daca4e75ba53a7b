//! Takes standard input and output for the protocol alone, as async streams.
//!
//! tokio's `stdin` and `stdout` hand every read and write to another thread, which doubles the time
//! of a round trip. Clients give a server pipes or sockets, and those can be polled directly.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use rustix::io::ioctl_fionbio;
use rustix::stdio::{dup2_stdin, dup2_stdout};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::unix::pipe::{Receiver, Sender};

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// The streams that the client gave this process.
pub struct Streams {
    pub(super) input: Input,
    pub(super) output: Output,
    /// The output too, if a write to it cannot block.
    pub(super) nonblocking_output: Option<Arc<File>>,
    pub(super) restore: Restore,
}

/// Makes the streams blocking again when dropped, for whoever shares them.
#[derive(Default)]
pub struct Restore(Vec<OwnedFd>);

impl Streams {
    /// Moves the streams to descriptors that no child inherits. For the rest of the process,
    /// standard input is empty and standard output goes to stderr.
    pub fn take() -> io::Result<Self> {
        let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        dup2_stdin(File::open("/dev/null")?)?;
        dup2_stdout(io::stderr())?;

        let mut restore = Restore::default();
        let input: Input = match make_pollable(&input, &mut restore)? {
            true => Box::new(PolledInput(Receiver::from_file_unchecked(input)?)),
            false => Box::new(tokio::fs::File::from_std(input)),
        };
        let (output, nonblocking_output): (Output, _) = match make_pollable(&output, &mut restore)?
        {
            true => {
                let file = Arc::new(output);
                (Box::new(PolledOutput { file: file.clone(), full: None }), Some(file))
            }
            false => (Box::new(tokio::fs::File::from_std(output)), None),
        };
        Ok(Self { input, output, nonblocking_output, restore })
    }
}

/// Gives false for a file or a terminal, which it leaves as it is.
fn make_pollable(file: &File, restore: &mut Restore) -> io::Result<bool> {
    let kind = file.metadata()?.file_type();
    if !kind.is_fifo() && !kind.is_socket() {
        return Ok(false);
    }
    restore.0.push(file.try_clone()?.into());
    ioctl_fionbio(file, true)?;
    Ok(true)
}

/// Like tokio's pipe, but it takes a short read to mean that the pipe is empty, as tokio's sockets
/// do. That saves a system call for each message.
struct PolledInput(Receiver);

impl AsyncRead for PolledInput {
    fn poll_read(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        loop {
            ready!(self.0.poll_read_ready(task))?;
            let (room, mut count) = (buffer.initialize_unfilled(), None);
            let outcome = self.0.try_io(|| {
                let read = *count.insert(rustix::io::read(&self.0, &mut *room)?);
                // This error is how tokio is told to wait for the next event.
                if (1..room.len()).contains(&read) {
                    Err(ErrorKind::WouldBlock.into())
                } else {
                    Ok(())
                }
            });
            match (count, outcome) {
                (Some(count), _) => {
                    buffer.advance(count);
                    return Poll::Ready(Ok(()));
                }
                (None, Err(error)) if error.kind() != ErrorKind::WouldBlock => {
                    return Poll::Ready(Err(error));
                }
                (None, _) => {}
            }
        }
    }
}

/// Asks tokio to watch for room only while the stream is full. Otherwise a client on a socket, as
/// Node's are, would wake this process each time that it reads.
struct PolledOutput {
    file: Arc<File>,
    full: Option<Sender>,
}

impl AsyncWrite for PolledOutput {
    fn poll_write(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            if let Some(full) = &mut self.full {
                let written = ready!(Pin::new(full).poll_write(task, bytes));
                self.full = None;
                return Poll::Ready(written);
            }
            match self.file.as_ref().write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.full = Some(Sender::from_file_unchecked(self.file.try_clone()?)?);
                }
                written => return Poll::Ready(written),
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl Drop for Restore {
    fn drop(&mut self) {
        for stream in &self.0 {
            let _closed = ioctl_fionbio(stream, false);
        }
    }
}
