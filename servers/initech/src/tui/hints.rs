//! Formats the current key bindings for display.

use initech_core::config::{Action, Bindings};
use ratatui::text::{Line, Span};
use specsmith_terminal::{Key, KeyCode, Modifiers};
use unicode_width::UnicodeWidthStr;

use super::style::{ACCENT, QUIET};

const ARROWS: [Action; 4] =
    [Action::FocusLeft, Action::FocusRight, Action::FocusUp, Action::FocusDown];

/// An action's first key, as in `Alt+z`. It is empty if there is none.
pub fn key(bindings: &Bindings, action: Action) -> String {
    bindings.keys(action).next().map(name).unwrap_or_default()
}

/// Every key of these actions.
pub fn keys(bindings: &Bindings, actions: impl IntoIterator<Item = Action>) -> String {
    let all = actions.into_iter().flat_map(|action| bindings.keys(action));
    all.map(name).collect::<Vec<_>>().join(", ")
}

pub fn focus_keys(bindings: &Bindings) -> String {
    let (listed, held) = (keys(bindings, ARROWS), key(bindings, ARROWS[0]).replace("Left", ""));
    let is_arrows = listed == format!("{held}Left, {held}Right, {held}Up, {held}Down");
    if is_arrows { format!("{held}arrows") } else { listed }
}

pub fn agent_keys(bindings: &Bindings) -> String {
    let all = || (1..=9).map(Action::Agent);
    let listed = keys(bindings, all());
    if listed == keys(&Bindings::default(), all()) { "Alt+1 to Alt+9".into() } else { listed }
}

/// What to type for a command, as in `` `add ROLE``.
pub fn command(bindings: &Bindings, words: &str) -> String {
    let opener = key(bindings, Action::Commands);
    format!("{opener}{}{words}", if opener.chars().count() > 1 { " " } else { "" })
}

/// Each key with what it does. Those that are unbound or do not fit are left out.
pub fn line(hints: &[(impl AsRef<str>, &'static str)], room: usize) -> Line<'static> {
    let mut line = Line::default();
    for (key, action) in hints.iter().map(|(key, action)| (key.as_ref(), action)) {
        if !key.is_empty() && line.width() + key.width() + action.width() + 3 <= room {
            line.push_span(Span::styled(format!(" {key}"), ACCENT.bold()));
            line.push_span(Span::styled(format!(" {action} "), QUIET));
        }
    }
    line
}

fn name(Key { code, modifiers: Modifiers { ctrl, alt, shift } }: Key) -> String {
    let held = [(ctrl, "Ctrl+"), (alt, "Alt+"), (shift, "Shift+")];
    let held: String = held.iter().filter(|it| it.0).map(|it| it.1).collect();
    held + &match code {
        KeyCode::Escape => "Esc".into(),
        KeyCode::PageUp => "PgUp".into(),
        KeyCode::PageDown => "PgDn".into(),
        _ => Key::plain(code).to_string(),
    }
}
