//! Adapts async HTTP bodies to the blocking `Read` and `Write` that the member's code uses.

use std::io::{self, Cursor, Read, Write};

use axum::body::{Body, BodyDataStream, Bytes};
use futures_util::{StreamExt, stream};
use specsmith_mcp::Result;
use tokio::runtime::Handle;
use tokio::sync::mpsc;

/// Gives a request's body to `work`. Call it on a blocking thread.
pub fn read<T>(body: Body, work: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
    let mut incoming = Incoming { body: body.into_data_stream().fuse(), piece: Cursor::default() };
    let outcome = work(&mut incoming);
    // Drain the body, because a browser that is cut off while it is sending never sees the error
    // reply.
    let _gone = io::copy(&mut incoming, &mut io::sink());
    outcome
}

/// Streams what `work` writes as a response body. If `work` fails the body is aborted, so that the
/// browser does not keep half a file.
pub fn write(work: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static) -> Body {
    let (sender, mut pieces) = mpsc::channel(2);
    tokio::task::spawn_blocking(move || {
        let mut outgoing = Outgoing(sender);
        if let Err(error) = work(&mut outgoing) {
            let _gone = outgoing.0.blocking_send(Err(io::Error::other(error.to_string())));
        }
    });
    Body::from_stream(stream::poll_fn(move |context| pieces.poll_recv(context)))
}

struct Incoming {
    body: stream::Fuse<BodyDataStream>,
    piece: Cursor<Bytes>,
}

impl Read for Incoming {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.piece.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let Some(piece) = Handle::current().block_on(self.body.next()) else { return Ok(0) };
            self.piece = Cursor::new(piece.map_err(io::Error::other)?);
        }
    }
}

struct Outgoing(mpsc::Sender<io::Result<Bytes>>);

impl Write for Outgoing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
