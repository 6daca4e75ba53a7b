//! The window's colours. They are the terminal's own, so that light and dark themes both work.

use ratatui::style::{Color, Style};

pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const FOCUS: Style = Style::new().fg(Color::Black).bg(Color::Cyan);
pub const ATTENTION: Style = Style::new().fg(Color::Black).bg(Color::Yellow);
pub const FAILURE: Style = Style::new().fg(Color::White).bg(Color::Red);
pub const SUCCESS: Style = Style::new().fg(Color::Black).bg(Color::Green);
pub const QUIET: Style = Style::new().fg(Color::Reset).dim();
