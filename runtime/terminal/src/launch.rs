//! What to run, where, and on how large a screen.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use alacritty_terminal::grid::Dimensions;
use rustix::termios::Winsize;
use serde::{Deserialize, Serialize};

/// These describe the terminal that we run in, and would mislead a child.
const OUTER_VARIABLES: &[&str] = &[
    "COLUMNS",
    "LINES",
    "STY",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TMUX",
    "TMUX_PANE",
    crate::DAEMON_VARIABLE,
];

/// How to start a terminal's program.
#[derive(Clone)]
pub struct Launch {
    /// Looked up on the `PATH` of `env`.
    pub program: String,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// The whole environment. `TERM` and `COLORTERM` are set over it.
    pub env: BTreeMap<String, String>,
    pub size: Size,
    /// If set, only OSC 133 marks that carry this value as `nonce=` are accepted.
    pub mark_nonce: Option<String>,
    /// Names to remove from `env`.
    pub secret_variables: Vec<String>,
    pub theme: Theme,
}

impl Launch {
    /// Runs `program` in our own folder, with what it should inherit of our environment.
    pub fn new(program: impl Into<String>) -> Self {
        let text = |(name, value): (OsString, OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        Self {
            program: program.into(),
            args: Vec::new(),
            cwd: ".".into(),
            env: crate::inherit_environment(std::env::vars_os().filter_map(text).collect()),
            size: Size::default(),
            mark_nonce: None,
            secret_variables: Vec::new(),
            theme: Theme::default(),
        }
    }

    pub(crate) fn child_environment(&self) -> BTreeMap<String, String> {
        let mut env = self.env.clone();
        env.retain(|name, _| {
            !OUTER_VARIABLES.contains(&name.as_str()) && !self.secret_variables.contains(name)
        });
        env.insert("TERM".into(), "xterm-256color".into());
        env.insert("COLORTERM".into(), "truecolor".into());
        env
    }
}

/// The colours that a program is told when it asks, as red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Theme {
    pub foreground: [u8; 3],
    pub background: [u8; 3],
}

impl Default for Theme {
    fn default() -> Self {
        Self { foreground: [229; 3], background: [0; 3] }
    }
}

/// A screen's size in cells. A terminal clamps it to 2–1000 columns and 1–500 rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    /// At one column, the emulator reflows a wide character forever.
    pub fn clamped(self) -> Self {
        Self { cols: self.cols.clamp(2, 1000), rows: self.rows.clamp(1, 500) }
    }

    pub(crate) fn winsize(self) -> Winsize {
        Winsize { ws_col: self.cols, ws_row: self.rows, ws_xpixel: 0, ws_ypixel: 0 }
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { cols: 120, rows: 40 }
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.cols.into()
    }
}
