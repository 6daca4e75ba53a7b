//! The window's own process. It sends the user's keys to the daemon, which draws everything (see
//! `tui`), and writes the drawings to the terminal. Ending this process therefore affects no agent.

pub mod wire;

use std::io::{self, Write};
use std::pin::pin;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use initech_core::StartMode;
use specsmith_daemon::Socket;
use specsmith_mcp::{Error, Result};
use specsmith_screen::{Event, Screen};
use specsmith_terminal::Theme;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::Message;

pub use self::wire::Ending;
use self::wire::{Layout, ToDaemon, ToWindow};
use crate::client::FleetClient;
use crate::project::{Project, RunningFleet};

/// How many connections in a row may fail before the window gives up.
const MAX_ATTEMPTS: u32 = 6;
/// The pause after the first failure. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(25);
/// Written over the status line while there is no daemon to draw.
const RECONNECTING: &[u8] = b"\x1b[9999H\x1b[0;7m Reconnecting... \x1b[0m\x1b[K";

struct Window {
    screen: Screen,
    theme: Option<Theme>,
    layout: Option<Layout>,
    /// What was typed to an agent while there was no daemon.
    typed: Vec<Event>,
    /// Connections that were lost since the last drawing.
    failures: u32,
}

pub async fn show(fleet: &FleetClient, project: &Project, theme: Option<Theme>) -> Result<Ending> {
    let Some((mut socket, lines)) = connect(fleet, project).await? else {
        return Ok(Ending::Stopped);
    };
    for line in lines {
        writeln!(io::stdout(), "{line}")?;
    }
    let mut screen = Screen::take()?;
    screen.report_focus_and_modifiers()?;
    let mut window = Window { screen, theme, layout: None, typed: Vec::new(), failures: 0 };
    loop {
        match window.relay(socket).await {
            Ok(Some(ending)) => return Ok(ending),
            Ok(None) if window.failures < MAX_ATTEMPTS => window.failures += 1,
            Ok(None) => return Err(cannot_show(project)),
            // The terminal has gone.
            Err(_) => return Ok(Ending::Detached),
        }
        socket = match window.reconnect(fleet, project).await? {
            Ok(socket) => socket,
            Err(ending) => return Ok(ending),
        };
    }
}

/// Returns the connection and the welcome lines, or `None` if the fleet has been stopped.
async fn connect(fleet: &FleetClient, project: &Project) -> Result<Option<(Socket, Vec<String>)>> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        match try_to_connect(fleet, project).await {
            Ok(welcomed) => return Ok(Some(welcomed)),
            Err(_) if !RunningFleet::exists(project) && !project.is_up()? => return Ok(None),
            Err(problem) if attempts == MAX_ATTEMPTS => return Err(problem),
            Err(_) => sleep(FIRST_PAUSE * 2_u32.pow(attempts - 1)).await,
        }
    }
}

async fn try_to_connect(fleet: &FleetClient, project: &Project) -> Result<(Socket, Vec<String>)> {
    if RunningFleet::exists(project) {
        project.ensure_daemon(StartMode::TakeOver, None).await?;
    }
    fleet.prepare().await?;
    let mut socket = fleet.client.upgrade(wire::PATH).await.map_err(|why| fleet.explain(&why))?;
    while let Some(Ok(message)) = socket.next().await {
        if let Ok(ToWindow::Welcome { lines }) = serde_json::from_slice(&message.into_data()) {
            return Ok((socket, lines));
        }
    }
    Err(cannot_show(project))
}

fn cannot_show(project: &Project) -> Error {
    Error::new(format!(
        "The fleet's daemon keeps closing this window. The agents may still run: see `initech \
         status`, and the logs in {}.",
        project.home.path().display()
    ))
}

impl Window {
    /// Relays keys and drawings. Returns `None` if the connection is lost, and an error if the
    /// terminal fails.
    async fn relay(&mut self, socket: Socket) -> io::Result<Option<Ending>> {
        let (mut sink, mut incoming) = socket.split();
        // Sent from a task of its own, so that a long paste never keeps a drawing from being read.
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let mut sender = JoinSet::new();
        sender.spawn(async move {
            while let Some(message) = queue.recv().await
                && let Ok(json) = serde_json::to_string::<ToDaemon>(&message)
                && sink.send(Message::text(json)).await.is_ok()
            {}
        });
        // A failure shows as the end of `incoming`.
        let send = |message| drop(outgoing.send(message));
        let (size, theme, layout) = (self.screen.size()?, self.theme, self.layout.clone());
        send(ToDaemon::Open { size, theme, layout });
        self.typed.drain(..).map(ToDaemon::Event).for_each(send);
        loop {
            tokio::select! {
                event = self.screen.event() => match event {
                    Event::Quit => return Ok(Some(Ending::Detached)),
                    event => send(ToDaemon::Event(event)),
                },
                message = incoming.next() => match message {
                    Some(Ok(Message::Binary(drawing))) => {
                        self.screen.write(&drawing)?;
                        self.failures = 0;
                        send(ToDaemon::Drawn);
                    }
                    Some(Ok(Message::Text(json))) => match serde_json::from_str(&json) {
                        Ok(ToWindow::Close(ending)) => return Ok(Some(ending)),
                        Ok(ToWindow::Layout(layout)) => self.layout = Some(layout),
                        Ok(ToWindow::Bell) => self.screen.ring_bell()?,
                        Ok(ToWindow::Copy(text)) => self.screen.copy(&text)?,
                        Ok(ToWindow::Notification(text)) => self.screen.notify("initech", &text)?,
                        Ok(ToWindow::HoldMouse(hold)) => self.screen.hold_mouse(hold)?,
                        Ok(ToWindow::Welcome { .. }) | Err(_) => {}
                    },
                    Some(Ok(_)) => {}
                    Some(Err(_)) | None => return Ok(None),
                },
            }
        }
    }

    async fn reconnect(
        &mut self,
        fleet: &FleetClient,
        project: &Project,
    ) -> Result<Result<Socket, Ending>> {
        if self.screen.write(RECONNECTING).and_then(|()| self.screen.hold_mouse(true)).is_err() {
            return Ok(Err(Ending::Detached));
        }
        // Keys that were meant for the command line or a question must not reach an agent.
        let keeps_keys = self.layout.as_ref().is_some_and(|layout| layout.types_to_agent);
        let mut connecting = pin!(connect(fleet, project));
        loop {
            tokio::select! {
                connected = &mut connecting => {
                    return Ok(connected?.map(|(socket, _)| socket).ok_or(Ending::Stopped));
                }
                event = self.screen.event() => match event {
                    Event::Quit => return Ok(Err(Ending::Detached)),
                    Event::Key(_) | Event::Paste(_) if keeps_keys => self.typed.push(event),
                    _ => {}
                },
            }
        }
    }
}
