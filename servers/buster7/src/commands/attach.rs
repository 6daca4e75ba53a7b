//! `b7 attach`

mod view;

use std::io::{self, Write};
use std::pin::pin;
use std::time::{Duration, Instant};

use buster7_core::api::{self, tool};
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use specsmith_daemon::Socket;
use specsmith_mcp::{Context, Error, Result, Service, Via};
use specsmith_screen::Screen;
use specsmith_terminal::Size;
use tokio_tungstenite::tungstenite::Message;

use self::view::{Action, View, session_size};
use super::block_on;
use crate::connection::{Flags, variable};
use crate::forwarder::Forwarder;
use crate::live::messages::{FromViewer, PATH, STOPPED, Summary, ToViewer};

const FRAME_INTERVAL_MS: u64 = 16;
/// How long a daemon that went away without stopping gets to come back.
const RECONNECT_DEADLINE: Duration = Duration::from_secs(60);
const RECONNECT_INTERVAL: Duration = Duration::from_millis(250);
/// The exit codes for SIGHUP, SIGKILL and SIGTERM. A killed session shows one of these just before
/// it is removed.
const KILLED_CODES: [i64; 3] = [129, 137, 143];

pub fn run(flags: &Flags, session: &str) -> Result<()> {
    if !Screen::is_available() {
        return Err(Error::new(
            "b7 attach needs a terminal for its input and output. From a script, use `b7 send` \
             and `b7 read`.",
        ));
    }
    let ending = block_on(attach(&Forwarder::new(flags)?, session))??;
    let _ = writeln!(io::stdout(), "{ending}");
    Ok(())
}

/// Returns the message that says how it ended.
async fn attach(daemon: &Forwarder, wanted: &str) -> Result<String> {
    let mut socket = daemon.upgrade(PATH).await?;
    let summary = find(&mut socket, wanted).await?;
    let mut view = View::default();
    view.describe(&summary);
    let Summary { session, bells, .. } = summary;
    if let Some(ending) = exit_message(&session) {
        return Err(Error::new(ending));
    }
    if variable("B7_SESSION").as_ref() == Some(&session.id) {
        return Err(Error::new(format!(
            "This terminal is session {}, which cannot show itself. Attach from another terminal.",
            session.name
        )));
    }
    let screen = Screen::take()?;
    Attachment { daemon, socket, screen, view, session, bells, scroll_back: 0 }.run().await
}

async fn find(socket: &mut Socket, wanted: &str) -> Result<Summary> {
    loop {
        if let ToViewer::Sessions { sessions } = receive(socket).await?.ok_or_else(daemon_gone)? {
            let is_wanted = |it: &Summary| it.session.id == wanted || it.session.name == wanted;
            return sessions.into_iter().find(is_wanted).ok_or_else(|| {
                Error::new(format!("No session is called {wanted:?}. `b7 ls` lists them."))
            });
        }
    }
}

struct Attachment<'a> {
    daemon: &'a Forwarder,
    socket: Socket,
    screen: Screen,
    view: View,
    /// The session as it was when we attached.
    session: api::Session,
    bells: u64,
    /// The scroll position that we last requested.
    scroll_back: usize,
}

impl Attachment<'_> {
    async fn run(mut self) -> Result<String> {
        self.fit(session_size(self.screen.size()?)).await;
        self.watch(0).await?;
        loop {
            let ending = tokio::select! {
                event = self.screen.event() => match self.view.action(event) {
                    Some(action) => self.act(action).await?,
                    None => None,
                },
                message = receive(&mut self.socket) => match message? {
                    Some(message) => self.handle(message).await?,
                    None => self.reconnect().await?,
                },
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    async fn act(&mut self, action: Action) -> Result<Option<String>> {
        match action {
            Action::Send(input) => {
                self.view.notice = None;
                if self.scroll_back > 0 {
                    self.watch(0).await?;
                }
                self.send(FromViewer::Input { session: self.session.id.clone(), input }).await?;
            }
            Action::Scroll(rows) => {
                // The requested position may be beyond the top of the scrollback.
                let shown = self.view.frame.as_ref().map_or(0, |frame| frame.scroll_back);
                let from = if rows < 0 { self.scroll_back.min(shown) } else { self.scroll_back };
                self.watch(from.saturating_add_signed(rows)).await?;
            }
            Action::Fit(size) => {
                self.fit(size).await;
                self.draw()?;
            }
            Action::HandBack => {
                self.send(FromViewer::HandBack { session: self.session.id.clone() }).await?;
            }
            Action::Detach => return Ok(Some(self.detached())),
        }
        Ok(None)
    }

    /// Waits for the daemon to come back, and starts it if it is the local one. Keys pressed
    /// meanwhile are dropped, because the user cannot see which program would get them.
    async fn reconnect(&mut self) -> Result<Option<String>> {
        self.view.notice = Some("Reconnecting. Keys are not sent meanwhile.".into());
        self.draw()?;
        let (daemon, deadline) = (self.daemon, Instant::now() + RECONNECT_DEADLINE);
        let mut reconnected = pin!(async {
            loop {
                tokio::time::sleep(RECONNECT_INTERVAL).await;
                let socket = daemon.upgrade(PATH).await;
                if socket.is_ok() || Instant::now() >= deadline {
                    return socket;
                }
            }
        });
        let mut new_size = None;
        self.socket = loop {
            tokio::select! {
                socket = &mut reconnected => break socket?,
                event = self.screen.event() => match self.view.action(event) {
                    Some(Action::Detach) => return Ok(Some(self.detached())),
                    Some(Action::Fit(size)) => new_size = Some(size),
                    _ => {}
                },
            }
        };
        if let Some(size) = new_size {
            self.fit(size).await;
        }
        self.view.notice = Some("Reconnected. Your last keys may not have arrived.".into());
        self.watch(self.scroll_back).await.map(|()| None)
    }

    fn detached(&self) -> String {
        format!("Detached from session {}, which goes on running.", self.session.name)
    }

    async fn handle(&mut self, message: ToViewer) -> Result<Option<String>> {
        match message {
            ToViewer::Frame { session, frame } => {
                self.view.frame = Some(frame);
                self.send(FromViewer::Ack { session }).await?;
            }
            ToViewer::Sessions { sessions } => {
                let Some(ours) = sessions.iter().find(|it| it.session.id == self.session.id) else {
                    return Ok(Some(format!("Session {} was killed.", self.session.name)));
                };
                if let Some(ending) = exit_message(&ours.session) {
                    return Ok(Some(ending));
                }
                if std::mem::replace(&mut self.bells, ours.bells) < ours.bells {
                    self.screen.ring_bell()?;
                }
                self.view.describe(ours);
            }
            ToViewer::Error { message, .. } => self.view.notice = Some(message),
            ToViewer::Changed { .. } | ToViewer::Pulse => return Ok(None),
        }
        self.draw().map(|()| None)
    }

    fn draw(&mut self) -> Result<()> {
        Ok(self.screen.draw(|window| self.view.render(window))?)
    }

    /// Resizes the session. An error is ignored, because the socket also reports that the session
    /// or the daemon has ended.
    async fn fit(&mut self, Size { cols, rows }: Size) {
        let arguments = json!({"session": self.session.id, "cols": cols, "rows": rows});
        let _ = self.daemon.call(tool::RESIZE, arguments, &Context::new(Via::Cli)).await;
    }

    async fn watch(&mut self, scroll_back: usize) -> Result<()> {
        self.scroll_back = scroll_back;
        let session = self.session.id.clone();
        self.send(FromViewer::Watch { session, scroll_back, interval_ms: FRAME_INTERVAL_MS }).await
    }

    async fn send(&mut self, message: FromViewer) -> Result<()> {
        let message = Message::text(serde_json::to_string(&message)?);
        // A broken socket is detected at the next read.
        let _ = self.socket.send(message).await;
        Ok(())
    }
}

/// `None` if the connection broke, or the daemon is restarting.
async fn receive(socket: &mut Socket) -> Result<Option<ToViewer>> {
    loop {
        match socket.next().await {
            Some(Ok(Message::Text(text))) => return Ok(Some(serde_json::from_str(&text)?)),
            Some(Ok(Message::Close(Some(close)))) if close.reason == STOPPED => {
                return Err(Error::new("The daemon has stopped, and its sessions have ended."));
            }
            Some(Ok(Message::Close(_)) | Err(_)) | None => return Ok(None),
            Some(Ok(_)) => {}
        }
    }
}

fn daemon_gone() -> Error {
    Error::new("The daemon has stopped, or the connection to it broke. `b7 ls` shows what is left.")
}

fn exit_message(session: &api::Session) -> Option<String> {
    let (name, id, code) = (&session.name, &session.id, session.exit_code?);
    Some(if KILLED_CODES.contains(&code) {
        format!("Session {name} was killed.")
    } else {
        format!("Session {name} exited with code {code}. `b7 read {id}` shows its last screen.")
    })
}
