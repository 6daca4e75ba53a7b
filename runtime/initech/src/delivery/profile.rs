//! All that is known about each agent program. Nothing else in delivery names one.

use std::time::Duration;

use specsmith_terminal::{Key, KeyCode};

use crate::config::{AgentType, Role, SubmitKey};

#[derive(Clone, Copy)]
pub struct Profile {
    /// It edits a message before it is submitted, and takes time to start. A shell does not.
    pub has_composer: bool,
    /// Its current version reports its state through OSC 7501.
    pub reports_state: bool,
    pub submit: Key,
    /// Submits a message that begins with `/` or `!` while it is idle.
    pub submit_command: Key,
    /// Submitting while it works queues the message and disturbs nothing.
    pub queues_while_working: bool,
    pub takes_paste: bool,
    /// From when it has read a paste to the submit key. A dialog that was on its way shows by then.
    pub submit_delay: Duration,
    /// What begins its composer's first row.
    pub prompts: &'static [char],
    /// In lower case. Near the bottom of its screen while it works.
    pub working_hints: &'static [&'static str],
    pub titles: &'static [(char, Title)],
    /// The program's name, and its flag against sharing a background server. Through one, a
    /// pane runs commands as whichever agent started first, and loses messages when that stops.
    pub standalone: Option<(&'static str, &'static str)>,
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

/// In lower case. What a dialog says of its keys.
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
    has_composer: false,
    reports_state: false,
    submit: Key::ENTER,
    submit_command: Key::ENTER,
    queues_while_working: true,
    takes_paste: true,
    submit_delay: Duration::ZERO,
    prompts: &[],
    working_hints: &[],
    titles: &[],
    standalone: None,
};

pub const CLAUDE_CODE: Profile = Profile {
    has_composer: true,
    reports_state: true,
    submit_delay: Duration::from_millis(50),
    prompts: &['❯', '>'],
    working_hints: &["esc to interrupt"],
    ..GENERIC
};

/// Enter would abort a response. Tab queues, and submits when idle, but completes a command.
const CODEX: Profile = Profile {
    submit: Key::plain(KeyCode::Tab),
    prompts: &['›'],
    standalone: Some(("codex", "--no-daemon")),
    ..CLAUDE_CODE
};

/// It loses an Enter that comes 20 ms after a paste, and takes one after 100.
const GEMINI: Profile = Profile {
    has_composer: true,
    queues_while_working: false,
    submit_delay: Duration::from_millis(200),
    prompts: &['>'],
    working_hints: &["(esc to cancel"],
    titles: &[('◇', Title::Idle), ('✦', Title::Working), ('✋', Title::Dialog)],
    ..GENERIC
};

/// Not measured, so treated with the most care.
const OPENCODE: Profile = Profile { working_hints: &["esc interrupt"], titles: &[], ..GEMINI };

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

    pub fn read_title(&self, title: &str) -> Option<Title> {
        self.titles.iter().find(|(mark, _)| title.starts_with(*mark)).map(|(_, meaning)| *meaning)
    }
}
