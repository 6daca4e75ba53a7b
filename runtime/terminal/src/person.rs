//! A person at a terminal's keyboard, and when a program's input would get in their way.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::draft::Draft;
use crate::{AgentState, Error, Input, Key, KeyCode, Mouse, MouseAction};
use crate::{ShellPhase, State, Terminal};

/// How long after a key a person still counts as typing.
const PAUSE: Duration = Duration::from_secs(1);
/// Longer, because nothing else protects what they are in the middle of.
const FULL_SCREEN_PAUSE: Duration = Duration::from_secs(3);
/// How long a prompt stands before it is clear that nothing typed ahead will appear at it.
const TYPE_AHEAD_DELAY: Duration = Duration::from_millis(250);

/// One thing that a person does in a viewer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum PersonInput {
    Key { key: Key },
    Text { text: String },
    Paste { text: String },
    Mouse { mouse: Mouse },
}

/// Why other input must wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// A line is half typed. It holds until it is entered or erased.
    Draft,
    /// A key was pressed a moment ago.
    Typing,
}

/// Whoever types in one terminal. Send all their input through it.
#[derive(Default)]
pub struct Person(Mutex<Activity>);

#[derive(Default)]
struct Activity {
    draft: Draft,
    last_input: Option<Instant>,
    /// The shell's prompt at which Enter was pressed. A history picker takes one and runs nothing.
    entered_at_prompt: Option<u64>,
}

impl Person {
    pub async fn send(&self, terminal: &Terminal, input: &PersonInput) -> Result<(), Error> {
        let mut turn = terminal.input().await;
        let (state, now) = (terminal.state(), Instant::now());
        // Noted first, because a write that fails or is cancelled may be partly done.
        self.activity().note(input, &state, now);
        match input {
            PersonInput::Key { key } => turn.key(*key).await,
            PersonInput::Text { text } => turn.type_text(text).await,
            PersonInput::Paste { text } => turn.paste(text).await,
            PersonInput::Mouse { mouse } => {
                if turn.mouse(*mouse).await? && mouse.action != MouseAction::Move {
                    self.activity().last_input = Some(now);
                }
                Ok(())
            }
        }
    }

    /// Whether other input may be sent now. No key comes between this and the end of `_turn`.
    pub fn give_way(&self, terminal: &Terminal, _turn: &Input) -> Result<(), Hold> {
        let mut activity = self.activity();
        let state = terminal.state();
        let Some(last_input) = activity.last_input.filter(|_| state.exit.is_none()) else {
            return Ok(());
        };
        let has_paused =
            last_input.elapsed() >= if edits_lines(&state) { PAUSE } else { FULL_SCREEN_PAUSE };
        let is_at_prompt = state.shell == ShellPhase::Ready;
        let may_have_text = !activity.draft.is_empty()
            || is_at_prompt && activity.entered_at_prompt == Some(state.prompts);
        let has_text = may_have_text
            && edits_lines(&state)
            && !(has_paused && shows_empty_prompt(terminal, &state));
        if has_text || is_at_prompt && state.continuing {
            return Err(Hold::Draft);
        }
        if !has_paused {
            return Err(Hold::Typing);
        }
        *activity = Activity::default();
        Ok(())
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Activity {
    fn note(&mut self, input: &PersonInput, state: &State, now: Instant) {
        let answers_dialog =
            state.agent.as_ref().is_some_and(|report| report.state == AgentState::Blocked);
        match input {
            PersonInput::Mouse { .. } => return,
            _ if answers_dialog || !edits_lines(state) => {}
            PersonInput::Key { key } => self.press(*key, state),
            PersonInput::Paste { text } if state.bracketed_paste => {
                text.chars().for_each(|c| self.draft.insert(c));
            }
            PersonInput::Text { text } | PersonInput::Paste { text } => {
                text.chars().for_each(|c| self.press(key_of(c), state));
            }
        }
        self.last_input = Some(now);
    }

    fn press(&mut self, mut key: Key, state: &State) {
        let is_composer = state.agent.is_some();
        if let (KeyCode::Char(c), true) = (&mut key.code, key.modifiers.ctrl) {
            c.make_ascii_lowercase();
            match c {
                'j' if !is_composer => key = Key::ENTER,
                'c' | 'u' => self.entered_at_prompt = None,
                _ => {}
            }
        }
        if key == Key::ENTER && is_composer && self.draft.ends_in_backslash() {
            return self.draft.insert('\n');
        }
        if key == Key::ENTER && state.shell == ShellPhase::Ready {
            self.entered_at_prompt = Some(state.prompts);
        }
        self.draft.press(key);
    }
}

fn key_of(c: char) -> Key {
    let (code, ctrl) = match c {
        '\r' | '\n' => (KeyCode::Enter, false),
        '\t' => (KeyCode::Tab, false),
        '\x7f' => (KeyCode::Backspace, false),
        '\0'..' ' => (KeyCode::Char(char::from(c as u8 + b'@')), true),
        _ => (KeyCode::Char(c), false),
    };
    let mut key = Key::plain(code);
    key.modifiers.ctrl = ctrl;
    key
}

/// A coding agent has a composer, on whichever screen it draws.
fn edits_lines(state: &State) -> bool {
    !state.full_screen || state.agent.is_some()
}

/// The screen settles what the keys leave in doubt, such as a `q` that a pager took.
fn shows_empty_prompt(terminal: &Terminal, state: &State) -> bool {
    // Text after a gap is a right-hand prompt.
    let is_blank = |text: &str| text.trim().is_empty() || text.starts_with("    ");
    state.shell == ShellPhase::Ready
        && state.cursor == state.input_start
        && state.last_output.is_some_and(|last| last.elapsed() >= TYPE_AHEAD_DELAY)
        && terminal.text_between(state.input_start, None).iter().all(|line| is_blank(&line.text))
}
