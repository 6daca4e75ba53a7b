//! Takes over the person's terminal in raw mode, and restores it afterwards.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::mem::ManuallyDrop;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, panic, thread};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crossterm::cursor::{SetCursorStyle, Show};
use crossterm::event::{
    self, DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste,
    EnableFocusChange, EnableMouseCapture, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
    PushKeyboardEnhancementFlags,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{execute, style};
use ratatui::backend::CrosstermBackend;
use specsmith_terminal::{Cursor, CursorShape, Size, Theme};
use terminal_colorsaurus::{Color, QueryOptions};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use crate::Event;
use crate::canvas::cursor_style;

/// How often the thread that reads keys checks whether it should stop.
const READER_POLL_INTERVAL: Duration = Duration::from_millis(200);

static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static HAS_KEYBOARD_FLAGS: AtomicBool = AtomicBool::new(false);

/// The whole window, in raw mode, with the mouse. A drop or a panic restores it, and a signal
/// that would end the program arrives as [`Event::Quit`] instead.
pub struct Screen {
    /// Never dropped, because ratatui's destructor panics on a terminal that has hung up.
    terminal: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    events: mpsc::Receiver<Event>,
    cursor_shape: CursorShape,
}

impl Screen {
    /// Whether this process has a terminal that [`take`](Self::take) can use.
    pub fn is_available() -> bool {
        io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    /// Asks the terminal for its colours, and waits up to a second. Call it before `take`.
    pub fn theme() -> Option<Theme> {
        let palette = terminal_colorsaurus::color_palette(QueryOptions::default()).ok()?;
        let bytes = |color: Color| color.scale_to_8bit().into();
        Some(Theme { foreground: bytes(palette.foreground), background: bytes(palette.background) })
    }

    /// Call inside a Tokio runtime.
    pub fn take() -> io::Result<Self> {
        let (sender, events) = mpsc::channel(256);
        for kind in
            [SignalKind::hangup, SignalKind::interrupt, SignalKind::quit, SignalKind::terminate]
        {
            let (mut signal, sender) = (signal(kind())?, sender.clone());
            tokio::spawn(async move {
                signal.recv().await;
                let _ = sender.send(Event::Quit).await;
            });
        }
        restore_before_panics();
        // The programs in the panes obey NO_COLOR themselves, so their colours are always passed
        // on.
        style::force_color_output(true);

        let terminal = ratatui::Terminal::new(CrosstermBackend::new(BufWriter::new(io::stdout())))?;
        let screen = Self {
            terminal: ManuallyDrop::new(terminal),
            events,
            cursor_shape: CursorShape::Block,
        };
        IS_TAKEN.store(true, Ordering::SeqCst);
        terminal::enable_raw_mode()?;
        let clear = terminal::Clear(terminal::ClearType::All);
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            clear,
            EnableBracketedPaste,
            EnableMouseCapture
        )?;
        // The first poll starts listening for resizes, which must come before the size is read.
        event::poll(Duration::ZERO)?;
        thread::Builder::new().name("keyboard".into()).spawn(move || read_events(&sender))?;
        Ok(screen)
    }

    /// Asks for [`Event::Focus`], and for the kitty keyboard protocol, without which Shift+Enter
    /// is the same as Enter. A terminal that has neither ignores this.
    pub fn report_focus_and_modifiers(&mut self) -> io::Result<()> {
        let flags = KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES
            | KeyboardEnhancementFlags::REPORT_ALTERNATE_KEYS;
        HAS_KEYBOARD_FLAGS.store(true, Ordering::SeqCst);
        execute!(io::stdout(), EnableFocusChange, PushKeyboardEnhancementFlags(flags))
    }

    pub fn size(&self) -> io::Result<Size> {
        terminal::size().map(|(cols, rows)| Size { cols, rows })
    }

    /// Safe to cancel.
    pub async fn event(&mut self) -> Event {
        self.events.recv().await.unwrap_or(Event::Quit)
    }

    /// `render` draws the whole window, and gives the cursor to show.
    pub fn draw(
        &mut self,
        render: impl FnOnce(&mut ratatui::Frame) -> Option<Cursor>,
    ) -> io::Result<()> {
        let mut shape = self.cursor_shape;
        self.terminal.draw(|window| {
            if let Some(cursor) = render(window) {
                window.set_cursor_position((cursor.col, cursor.row));
                shape = cursor.shape;
            }
        })?;
        if std::mem::replace(&mut self.cursor_shape, shape) == shape {
            return Ok(());
        }
        execute!(io::stdout(), cursor_style(shape))
    }

    /// Shows what a [`Canvas`](crate::Canvas) has drawn. Do not mix it with [`draw`](Self::draw).
    pub fn write(&mut self, drawing: &[u8]) -> io::Result<()> {
        io::stdout().write_all(drawing).and_then(|()| io::stdout().flush())
    }

    pub fn ring_bell(&mut self) -> io::Result<()> {
        self.write(b"\x07")
    }

    /// Asks the terminal to raise a desktop notification, which works over SSH too.
    pub fn notify(&mut self, title: &str, text: &str) -> io::Result<()> {
        let text = text.replace(|c: char| c.is_control() || c == ';', " ");
        // Terminals that know both forms would show two, so only one is sent.
        let is_rxvt = env::var("TERM").is_ok_and(|name| name.starts_with("rxvt"));
        let request = match is_rxvt || env::var_os("VTE_VERSION").is_some() {
            true => format!("\x1b]777;notify;{title};{text}\x1b\\"),
            false => format!("\x1b]9;{title}: {text}\x1b\\"),
        };
        execute!(io::stdout(), style::Print(request))
    }

    /// Asks the terminal to put `text` on its clipboard (OSC 52). It does not say whether it did.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), style::Print(format!("\x1b]52;c;{}\x07", STANDARD.encode(text))))
    }

    /// Turns mouse reporting on or off. While it is off, the person's terminal selects text as
    /// usual.
    pub fn hold_mouse(&mut self, hold: bool) -> io::Result<()> {
        if hold {
            execute!(io::stdout(), EnableMouseCapture)
        } else {
            execute!(io::stdout(), DisableMouseCapture)
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn read_events(sender: &mpsc::Sender<Event>) {
    while !sender.is_closed() {
        let read =
            event::poll(READER_POLL_INTERVAL).and_then(|ready| ready.then(event::read).transpose());
        let Ok(read) = read else {
            let _ = sender.blocking_send(Event::Quit);
            return;
        };
        if let Some(event) = read.and_then(Event::of) {
            let _ = sender.blocking_send(event);
        }
    }
}

/// Restores the terminal before a panic is printed, since the message would be lost with the
/// alternate screen.
fn restore_before_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
    });
}

fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        // These fail only on a terminal that has gone.
        if HAS_KEYBOARD_FLAGS.swap(false, Ordering::SeqCst) {
            let _ = execute!(io::stdout(), PopKeyboardEnhancementFlags, DisableFocusChange);
        }
        let _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            SetCursorStyle::DefaultUserShape,
            LeaveAlternateScreen,
            Show
        );
        let _ = terminal::disable_raw_mode();
    }
}
