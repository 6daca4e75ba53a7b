//! A connection's stream, set up for many small replies.

use std::any::Any;
use std::io::{self, IoSlice, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// Up to this size, copying a reply's head and body together costs less than a vectored write.
const MAX_JOINED_BYTES: usize = 1024;

pub struct Stream<S>(S);

impl<S: 'static> Stream<S> {
    /// Registers a TCP stream with the runtime that calls this, and makes it send small replies at
    /// once. Any other stream stays with the runtime that accepted it.
    pub fn adopt(stream: S) -> Option<Self> {
        let mut slot = Some(stream);
        if let Some(slot) = (&mut slot as &mut dyn Any).downcast_mut::<Option<TcpStream>>() {
            let stream = slot.take()?.into_std().ok()?;
            let _closed = stream.set_nodelay(true);
            *slot = TcpStream::from_std(stream).ok();
        }
        slot.map(Self)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Stream<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(task, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Stream<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(task, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if parts.iter().map(|part| part.len()).sum::<usize>() > MAX_JOINED_BYTES {
            return Pin::new(&mut self.0).poll_write_vectored(task, parts);
        }
        let mut joined = [0; MAX_JOINED_BYTES];
        let length = joined.as_mut_slice().write_vectored(parts)?;
        self.poll_write(task, &joined[..length])
    }

    fn is_write_vectored(&self) -> bool {
        self.0.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(task)
    }
}
