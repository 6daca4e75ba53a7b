//! Events from the person's terminal, converted to the types that a session takes.

use crossterm::event::{self as outer, KeyModifiers, MouseEventKind};
use serde::{Deserialize, Serialize};
use specsmith_terminal::{Key, KeyCode, Modifiers, Mouse, MouseAction, MouseButton, Size};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Key(Key),
    Paste(String),
    /// Its position is in window coordinates. [`Pane::locate`](crate::Pane::locate) converts it to
    /// those of a pane.
    Mouse(Mouse),
    Resize(Size),
    /// The window has gained or lost the keyboard.
    Focus(bool),
    /// A signal asks the program to end, or its terminal has gone.
    Quit,
}

impl Event {
    pub(crate) fn of(event: outer::Event) -> Option<Self> {
        match event {
            outer::Event::Key(pressed) if !pressed.is_release() => key(pressed).map(Self::Key),
            outer::Event::Paste(text) => Some(Self::Paste(text)),
            outer::Event::Mouse(moved) => mouse(moved).map(Self::Mouse),
            outer::Event::Resize(cols, rows) => Some(Self::Resize(Size { cols, rows })),
            outer::Event::FocusGained => Some(Self::Focus(true)),
            outer::Event::FocusLost => Some(Self::Focus(false)),
            _ => None,
        }
    }
}

fn key(pressed: outer::KeyEvent) -> Option<Key> {
    use outer::KeyCode as Outer;
    // These modifiers cannot be sent to a program, and without them the key would be typed as text.
    if pressed.modifiers.intersects(KeyModifiers::SUPER | KeyModifiers::HYPER) {
        return None;
    }
    let mut modifiers = modifiers(pressed.modifiers);
    let code = match pressed.code {
        Outer::Char(c) => {
            // The character is already shifted, so the modifier is dropped.
            let c = if std::mem::take(&mut modifiers.shift) { c.to_ascii_uppercase() } else { c };
            KeyCode::Char(match c {
                // crossterm reports C-\, C-], C-^ and C-_ as C-4 to C-7, which have the same bytes.
                '4'..='7' if modifiers.ctrl => char::from(c as u8 - b'4' + b'\\'),
                _ => c,
            })
        }
        Outer::BackTab => {
            modifiers.shift = true;
            KeyCode::Tab
        }
        Outer::Enter => KeyCode::Enter,
        Outer::Tab => KeyCode::Tab,
        Outer::Esc => KeyCode::Escape,
        Outer::Backspace => KeyCode::Backspace,
        Outer::Up => KeyCode::Up,
        Outer::Down => KeyCode::Down,
        Outer::Right => KeyCode::Right,
        Outer::Left => KeyCode::Left,
        Outer::Home => KeyCode::Home,
        Outer::End => KeyCode::End,
        Outer::Insert => KeyCode::Insert,
        Outer::Delete => KeyCode::Delete,
        Outer::PageUp => KeyCode::PageUp,
        Outer::PageDown => KeyCode::PageDown,
        Outer::F(number @ 1..=12) => KeyCode::F(number),
        _ => return None,
    };
    Some(Key { code, modifiers })
}

fn mouse(moved: outer::MouseEvent) -> Option<Mouse> {
    let button = |button| match button {
        outer::MouseButton::Left => MouseButton::Left,
        outer::MouseButton::Middle => MouseButton::Middle,
        outer::MouseButton::Right => MouseButton::Right,
    };
    let action = match moved.kind {
        MouseEventKind::Down(which) => MouseAction::Press(button(which)),
        MouseEventKind::Up(which) => MouseAction::Release(button(which)),
        MouseEventKind::Drag(which) => MouseAction::Drag(button(which)),
        MouseEventKind::Moved => MouseAction::Move,
        MouseEventKind::ScrollUp => MouseAction::WheelUp,
        MouseEventKind::ScrollDown => MouseAction::WheelDown,
        MouseEventKind::ScrollLeft | MouseEventKind::ScrollRight => return None,
    };
    Some(Mouse { action, row: moved.row, col: moved.column, modifiers: modifiers(moved.modifiers) })
}

fn modifiers(held: KeyModifiers) -> Modifiers {
    Modifiers {
        ctrl: held.contains(KeyModifiers::CONTROL),
        alt: held.contains(KeyModifiers::ALT),
        shift: held.contains(KeyModifiers::SHIFT),
    }
}
