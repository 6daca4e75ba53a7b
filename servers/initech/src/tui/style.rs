//! The window's colours. Most are the terminal's own, so that light and dark themes both work.

use ratatui::style::{Color, Style};

/// Light themes show the terminal's white as grey, so text on a dark background uses a fixed white.
const WHITE: Color = Color::Indexed(231);

pub const NAME: Style = Style::new().fg(WHITE).bg(Color::Indexed(241));
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const FOCUS: Style = Style::new().fg(Color::Black).bg(Color::Cyan);
pub const ATTENTION: Style = Style::new().fg(Color::Black).bg(Color::Yellow);
pub const FAILURE: Style = Style::new().fg(WHITE).bg(Color::Red);
pub const SUCCESS: Style = Style::new().fg(Color::Black).bg(Color::Green);
pub const QUIET: Style = Style::new().fg(Color::Reset).dim();
