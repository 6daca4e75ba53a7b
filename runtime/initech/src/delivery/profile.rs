//! How each agent program behaves. No other part of `delivery` refers to a particular program.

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
    /// The key that submits a message starting with `/` or `!` while the agent is idle.
    pub submit_command: Key,
    /// Submitting while it works queues the message and disturbs nothing.
    pub queues_while_working: bool,
    pub takes_paste: bool,
    /// The pause between a paste and the submit key, in which a pending dialog has time to appear.
    pub submit_delay: Duration,
    /// The prompt characters that can start the composer's first row.
    pub prompts: &'static [char],
    /// The placeholder text of the empty composer, for programs that do not draw it dim.
    pub placeholder: Option<&'static str>,
    /// The placeholder shown in a side conversation. Such a conversation is temporary, so a message
    /// sent to it would be lost.
    pub side_placeholder: Option<&'static str>,
    /// The prefix of the line that shows a failed request.
    pub error_mark: Option<&'static str>,
    /// The text that follows the count of its background commands, in lower case.
    pub background_hint: Option<&'static str>,
    /// Texts that show near the bottom of its screen while it works, in lower case.
    pub working_hints: &'static [&'static str],
    pub titles: &'static [(char, Title)],
    /// The program's name, and the flag that stops it from sharing a background server. With a
    /// shared server, every pane runs commands as the agent that started first, and loses messages
    /// when that agent stops.
    pub standalone: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
pub enum Layout {
    /// A prompt between two horizontal rules.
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

/// The characters that mark a dialog's selected option.
pub const SELECTION_MARKS: &[char] = &['❯', '›', '●', '>'];

/// The key hints that dialogs show, in lower case.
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

/// Codex submits with Tab, because Enter would abort a response. Tab queues a message while Codex
/// works and submits it when idle. A command needs Enter, because Tab only completes its name.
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

/// Gemini CLI drops an Enter that comes 20 ms after a paste, but accepts one that comes after 100
/// ms.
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

/// Only OpenCode's screens were examined, and delivery to it is untested, so it gets the most
/// cautious settings.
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
            // If the program queues with a special key, the user's chosen key would interrupt its
            // work instead.
            profile.queues_while_working &= profile.submit == Key::ENTER;
            (profile.submit, profile.submit_command) = (key, key);
        }
        profile
    }

    /// A program that has a composer is also assumed to need time to start.
    pub fn has_composer(&self) -> bool {
        self.layout.is_some()
    }

    pub fn read_title(&self, title: &str) -> Option<Title> {
        self.titles.iter().find(|(mark, _)| title.starts_with(*mark)).map(|(_, meaning)| *meaning)
    }
}
