//! One viewer's connection. Outgoing messages pass through a short queue. While it is full, only
//! the fact that something changed is kept, so a slow viewer uses no memory and delays no session.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use buster7_core::{Daemon, PersonInput, Session};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use specsmith_daemon::Server;
use specsmith_mcp::{Error, Result};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use super::frames::{View, Watch};
use super::messages::{FromViewer, STOPPED, ToViewer};
use super::{agent, updates};

/// A viewer that takes longer than this to accept one message is disconnected.
const MAX_STALL: Duration = Duration::from_secs(60);
/// Proxies close a socket that stays quiet for a minute.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const PULSE_INTERVAL: Duration = Duration::from_secs(2);
/// Input that may be older than this is discarded. It was delayed by a pause of the daemon or of
/// the network.
const MAX_INPUT_AGE: Duration = Duration::from_secs(8);
const QUEUED_INPUTS: usize = 16;

pub(super) type Outbox = mpsc::Sender<ToViewer>;

struct Viewer {
    daemon: Arc<Daemon>,
    outbox: Outbox,
    inputs: mpsc::Sender<(Arc<Session>, PersonInput)>,
    watches: HashMap<String, Watch>,
    /// `None` until the viewer sends its first pulse.
    pulse: Option<Pulse>,
}

struct Pulse {
    /// Any input that arrives now was sent after this time.
    answered: Instant,
    /// When the daemon's next pulse is due, or when it was sent.
    next: Instant,
    is_sent: bool,
}

pub async fn serve(daemon: Arc<Daemon>, server: Server, socket: WebSocket) {
    let (mut sink, stream) = socket.split();
    let (outbox, outgoing) = mpsc::channel(1);
    let (inputs, typed) = mpsc::channel(QUEUED_INPUTS);
    // In a task of its own, so that what was typed just before leaving still arrives.
    tokio::spawn(deliver(typed, outbox.clone()));
    let viewer = Viewer {
        daemon: daemon.clone(),
        outbox: outbox.clone(),
        inputs,
        watches: HashMap::new(),
        pulse: None,
    };
    let talk = async {
        tokio::select! {
            () = viewer.listen(stream) => {}
            () = write(&mut sink, outgoing) => {}
            _ = updates::of_sessions(daemon.sessions(), &outbox) => {}
            _ = updates::of_topics(daemon.changes(), &outbox) => {}
        }
    };
    // Disconnect first, or the viewer would report each session that a stop ends as killed.
    tokio::select! {
        biased;
        () = server.stopping() => {}
        () = talk => return,
    }
    if server.successor().is_none() {
        let close = CloseFrame { code: close_code::AWAY, reason: STOPPED.into() };
        let _ = timeout(MAX_STALL, sink.send(Message::Close(Some(close)))).await;
    }
}

impl Viewer {
    async fn listen(mut self, mut stream: SplitStream<WebSocket>) {
        loop {
            let due = self.pulse.as_ref().filter(|pulse| !pulse.is_sent).map(|pulse| pulse.next);
            let message = tokio::select! {
                message = stream.next() => message,
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    self.send_pulse().await;
                    continue;
                }
            };
            let Some(Ok(message)) = message else { return };
            // Disconnect instead of skipping one message, so that later input is dropped too and no
            // line runs with its start missing.
            if self.pulse.as_ref().is_some_and(|pulse| pulse.answered.elapsed() > MAX_INPUT_AGE) {
                return;
            }
            if let Message::Text(text) = message
                && let Err(error) = self.handle(&text).await
            {
                report(&self.outbox, &error).await;
            }
        }
    }

    async fn send_pulse(&mut self) {
        if let Some(pulse) = &mut self.pulse {
            pulse.is_sent = true;
            let _ = self.outbox.send(ToViewer::Pulse).await;
        }
    }

    async fn handle(&mut self, text: &str) -> Result<()> {
        let message = serde_json::from_str(text).map_err(|error| {
            Error::new(format!("That message was not understood: {:.200}.", error.to_string()))
        })?;
        match message {
            FromViewer::Watch { session: label, scroll_back, interval_ms } => {
                let session = self.daemon.sessions().find(&label)?;
                let interval = Duration::from_millis(interval_ms);
                let view = View { session, label: label.clone(), scroll_back, interval };
                self.watches.retain(|_, watch| !watch.has_ended());
                let watch = Watch::start(view, self.daemon.sessions(), self.outbox.clone());
                self.watches.insert(label, watch);
            }
            FromViewer::Unwatch { session } => drop(self.watches.remove(&session)),
            FromViewer::HandBack { session } => {
                self.daemon.sessions().find(&session)?.hand_back().await;
            }
            FromViewer::Ack { session } => {
                if let Some(watch) = self.watches.get(&session) {
                    watch.acknowledge();
                }
            }
            FromViewer::Pulse => {
                let now = Instant::now();
                let answered = self.pulse.as_ref().map_or(now, |pulse| pulse.next);
                self.pulse = Some(Pulse { answered, next: now + PULSE_INTERVAL, is_sent: false });
            }
            FromViewer::Input { session, input } => {
                let _ = self.inputs.send((self.daemon.sessions().find(&session)?, input)).await;
            }
        }
        Ok(())
    }
}

async fn deliver(mut typed: mpsc::Receiver<(Arc<Session>, PersonInput)>, outbox: Outbox) {
    while let Some((session, input)) = typed.recv().await {
        if let Err(error) = session.person_input(agent::adapt(input, &session)).await {
            report(&outbox, &error).await;
        }
    }
}

async fn report(outbox: &Outbox, error: &Error) {
    let _ = outbox
        .send(ToViewer::Error { code: error.code().into(), message: error.to_string() })
        .await;
}

async fn write(sink: &mut SplitSink<WebSocket, Message>, mut outgoing: mpsc::Receiver<ToViewer>) {
    loop {
        let message = match timeout(KEEP_ALIVE, outgoing.recv()).await {
            Ok(next) => next.and_then(|next| serde_json::to_string(&next).ok()).map(Message::text),
            Err(_) => Some(Message::Ping(Vec::new().into())),
        };
        let Some(message) = message else { return };
        match timeout(MAX_STALL, sink.send(message)).await {
            Ok(Ok(())) => {}
            // The viewer has left, but its last input may still be unread. Discard outgoing
            // messages, and let the reading side end the connection.
            Ok(Err(_)) => while outgoing.recv().await.is_some() {},
            Err(_) => return,
        }
    }
}
