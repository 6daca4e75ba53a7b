//! The fleet on a screen. It sleeps until something happens, and then draws once for all of it.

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

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use initech_core::Fleet;
use specsmith_screen::{Event, Screen};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use self::app::{App, Mode, Request};
use self::view::Redraw;

/// The least time from one drawing to the next. An echo is drawn sooner than other output.
const FRAME: Duration = Duration::from_millis(33);
const ECHO_FRAME: Duration = Duration::from_millis(2);
/// How long after a key other output waits, so that the echo does not wait for it.
const ECHO_HEAD_START: Duration = Duration::from_millis(8);
/// However fast the keys come, other output is drawn this often.
const SLOWEST_FRAME: Duration = Duration::from_millis(250);
/// How often a sheet is redrawn for what changes without an event, such as the count of clients.
const SHEET_REFRESH: Duration = Duration::from_secs(1);

/// Returns when the person quits, a signal arrives or the fleet is told to quit.
pub async fn run(fleet: Arc<Fleet>, banner: Option<String>) -> io::Result<()> {
    let mut screen = Screen::take()?;
    screen.report_focus_and_modifiers()?;
    let (notify, mut notices) = mpsc::unbounded_channel();
    let mut changes = fleet.changes();
    let mut quit = pin!(fleet.quit_requested());
    let mut app = App::new(Arc::clone(&fleet), banner, screen.size()?, notify);
    let mut pace = Pace::new();
    let mut holds_mouse = true;
    loop {
        let due = pace.due(&app);
        tokio::select! {
            biased;
            () = &mut quit => return Ok(()),
            event = screen.event() => {
                if matches!(event, Event::Key(_) | Event::Paste(_)) {
                    pace.last_key = Some(Instant::now());
                }
                app.handle(event);
            }
            () = until(due.map(|(time, _)| time)) => {
                if let Mode::Sheet(sheet) = &mut app.mode {
                    sheet.load(&fleet).await;
                }
                let start = Instant::now();
                let redraw = due.map_or(Redraw::All, |(_, redraw)| redraw);
                screen.draw(|window| view::draw(&mut app, window, redraw))?;
                pace.drew(redraw, start);
            }
            Some(notice) = notices.recv() => app.tell(notice),
            Ok(()) = changes.changed() => app.follow_fleet(),
            () = output(&mut app) => {}
        }
        if app.is_done {
            return Ok(());
        }
        app.follow_clipboard();
        for request in std::mem::take(&mut app.requests) {
            match request {
                Request::Bell => screen.ring_bell()?,
                Request::Copy(text) => screen.copy(&text)?,
                Request::Notification(text) => screen.notify("initech", &text)?,
            }
        }
        if holds_mouse == app.sheet().is_some() {
            holds_mouse = !holds_mouse;
            screen.hold_mouse(holds_mouse)?;
        }
    }
}

/// When to draw.
struct Pace {
    last_key: Option<Instant>,
    last_draw: Instant,
    next_frame: Instant,
}

impl Pace {
    fn new() -> Self {
        Self { last_key: None, last_draw: Instant::now(), next_frame: Instant::now() }
    }

    fn due(&self, app: &App) -> Option<(Instant, Redraw)> {
        let after_key = self.last_key.map_or(self.next_frame, |key| key + ECHO_HEAD_START);
        let frame = after_key.clamp(self.next_frame, self.next_frame + SLOWEST_FRAME);
        let is_typing = self.last_key.is_some_and(|key| self.last_draw < key + FRAME);
        let soon = self.last_draw + ECHO_FRAME;
        if app.is_touched {
            Some((soon, Redraw::All))
        } else if is_typing && app.focused().is_some_and(|tile| tile.is_stale) && soon < frame {
            Some((soon, Redraw::Focused))
        } else if app.is_stale() {
            Some((frame, Redraw::All))
        } else {
            app.sheet().map(|_| (self.last_draw + SHEET_REFRESH, Redraw::All))
        }
    }

    /// On a slow link, drawing takes at most a quarter of the time.
    fn drew(&mut self, redraw: Redraw, start: Instant) {
        self.last_draw = Instant::now();
        if redraw == Redraw::All {
            self.next_frame = self.last_draw + FRAME.max(3 * start.elapsed());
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

/// Waits for output in a pane that is in view and not yet known to have some.
async fn output(app: &mut App) {
    let watched = app.tiles.iter_mut().filter(|tile| tile.is_shown && !tile.is_stale);
    let mut waits: Vec<_> = watched.map(|tile| Box::pin(tile.output())).collect();
    poll_fn(|context| {
        let has_output = waits.iter_mut().any(|wait| wait.as_mut().poll(context).is_ready());
        if has_output { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}
