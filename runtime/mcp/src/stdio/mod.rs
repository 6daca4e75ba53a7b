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
use crate::context::Delivery;
use crate::protocol::{Connection, Fault, LONGEST_MESSAGE, Message, Outlet, Queue};

/// Reading and queued calls pause while this much output is unread, so a stalled client costs
/// bounded memory.
const LARGEST_BACKLOG: usize = 32 << 20;
/// Small lines share a read or a write. Joining a whole backlog would hold it twice.
const BUFFER_BYTES: usize = 64 << 10;

/// Serves one client until its input ends and every call is answered.
///
/// ```no_run
/// # use runtime_fixture::journal::Journal;
/// # async fn example() -> std::io::Result<()> {
/// specsmith_mcp::serve_stdio(std::sync::Arc::new(Journal::default())).await
/// # }
/// ```
pub async fn serve_stdio(service: Arc<dyn Service>) -> io::Result<()> {
    let (input, output, _restore) = streams::open()?;
    let backlog = watch::Sender::new(0);
    let queue = Queue::paced(service.spec().calls, backlog.subscribe(), LARGEST_BACKLOG);
    let connection = Connection::new(service, queue.clone());
    let (lines, unwritten) = mpsc::unbounded_channel();
    let outbox = Outbox { lines, backlog: backlog.clone() };

    let reading = read_messages(input, &connection, &queue, outbox);
    let outcome = tokio::try_join!(reading, write_lines(output, unwritten, backlog));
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
            Line::TooLong => outbox.respond(Fault::too_long().response(&Value::Null), None),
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
    mut unwritten: mpsc::UnboundedReceiver<(String, Delivery)>,
    backlog: watch::Sender<usize>,
) -> io::Result<()> {
    while let Some((mut text, mut deliveries)) = unwritten.recv().await {
        while text.len() < BUFFER_BYTES
            && let Ok((more, delivery)) = unwritten.try_recv()
        {
            text += &more;
            deliveries.merge(delivery);
        }
        output.write_all(text.as_bytes()).await?;
        output.flush().await?;
        backlog.send_modify(|unread| *unread -= text.len());
        deliveries.confirm();
    }
    Ok(())
}

#[derive(Clone)]
struct Outbox {
    lines: mpsc::UnboundedSender<(String, Delivery)>,
    backlog: watch::Sender<usize>,
}

impl Outlet for Outbox {
    fn deliver(&self, message: String, _code: Option<i32>, delivery: Delivery) {
        let line = message + "\n";
        self.backlog.send_modify(|unread| *unread += line.len());
        let _gone = self.lines.send((line, delivery));
    }

    fn notify(&self, message: String) {
        if *self.backlog.borrow() < LARGEST_BACKLOG {
            self.respond(message, None);
        }
    }
}
