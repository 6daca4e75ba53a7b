//! The window while attached: the session above a bar, and what each event means there.

use buster7_core::PersonInput;
use buster7_core::api::SessionState;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use specsmith_screen::{Event, Pane};
use specsmith_terminal::{
    Cursor, Frame, Key, KeyCode, Modifiers, Mouse, MouseAction, MouseMode, Size,
};

use crate::live::messages::Summary;

const CTRL: Modifiers = Modifiers { ctrl: true, alt: false, shift: false };
const DETACH: Key = Key { code: KeyCode::Char(']'), modifiers: CTRL };
/// Hands the session back to agents, if the user holds it. At other times this key goes to the
/// program.
const HAND_BACK: Key = Key { code: KeyCode::Char('\\'), modifiers: CTRL };
const DETACH_HINT: &str = " Ctrl-] detaches ";
const WHEEL_ROWS: isize = 3;

#[derive(Default)]
pub struct View {
    pub frame: Option<Frame>,
    /// The session's name and state.
    pub label: String,
    pub is_held: bool,
    /// Why the last input or resize failed.
    pub notice: Option<String>,
    pub area: Rect,
}

pub enum Action {
    Send(PersonInput),
    /// Scrolls back by this many rows, or forward if it is negative.
    Scroll(isize),
    Fit(Size),
    HandBack,
    Detach,
}

impl View {
    pub fn describe(&mut self, Summary { session, is_held, waiting_inputs, .. }: &Summary) {
        let doing = match (session.state, &session.foreground) {
            _ if *is_held => Some("you have it, Ctrl-\\ hands it back"),
            (SessionState::Waiting, _) => Some("waiting for you"),
            (SessionState::Running, program) => program.as_deref(),
            _ => None,
        };
        let waiting = match waiting_inputs {
            0 => None,
            1 => Some("1 input waits".to_owned()),
            count => Some(format!("{count} inputs wait")),
        };
        let parts = [Some(session.name.as_str()), waiting.as_deref(), doing];
        self.label = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        self.is_held = *is_held;
    }

    pub fn render(&mut self, window: &mut ratatui::Frame) -> Option<Cursor> {
        let [area, bar] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(window.area());
        let hint_width = Constraint::Length(DETACH_HINT.len() as u16);
        let [status, hint] = Layout::horizontal([Constraint::Fill(1), hint_width]).areas(bar);
        self.area = area;
        window.render_widget(Line::from(self.status()).reversed(), status);
        window.render_widget(Line::from(DETACH_HINT).reversed().bold(), hint);

        let pane = Pane(self.frame.as_ref()?);
        window.render_widget(pane, area);
        pane.cursor(area)
    }

    fn status(&self) -> String {
        let label = &self.label;
        match (&self.notice, self.frame.as_ref().map_or(0, |frame| frame.scroll_back)) {
            (Some(notice), _) => format!(" {notice}"),
            (None, 0) => format!(" {label}"),
            (None, rows) => format!(" {label} · {rows} rows back, type to return"),
        }
    }

    pub fn action(&self, event: Event) -> Option<Action> {
        Some(match event {
            Event::Quit | Event::Key(DETACH) => Action::Detach,
            Event::Key(HAND_BACK) if self.is_held => Action::HandBack,
            Event::Resize(window) => Action::Fit(session_size(window)),
            Event::Key(key) => self.page(key).unwrap_or(Action::Send(PersonInput::Key { key })),
            Event::Paste(text) => Action::Send(PersonInput::Paste { text }),
            Event::Mouse(mouse) => self.point(mouse)?,
            Event::Focus(_) => return None,
        })
    }

    /// The scroll action for a paging key. A full-screen program has no scrollback, so it gets the
    /// key instead.
    fn page(&self, key: Key) -> Option<Action> {
        self.frame.as_ref().filter(|frame| !frame.modes.full_screen)?;
        let rows = self.area.height.saturating_sub(1).max(1) as isize;
        match key.code {
            KeyCode::PageUp => Some(Action::Scroll(rows)),
            KeyCode::PageDown => Some(Action::Scroll(-rows)),
            _ => None,
        }
    }

    fn point(&self, mouse: Mouse) -> Option<Action> {
        let frame = self.frame.as_ref()?;
        let is_ours = frame.scroll_back > 0
            || frame.modes.mouse == MouseMode::Off && !frame.modes.full_screen;
        match mouse.action {
            MouseAction::WheelUp if is_ours => Some(Action::Scroll(WHEEL_ROWS)),
            MouseAction::WheelDown if is_ours => Some(Action::Scroll(-WHEEL_ROWS)),
            _ if is_ours || mouse.encode(frame.modes).is_none() => None,
            _ => Some(Action::Send(PersonInput::Mouse {
                mouse: Pane(frame).locate(mouse, self.area)?,
            })),
        }
    }
}

/// The session size that fills the window above the bar.
pub fn session_size(window: Size) -> Size {
    Size { rows: window.rows.saturating_sub(1), ..window }.clamped()
}
