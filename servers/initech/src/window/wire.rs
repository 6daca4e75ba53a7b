//! What a window and the daemon say to each other, as JSON on a WebSocket. A binary message from
//! the daemon is a drawing, which the window writes to its terminal as it is.
//!
//! The two may be of different releases, so each ignores a message that it does not know.

use serde::{Deserialize, Serialize};
use specsmith_screen::Event;
use specsmith_terminal::{Size, Theme};

/// On the local socket only.
pub const PATH: &str = "/window";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToDaemon {
    /// The answer to `Welcome`. A window that is reconnecting to a new daemon includes its layout.
    Open {
        size: Size,
        theme: Option<Theme>,
        layout: Option<Layout>,
    },
    Event(Event),
    /// The last drawing is shown. The next one waits for this, so a slow link skips frames.
    Drawn,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToWindow {
    /// The agents have started. The window prints these lines before it takes the terminal.
    Welcome {
        lines: Vec<String>,
    },
    Layout(Layout),
    Bell,
    Copy(String),
    Notification(String),
    HoldMouse(bool),
    Close(Ending),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Detached,
    Stopped,
}

/// The state that the window's process keeps, so that it looks the same after it reconnects to a
/// new daemon.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub focus: Option<String>,
    pub is_zoomed: bool,
    /// Columns and rows.
    pub grid: Option<(usize, usize)>,
    /// The keys go to the focused agent, and not to the command line or a question.
    pub types_to_agent: bool,
}
