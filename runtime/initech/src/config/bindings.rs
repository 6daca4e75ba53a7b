//! The TUI's key bindings, which `keys` in `initech.yaml` can override.

use specsmith_terminal::{Key, KeyCode, UnknownKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Commands,
    FocusLeft,
    FocusRight,
    FocusUp,
    FocusDown,
    /// Counts from 1.
    Agent(usize),
    Attention,
    Zoom,
    Search,
    PageUp,
    PageDown,
    ScrollEnd,
    Start,
    Detach,
    Quit,
}

/// Each action's name in the file, and its default keys.
const ACTIONS: &[(&str, Action, &[&str])] = &[
    ("commands", Action::Commands, &["`", "alt+x"]),
    ("focus_left", Action::FocusLeft, &["alt+left"]),
    ("focus_right", Action::FocusRight, &["alt+right"]),
    ("focus_up", Action::FocusUp, &["alt+up"]),
    ("focus_down", Action::FocusDown, &["alt+down"]),
    ("agent_1", Action::Agent(1), &["alt+1"]),
    ("agent_2", Action::Agent(2), &["alt+2"]),
    ("agent_3", Action::Agent(3), &["alt+3"]),
    ("agent_4", Action::Agent(4), &["alt+4"]),
    ("agent_5", Action::Agent(5), &["alt+5"]),
    ("agent_6", Action::Agent(6), &["alt+6"]),
    ("agent_7", Action::Agent(7), &["alt+7"]),
    ("agent_8", Action::Agent(8), &["alt+8"]),
    ("agent_9", Action::Agent(9), &["alt+9"]),
    ("attention", Action::Attention, &["alt+w"]),
    ("zoom", Action::Zoom, &["alt+z"]),
    ("search", Action::Search, &["alt+/"]),
    ("page_up", Action::PageUp, &["pageup"]),
    ("page_down", Action::PageDown, &["pagedown"]),
    ("scroll_end", Action::ScrollEnd, &["escape"]),
    ("start", Action::Start, &["enter"]),
    ("detach", Action::Detach, &["alt+d"]),
    ("quit", Action::Quit, &["alt+q"]),
];

#[derive(Clone, Debug)]
pub struct Bindings(Vec<(Action, Key)>);

impl Bindings {
    /// Applies the user's bindings. Other actions keep their default keys, except for keys that the
    /// user has bound to something else.
    pub(super) fn with(chosen: &[(Action, Option<Key>)]) -> Self {
        let defaults = ACTIONS.iter().flat_map(|&(_, action, names)| {
            names.iter().filter_map(move |name| Some((action, key(name).ok()?)))
        });
        let kept = defaults
            .filter(|&(action, key)| chosen.iter().all(|it| it.0 != action && it.1 != Some(key)));
        Self(chosen.iter().filter_map(|&(action, key)| Some((action, key?))).chain(kept).collect())
    }

    pub fn action(&self, pressed: Key) -> Option<Action> {
        self.0.iter().find(|(_, key)| *key == pressed).map(|(action, _)| *action)
    }

    pub fn keys(&self, wanted: Action) -> impl Iterator<Item = Key> {
        self.0.iter().filter(move |(action, _)| *action == wanted).map(|(_, key)| *key)
    }
}

impl Default for Bindings {
    fn default() -> Self {
        Self::with(&[])
    }
}

pub(super) fn action(name: &str) -> Option<Action> {
    ACTIONS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

pub(super) fn names() -> Vec<&'static str> {
    ACTIONS.iter().map(|entry| entry.0).collect()
}

/// Parses a key name into the form that the terminal reports: Shift with a letter becomes the
/// capital letter, and `Ctrl+G` is the same as `ctrl+g`.
pub(super) fn key(name: &str) -> Result<Key, UnknownKey> {
    let mut key: Key = name.parse()?;
    if let KeyCode::Char(c) = &mut key.code {
        if std::mem::take(&mut key.modifiers.shift) {
            c.make_ascii_uppercase();
        } else if key.modifiers.ctrl || key.modifiers.alt {
            c.make_ascii_lowercase();
        }
    }
    Ok(key)
}
