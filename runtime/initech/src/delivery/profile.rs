//! All that is known about each agent program. Nothing else in delivery names one.

use std::time::Duration;

use specsmith_terminal::{Key, KeyCode};

use crate::config::{AgentType, Role, SubmitKey};

#[derive(Clone, Copy)]
pub struct Profile {
    /// How it draws the composer in which a message is edited. A shell has none.
    pub layout: Option<Layout>,
    /// Its current version reports its state through OSC 7501.
    pub reports_state: bool,
    pub submit: Key,
    /// Submits a message that begins with `/` or `!` while it is idle.
    pub submit_command: Key,
    /// Submitting while it works queues the message and disturbs nothing.
    pub queues_while_working: bool,
    pub takes_paste: bool,
    /// The pause between a paste and the submit key, in which a pending dialog has time to appear.
    pub submit_delay: Duration,
    /// What begins its composer's first row.
    pub prompts: &'static [char],
    /// What its empty composer says, if that is not dim.
    pub placeholder: Option<&'static str>,
    /// The placeholder in a side conversation, which is thrown away with what was sent to it.
    pub side_placeholder: Option<&'static str>,
    /// What begins the line on which it shows that a request failed.
    pub error_mark: Option<&'static str>,
    /// The text that follows the count of its background commands, in lower case.
    pub background_hint: Option<&'static str>,
    /// Texts that show near the bottom of its screen while it works, in lower case.
    pub working_hints: &'static [&'static str],
    pub titles: &'static [(char, Title)],
    /// The program's name, and its flag against sharing a background server. Through one, a
    /// pane runs commands as whichever agent started first, and loses messages when that stops.
    pub standalone: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
pub enum Layout {
    /// A prompt between two rules.
    Ruled,
    /// A prompt at the left edge, with a cursor that shows.
    Bare,
    /// A bar beside each row, with a cursor that shows.
    Barred,
}

/// What a title's first character stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Title {
    Idle,
    Working,
    Dialog,
}

/// What stands before a dialog's selected option.
pub const SELECTION_MARKS: &[char] = &['❯', '›', '●', '>'];

/// The hints with which a dialog names its keys, in lower case.
pub const DIALOG_HINTS: &[&str] = &[
    "esc to cancel",
    "esc to exit",
    "esc to close",
    "esc to go back",
    "enter to confirm",
    "enter to continue",
    "enter to select",
    "enter confirm",
];

const GENERIC: Profile = Profile {
    layout: None,
    reports_state: false,
    submit: Key::ENTER,
    submit_command: Key::ENTER,
    queues_while_working: true,
    takes_paste: true,
    submit_delay: Duration::ZERO,
    prompts: &[],
    placeholder: None,
    side_placeholder: None,
    error_mark: None,
    background_hint: None,
    working_hints: &[],
    titles: &[],
    standalone: None,
};

pub const CLAUDE_CODE: Profile = Profile {
    layout: Some(Layout::Ruled),
    reports_state: true,
    submit_delay: Duration::from_millis(50),
    prompts: &['❯', '>'],
    working_hints: &["esc to interrupt"],
    ..GENERIC
};

/// Enter would abort a response. Tab queues, and submits when idle, but completes a command.
pub const CODEX: Profile = Profile {
    submit: Key::plain(KeyCode::Tab),
    layout: Some(Layout::Bare),
    prompts: &['›'],
    side_placeholder: Some("Ask a follow-up"),
    error_mark: Some("■ "),
    background_hint: Some("background terminal"),
    standalone: Some(("codex", "--no-daemon")),
    ..CLAUDE_CODE
};

/// It loses an Enter that comes 20 ms after a paste, and takes one after 100.
pub const GEMINI: Profile = Profile {
    layout: Some(Layout::Ruled),
    queues_while_working: false,
    submit_delay: Duration::from_millis(200),
    prompts: &['>', '*'],
    placeholder: Some("Type your message"),
    error_mark: Some("✕ [API Error"),
    background_hint: Some("background process"),
    working_hints: &["(esc to cancel"],
    titles: &[('◇', Title::Idle), ('✦', Title::Working), ('✋', Title::Dialog)],
    ..GENERIC
};

/// Only its screens were measured, so it is treated with the most care.
pub const OPENCODE: Profile = Profile {
    layout: Some(Layout::Barred),
    queues_while_working: false,
    submit_delay: GEMINI.submit_delay,
    prompts: &['┃'],
    placeholder: Some("Ask anything"),
    working_hints: &["esc interrupt"],
    ..GENERIC
};

impl Profile {
    pub fn of(role: &Role) -> Self {
        let mut profile = match role.agent_type {
            AgentType::ClaudeCode => CLAUDE_CODE,
            AgentType::Codex => CODEX,
            AgentType::Gemini => GEMINI,
            AgentType::OpenCode => OPENCODE,
            AgentType::Generic => GENERIC,
        };
        profile.takes_paste = role.bracketed_paste;
        if let Some(chosen) = role.submit_key {
            let mut key = Key::ENTER;
            key.modifiers.ctrl = matches!(chosen, SubmitKey::CtrlEnter);
            // Where queueing takes a key of its own, any other would interrupt.
            profile.queues_while_working &= profile.submit == Key::ENTER;
            (profile.submit, profile.submit_command) = (key, key);
        }
        profile
    }

    /// A program with one also takes time to start.
    pub fn has_composer(&self) -> bool {
        self.layout.is_some()
    }

    pub fn read_title(&self, title: &str) -> Option<Title> {
        self.titles.iter().find(|(mark, _)| title.starts_with(*mark)).map(|(_, meaning)| *meaning)
    }
}
