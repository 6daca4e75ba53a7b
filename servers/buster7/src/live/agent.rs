//! What differs for a viewer when a coding agent has a session's keyboard.

use buster7_core::{PersonInput, Session};
use specsmith_terminal::{KeyCode, Modifiers};

/// Not all of these report their state.
const PROGRAMS: [&str; 3] = ["claude", "codex", "gemini"];

pub fn has_keyboard(session: &Session) -> bool {
    let terminal = session.terminal();
    terminal.state().agent.is_some()
        || terminal.foreground().is_some_and(|program| PROGRAMS.contains(&program.name.as_str()))
}

/// Only an agent reads Shift+Enter and Ctrl+Enter. Any other program gets Enter, as in xterm.
pub fn adapt(mut input: PersonInput, session: &Session) -> PersonInput {
    if let PersonInput::Key { key } = &mut input
        && key.code == KeyCode::Enter
        && (key.modifiers.shift || key.modifiers.ctrl)
        && !has_keyboard(session)
    {
        key.modifiers = Modifiers { alt: key.modifiers.alt, ..Modifiers::default() };
    }
    input
}
