//! Draws the fleet for a window. This runs in the daemon, once for each open window. It sleeps
//! until something changes, and combines the changes into one redraw.

mod alert;
mod app;
mod chrome;
mod command;
mod controls;
mod diff;
mod grid;
mod hints;
mod notice;
mod pointer;
mod prompt;
mod search;
mod sheet;
mod status;
mod style;
mod text;
mod tile;
mod view;
mod windows;

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use specsmith_mcp::Result;
use specsmith_screen::{Canvas, Event};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

pub use self::alert::{Alert, AlertTracker};
use self::app::{App, Mode};
use self::view::Redraw;
pub use self::windows::Windows;
use crate::banner::NO_SERVER;
use crate::window::wire::{Ending, ToDaemon, ToWindow};

/// The minimum interval between redraws. The echo of a key uses the shorter `ECHO_FRAME`.
const FRAME: Duration = Duration::from_millis(33);
const ECHO_FRAME: Duration = Duration::from_millis(2);
/// How long other output is delayed after a key, so that the key's echo is drawn first.
const ECHO_HEAD_START: Duration = Duration::from_millis(8);
/// However fast the keys come, other output is drawn this often.
const MAX_FRAME_INTERVAL: Duration = Duration::from_millis(250);
/// How often a sheet is redrawn, to show values that change without an event, such as the number of
/// clients.
const SHEET_REFRESH: Duration = Duration::from_secs(1);

/// Returns when the window closes or the fleet has stopped.
async fn serve(mut socket: WebSocket, windows: Arc<Windows>) -> Result<()> {
    let fleet = &windows.fleet;
    fleet.started().await;
    let notices = fleet.config().notices.iter().map(|notice| format!("notice: {notice}"));
    let lines = notices.chain([windows.banner.as_deref().unwrap_or(NO_SERVER).into()]).collect();
    send(&mut socket, &ToWindow::Welcome { lines }).await?;
    let Some(ToDaemon::Open { size, theme, layout }) = receive(&mut socket).await else {
        return Ok(());
    };
    theme.inspect(|theme| fleet.set_theme(*theme));

    let (notify, mut notices) = mpsc::unbounded_channel();
    let (mut changes, mut others) = (fleet.changes(), windows.subscribe());
    let mut stopped = pin!(windows.stopped());
    let mut canvas = Canvas::new(size);
    let mut app = App::new(windows.join(), canvas.size(), layout, notify);
    let mut pacer = FramePacer::new();
    let (mut holds_mouse, mut last_layout) = (true, None);
    loop {
        let due = pacer.due(&app);
        tokio::select! {
            biased;
            () = &mut stopped => return send(&mut socket, &ToWindow::Close(Ending::Stopped)).await,
            message = receive(&mut socket) => match message {
                Some(ToDaemon::Event(Event::Resize(size))) => {
                    canvas = Canvas::new(size);
                    app.handle(Event::Resize(canvas.size()));
                }
                Some(ToDaemon::Event(event)) => {
                    if matches!(event, Event::Key(_) | Event::Paste(_)) {
                        pacer.last_key = Some(Instant::now());
                    }
                    app.handle(event);
                }
                Some(ToDaemon::Drawn) => pacer.shown(),
                Some(ToDaemon::Open { .. }) | None => return Ok(()),
            },
            () = until(due.map(|(time, _)| time)) => {
                if let Mode::Sheet(sheet) = &mut app.mode {
                    sheet.load(fleet).await;
                }
                let redraw = due.map_or(Redraw::All, |(_, redraw)| redraw);
                pacer.unshown = Some((redraw, Instant::now()));
                let drawing = canvas.draw(|buffer| view::draw(&mut app, buffer, redraw))?;
                socket.send(Message::binary(drawing)).await?;
            }
            Some(notice) = notices.recv() => app.show_notice(notice),
            Ok(()) = changes.changed() => app.follow_fleet(),
            Ok(()) = others.changed() => app.lay_out(),
            () = output(&mut app) => {}
        }
        if app.is_detached {
            return send(&mut socket, &ToWindow::Close(Ending::Detached)).await;
        }
        app.follow_clipboard();
        if holds_mouse == app.sheet().is_some() {
            holds_mouse = !holds_mouse;
            app.requests.push(ToWindow::HoldMouse(holds_mouse));
        }
        let layout = app.layout();
        if last_layout.replace(layout.clone()).as_ref() != Some(&layout) {
            app.requests.push(ToWindow::Layout(layout));
        }
        for request in std::mem::take(&mut app.requests) {
            send(&mut socket, &request).await?;
        }
    }
}

async fn send(socket: &mut WebSocket, message: &ToWindow) -> Result<()> {
    Ok(socket.send(Message::text(serde_json::to_string(message)?)).await?)
}

/// Returns `None` once the window has gone. Safe to cancel.
async fn receive(socket: &mut WebSocket) -> Option<ToDaemon> {
    loop {
        if let Ok(message) = serde_json::from_slice(&socket.recv().await?.ok()?.into_data()) {
            return Some(message);
        }
    }
}

/// Decides when to draw the next frame.
struct FramePacer {
    last_key: Option<Instant>,
    last_draw: Instant,
    next_frame: Instant,
    /// The drawing that is on its way to the terminal, and when it was begun.
    unshown: Option<(Redraw, Instant)>,
}

impl FramePacer {
    fn new() -> Self {
        Self {
            last_key: None,
            last_draw: Instant::now(),
            next_frame: Instant::now(),
            unshown: None,
        }
    }

    fn due(&self, app: &App) -> Option<(Instant, Redraw)> {
        let after_key = self.last_key.map_or(self.next_frame, |key| key + ECHO_HEAD_START);
        let frame = after_key.clamp(self.next_frame, self.next_frame + MAX_FRAME_INTERVAL);
        let is_typing = self.last_key.is_some_and(|key| self.last_draw < key + FRAME);
        let soon = self.last_draw + ECHO_FRAME;
        if self.unshown.is_some() {
            None
        } else if app.needs_redraw_now {
            Some((soon, Redraw::All))
        } else if is_typing && app.focused().is_some_and(|tile| tile.is_stale) && soon < frame {
            Some((soon, Redraw::Focused))
        } else if app.is_stale() {
            Some((frame, Redraw::All))
        } else {
            app.sheet().map(|_| (self.last_draw + SHEET_REFRESH, Redraw::All))
        }
    }

    /// Records that the window has shown the last drawing. On a slow link, the next frame is
    /// delayed so that drawing takes at most a quarter of the time.
    fn shown(&mut self) {
        let Some((redraw, start)) = self.unshown.take() else { return };
        // Count from when the drawing began, so that an echo is not also delayed by the round trip.
        self.last_draw = start;
        if redraw == Redraw::All {
            self.next_frame = Instant::now() + FRAME.max(3 * start.elapsed());
        }
    }
}

async fn until(time: Option<Instant>) {
    match time {
        Some(time) if time <= Instant::now() => {}
        Some(time) => sleep_until(time).await,
        None => std::future::pending().await,
    }
}

/// Waits for new output in any visible pane that is not already marked as stale.
async fn output(app: &mut App) {
    let watched = app.tiles.iter_mut().filter(|tile| tile.is_shown && !tile.is_stale);
    let mut waits: Vec<_> = watched.map(|tile| Box::pin(tile.output())).collect();
    poll_fn(|context| {
        let has_output = waits.iter_mut().any(|wait| wait.as_mut().poll(context).is_ready());
        if has_output { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}
