//! Mouse events, encoded as the program has asked.

use serde::{Deserialize, Serialize};

use crate::{Key, KeyCode, Modes, Modifiers, MouseMode};

/// Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mouse {
    pub action: MouseAction,
    pub row: u16,
    pub col: u16,
    #[serde(default)]
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseAction {
    Press(MouseButton),
    Release(MouseButton),
    Drag(MouseButton),
    Move,
    WheelUp,
    WheelDown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseButton {
    Left = 0,
    Middle = 1,
    Right = 2,
}

impl Mouse {
    /// What a program in these modes reads, if it wants the event.
    pub fn encode(self, modes: Modes) -> Option<Vec<u8>> {
        let (button, needs) = match self.action {
            MouseAction::Release(_) if !modes.sgr_mouse => (3, MouseMode::Click),
            MouseAction::Press(button) | MouseAction::Release(button) => {
                (button as u8, MouseMode::Click)
            }
            MouseAction::Drag(button) => (32 + button as u8, MouseMode::Drag),
            MouseAction::Move => (35, MouseMode::Motion),
            MouseAction::WheelUp => (64, MouseMode::Click),
            MouseAction::WheelDown => (65, MouseMode::Click),
        };
        if modes.mouse < needs {
            return self.as_arrow(modes);
        }
        let Modifiers { ctrl, alt, shift } = self.modifiers;
        let button = button + 4 * u8::from(shift) + 8 * u8::from(alt) + 16 * u8::from(ctrl);
        let (x, y) = (u32::from(self.col) + 1, u32::from(self.row) + 1);
        if modes.sgr_mouse {
            let end = if matches!(self.action, MouseAction::Release(_)) { 'm' } else { 'M' };
            return Some(format!("\x1b[<{button};{x};{y}{end}").into_bytes());
        }
        let byte = |value: u32| u8::try_from(value + 32).ok();
        Some(vec![0x1b, b'[', b'M', button + 32, byte(x)?, byte(y)?])
    }

    fn as_arrow(self, modes: Modes) -> Option<Vec<u8>> {
        let arrow = match self.action {
            MouseAction::WheelUp => KeyCode::Up,
            MouseAction::WheelDown => KeyCode::Down,
            _ => return None,
        };
        (modes.full_screen && modes.alternate_scroll)
            .then(|| Key::plain(arrow).encode(modes).into_bytes())
    }
}
