//! Terminals for agents and people. A [`Terminal`] runs a program on a PTY and emulates its
//! screen once, then offers it as numbered lines of text and as a styled [`Frame`].
//!
//! Call [`run_keeper_if_asked`] first in `main`: each terminal runs this binary again to keep its
//! process tree. One that [`Keepers`] starts outlives this process, and the next can adopt it.
//! `spec/docs/terminal.md` describes the workings.

mod agents;
mod allocator;
mod clipboard;
mod draft;
mod emulator;
mod error;
mod events;
mod frame;
mod handler;
mod history;
mod input;
mod keeper;
mod keepers;
mod key;
mod launch;
mod links;
mod marks;
mod mouse;
mod notice;
mod osc;
mod person;
mod process;
#[cfg(any(test, feature = "properties"))]
pub mod properties;
mod pump;
mod reports;
mod row;
mod screen;
mod shared;
mod state;
mod store;
mod terminal;
mod text;

pub use agents::{INLINE_VARIABLE, inherit_environment, inline_arguments, inline_command};
pub use clipboard::{Copied, MAX_COPY_BYTES};
pub use error::Error;
pub use frame::{Color, Cursor, CursorShape, Frame, Modes, MouseMode, Run, Style};
pub use input::Input;
pub use keeper::descriptors::{
    raise_limit as raise_open_file_limit, restore_limit as restore_open_file_limit,
};
pub use keeper::{DAEMON_VARIABLE, run_keeper_if_asked};
pub use keepers::{Adoption, Keepers};
pub use key::{Key, KeyCode, Modifiers, UnknownKey};
pub use launch::{Launch, Size, Theme};
pub use links::LinkId;
pub use mouse::{Mouse, MouseAction, MouseButton};
pub use notice::Notice;
pub use person::{Hold, Person, PersonInput};
pub use state::{
    AgentReport, AgentState, Command, Ending, Exit, Foreground, Position, Reading, ShellPhase,
    State, TtyMode,
};
pub use store::MAX_NOTE_BYTES;
pub use terminal::Terminal;
pub use text::Line;
