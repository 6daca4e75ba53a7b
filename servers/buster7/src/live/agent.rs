//! Adapts a viewer's keys to whether a coding agent is reading them.

use buster7_core::{PersonInput, Session, has_coding_agent};
use specsmith_terminal::{KeyCode, Modifiers};

/// Only an agent reads Shift+Enter and Ctrl+Enter. Any other program gets Enter, as in xterm.
pub fn adapt(mut input: PersonInput, session: &Session) -> PersonInput {
    if let PersonInput::Key { key } = &mut input
        && key.code == KeyCode::Enter
        && (key.modifiers.shift || key.modifiers.ctrl)
        && !has_coding_agent(session.terminal())
    {
        key.modifiers = Modifiers { alt: key.modifiers.alt, ..Modifiers::default() };
    }
    input
}
