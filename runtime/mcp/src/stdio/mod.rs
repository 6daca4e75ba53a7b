//! MCP over standard input and output, one message a line.

mod lines;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod streams;

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use self::lines::{Line, read_line};
pub(crate) use self::streams::Streams;
use crate::Service;
use crate::context::Delivery;
use crate::protocol::{Connection, Fault, MAX_MESSAGE_LENGTH, Message, Outlet, Queue};
use crate::shutdown::Shutdown;

/// Reading and queued calls pause while this much output is unread, so a stalled client costs
/// bounded memory.
const MAX_BACKLOG_BYTES: usize = 32 << 20;
/// The allocator maps a buffer of this size afresh, so only the pages that are used cost anything.
/// It would have to clear a smaller one.
const READ_BYTES: usize = 256 << 10;
/// Small replies share a write up to this size. Joining a whole backlog would hold it twice.
const WRITE_BYTES: usize = 64 << 10;

/// Serves one client until its input ends, or SIGTERM or Ctrl-C comes, and every call is answered.
///
/// It takes the streams for itself. From then on, what the program or a child of it prints goes
/// to stderr, and what they read is empty.
///
/// ```no_run
/// # use runtime_fixture::journal::Journal;
/// # async fn example() -> std::io::Result<()> {
/// specsmith_mcp::serve_stdio(std::sync::Arc::new(Journal::default())).await
/// # }
/// ```
pub async fn serve_stdio(service: Arc<dyn Service>) -> io::Result<()> {
    serve(Streams::take()?, service).await
}

pub(crate) async fn serve(streams: Streams, service: Arc<dyn Service>) -> io::Result<()> {
    // tokio makes a system call each time that it wakes its main future, but not for a task.
    let mut task = JoinSet::new();
    task.spawn(serve_streams(streams, service));
    task.join_next().await.expect("the set holds a task")?
}

async fn serve_streams(streams: Streams, service: Arc<dyn Service>) -> io::Result<()> {
    let Streams { input, output, nonblocking_output, restore: _restore } = streams;
    let shutdown = Shutdown::watch()?;
    let backlog = watch::Sender::new(0);
    let (order, unread) = (service.spec().calls, backlog.subscribe());
    let queue = Queue::paced(order, unread, MAX_BACKLOG_BYTES, shutdown.token());
    let connection = Connection::new(service, queue.clone());
    let (lines, unwritten) = mpsc::unbounded_channel();
    let outbox = Outbox { lines, backlog: backlog.clone(), nonblocking_output };

    // A stopping server keeps reading, so that it can answer new calls with an error. This wait is
    // a task of its own, so that each message does not poll it.
    let stopped = tokio::spawn({
        let queue = queue.clone();
        async move {
            queue.stop.cancelled().await;
            queue.emptied().await;
        }
    });
    let changes = outbox.clone();
    connection.send_changes_with(move |message| changes.notify(message));
    let reading = async {
        let read = tokio::select! {
            biased;
            _ = stopped => Ok(()),
            read = read_messages(input, &connection, &queue, outbox) => read,
        };
        connection.end_input();
        read
    };
    // Writing is a task of its own too, so that each reply does not poll the reader.
    let mut writer = JoinSet::new();
    writer.spawn(write_lines(output, unwritten, backlog.clone()));
    let writing = async { writer.join_next().await.expect("the set holds a task")? };
    let outcome = tokio::try_join!(reading, writing);
    writer.shutdown().await;

    // Calls remain only if a stream broke. None may wait for output that will never be read.
    backlog.send_replace(0);
    connection.cancel_all();
    if !queue.shut_down().await {
        return Err(io::Error::other("The client left, and a call did not end in time."));
    }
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
    let mut input = BufReader::with_capacity(READ_BYTES, input);
    let mut backlog = outbox.backlog.subscribe();
    while let Some(line) = read_line(&mut input, MAX_MESSAGE_LENGTH).await? {
        match line {
            Line::Whole(bytes) if bytes.trim_ascii().is_empty() => {}
            Line::Whole(bytes) => connection.receive(Message::parse(&bytes), &outbox),
            Line::TooLong => outbox.respond(Fault::too_long().response(&Value::Null), None),
        }
        // Lets calls finish between lines, so that only slow ones can fill the queue.
        if queue.is_crowded() {
            tokio::task::yield_now().await;
        }
        if *backlog.borrow() >= MAX_BACKLOG_BYTES {
            let _ = backlog.wait_for(|unread| *unread < MAX_BACKLOG_BYTES).await;
        }
    }
    Ok(())
}

/// Ends when the reader and every call have dropped their outbox.
async fn write_lines(
    mut output: impl AsyncWrite + Unpin,
    mut unwritten: mpsc::UnboundedReceiver<(Vec<u8>, Delivery)>,
    backlog: watch::Sender<usize>,
) -> io::Result<()> {
    while let Some((mut text, mut deliveries)) = unwritten.recv().await {
        while text.len() < WRITE_BYTES
            && let Ok((more, delivery)) = unwritten.try_recv()
        {
            text.extend(more);
            deliveries.merge(delivery);
        }
        output.write_all(&text).await?;
        output.flush().await?;
        backlog.send_if_modified(|unread| {
            let was_full = *unread >= MAX_BACKLOG_BYTES;
            *unread -= text.len();
            was_full
        });
        deliveries.confirm();
    }
    Ok(())
}

#[derive(Clone)]
struct Outbox {
    lines: mpsc::UnboundedSender<(Vec<u8>, Delivery)>,
    /// How many bytes wait for the writer.
    backlog: watch::Sender<usize>,
    nonblocking_output: Option<Arc<File>>,
}

impl Outlet for Outbox {
    fn deliver(&self, message: String, _code: Option<i32>, delivery: Delivery) {
        if self.lines.is_closed() {
            return;
        }
        let (mut line, mut delivery) = ((message + "\n").into_bytes(), Some(delivery));
        // This holds the backlog's lock, so no other line can come between the parts of this one.
        self.backlog.send_if_modified(|unread| {
            // Usually nothing waits, and writing at once saves a switch to the writer's task.
            if let Some(mut output) = self.nonblocking_output.as_deref().filter(|_| *unread == 0) {
                // After an error the writer gets the whole line, and meets the error itself.
                let written = output.write(&line).unwrap_or(0);
                line.drain(..written);
            }
            if !line.is_empty() {
                *unread += line.len();
                let _gone = self.lines.send((line, delivery.take().unwrap_or_default()));
            }
            // Nobody is notified, because tasks wait only for the backlog to shrink.
            false
        });
        if let Some(delivery) = delivery {
            delivery.confirm();
        }
    }

    fn notify(&self, message: String) {
        if *self.backlog.borrow() < MAX_BACKLOG_BYTES {
            self.respond(message, None);
        }
    }
}
