//! MCP over standard input and output, one message a line.

mod lines;
mod streams;

use std::io;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};

use self::lines::{Line, read_line};
use crate::Service;
use crate::protocol::{Connection, Fault, LONGEST_MESSAGE, Message, Outlet, Queue};

/// Reading and queued calls pause while this much output is unread, so a stalled client costs
/// bounded memory.
const LARGEST_BACKLOG: usize = 32 << 20;
/// Small lines share a read or a write. Joining a whole backlog would hold it twice.
const BUFFER_BYTES: usize = 64 << 10;

/// Serves one client until its input ends and every call is answered.
pub async fn serve_stdio(service: Arc<dyn Service>) -> io::Result<()> {
    serve_stdio_then(service, || {}).await
}

/// [`serve_stdio`], calling `when_sent` each time that every reply so far has been written out.
pub async fn serve_stdio_then(service: Arc<dyn Service>, when_sent: impl Fn()) -> io::Result<()> {
    let (input, output, _restore) = streams::open()?;
    let backlog = watch::Sender::new(0);
    let queue = Queue::paced(service.spec().calls, backlog.subscribe(), LARGEST_BACKLOG);
    let connection = Connection::new(service, queue.clone());
    let (lines, unwritten) = mpsc::unbounded_channel();
    let outbox = Outbox { lines, backlog: backlog.clone() };

    let reading = read_messages(input, &connection, &queue, outbox);
    let outcome = tokio::try_join!(reading, write_lines(output, unwritten, backlog, when_sent));
    connection.cancel_all();
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}

async fn read_messages(
    input: impl AsyncRead + Unpin,
    connection: &Arc<Connection>,
    queue: &Queue,
    outbox: Outbox,
) -> io::Result<()> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    let mut backlog = outbox.backlog.subscribe();
    while let Some(line) = read_line(&mut input, LONGEST_MESSAGE).await? {
        match line {
            Line::Whole(bytes) if bytes.trim_ascii().is_empty() => {}
            Line::Whole(bytes) => connection.receive(Message::parse(&bytes), &outbox),
            Line::TooLong => outbox.send(Fault::too_long().response(&Value::Null)),
        }
        // Lets calls finish between lines, so that only slow ones can fill the queue.
        if queue.is_crowded() {
            tokio::task::yield_now().await;
        }
        let _ = backlog.wait_for(|unread| *unread < LARGEST_BACKLOG).await;
    }
    Ok(())
}

/// Ends when the reader and every call have dropped their outbox.
async fn write_lines(
    mut output: impl AsyncWrite + Unpin,
    mut unwritten: mpsc::UnboundedReceiver<String>,
    backlog: watch::Sender<usize>,
    when_sent: impl Fn(),
) -> io::Result<()> {
    while let Some(mut text) = unwritten.recv().await {
        while text.len() < BUFFER_BYTES
            && let Ok(more) = unwritten.try_recv()
        {
            text += &more;
        }
        output.write_all(text.as_bytes()).await?;
        output.flush().await?;
        backlog.send_modify(|unread| *unread -= text.len());
        if unwritten.is_empty() {
            when_sent();
        }
    }
    Ok(())
}

#[derive(Clone)]
struct Outbox {
    lines: mpsc::UnboundedSender<String>,
    backlog: watch::Sender<usize>,
}

impl Outbox {
    fn send(&self, message: String) {
        let line = message + "\n";
        self.backlog.send_modify(|unread| *unread += line.len());
        let _gone = self.lines.send(line);
    }
}

impl Outlet for Outbox {
    fn respond(&self, message: String, _code: Option<i32>) {
        self.send(message);
    }

    fn notify(&self, message: String) {
        if *self.backlog.borrow() < LARGEST_BACKLOG {
            self.send(message);
        }
    }
}
