//! Tracks a person's typing, to decide when an agent's input would interfere with it.

use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::draft::Draft;
use crate::{AgentState, Error, Input, Key, KeyCode, Mouse, MouseAction};
use crate::{ShellPhase, State, Terminal};

/// How long after a key a person still counts as typing.
const PAUSE: Duration = Duration::from_secs(1);
/// The pause is longer in a full-screen program, where there is no draft to show that they are in
/// the middle of something.
const FULL_SCREEN_PAUSE: Duration = Duration::from_secs(3);
/// How long after a prompt appears we can be sure that no typed-ahead text will show up at it.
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

/// The person who types in one terminal. Send all of their input through this.
#[derive(Default)]
pub struct Person(Mutex<Activity>);

#[derive(Default)]
struct Activity {
    /// The program is known to be a coding agent, whether or not it says so.
    is_at_agent: bool,
    draft: Draft,
    last_input: Option<Instant>,
    /// The number of the shell's prompt at which Enter was pressed. In a history picker, Enter
    /// fills the line and runs nothing.
    entered_at_prompt: Option<u64>,
}

impl Person {
    /// A person who types in a coding agent. Their draft is tracked on the alternate screen too.
    pub fn at_agent() -> Self {
        Self(Mutex::new(Activity { is_at_agent: true, ..Activity::default() }))
    }

    pub async fn send(&self, terminal: &Terminal, input: &PersonInput) -> Result<(), Error> {
        self.send_in_turn(terminal, &mut terminal.input().await, input, false).await
    }

    /// Like `send`. Input that `answers_dialog` leaves the draft as it was.
    pub async fn send_in_turn(
        &self,
        terminal: &Terminal,
        turn: &mut Input<'_>,
        input: &PersonInput,
        answers_dialog: bool,
    ) -> Result<(), Error> {
        let now = Instant::now();
        // The input is recorded first, because a write that fails or is cancelled may be partly
        // done.
        if !answers_dialog {
            self.add_to_draft(terminal, input);
        }
        if !matches!(input, PersonInput::Mouse { .. }) {
            self.activity().last_input = Some(now);
        }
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

    /// Follows input that reached the same line some other way.
    pub fn add_to_draft(&self, terminal: &Terminal, input: &PersonInput) {
        self.activity().note(input, &terminal.state());
    }

    /// For when the line is known to be empty, whatever the keys suggest.
    pub fn forget_draft(&self) {
        self.activity().draft = Draft::default();
    }

    /// Whether their keys may have left a line unsent. Put it in the terminal's note.
    pub fn has_draft(&self) -> bool {
        !self.activity().draft.is_empty()
    }

    /// For an adopted terminal whose note says that a line was unsent.
    pub fn assume_draft(&self) {
        self.activity().draft = Draft::unseen();
    }

    /// Whether other input may be sent now. No key comes between this and the end of `_turn`.
    pub fn give_way(&self, terminal: &Terminal, _turn: &Input) -> Result<(), Hold> {
        self.hold(terminal).map_or(Ok(()), Err)?;
        self.leave();
        Ok(())
    }

    /// Forgets all that they have done, so that nothing holds other input.
    pub fn leave(&self) {
        let mut activity = self.activity();
        *activity = Activity { is_at_agent: activity.is_at_agent, ..Activity::default() };
    }

    /// What `give_way` would return, for display only, since a key may arrive right afterwards.
    pub fn hold(&self, terminal: &Terminal) -> Option<Hold> {
        let activity = self.activity();
        let state = terminal.state();
        if state.exit.is_some() || activity.last_input.is_none() && activity.draft.is_empty() {
            return None;
        }
        let has_paused = activity.typing_until(&state).is_none_or(|end| end <= Instant::now());
        let is_at_prompt = state.shell == ShellPhase::Ready;
        let may_have_text = !activity.draft.is_empty()
            || is_at_prompt && activity.entered_at_prompt == Some(state.prompts);
        let has_text = may_have_text
            && activity.edits_lines(&state)
            && !(has_paused && shows_empty_prompt(terminal, &state));
        if has_text || is_at_prompt && state.continuing {
            return Some(Hold::Draft);
        }
        (!has_paused).then_some(Hold::Typing)
    }

    /// When [`Hold::Typing`] ends, if no other key comes.
    pub fn typing_until(&self, state: &State) -> Option<Instant> {
        self.activity().typing_until(state)
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.0.lock()
    }
}

impl Activity {
    fn note(&mut self, input: &PersonInput, state: &State) {
        let answers_dialog =
            state.agent.as_ref().is_some_and(|report| report.state == AgentState::Blocked);
        match input {
            PersonInput::Mouse { .. } => {}
            _ if answers_dialog || !self.edits_lines(state) => {}
            PersonInput::Key { key } => self.press(*key, state),
            PersonInput::Paste { text } if state.bracketed_paste => {
                text.chars().for_each(|c| self.draft.insert(c));
            }
            PersonInput::Text { text } | PersonInput::Paste { text } => {
                text.chars().for_each(|c| self.press(key_of(c), state));
            }
        }
    }

    fn typing_until(&self, state: &State) -> Option<Instant> {
        Some(self.last_input? + if self.edits_lines(state) { PAUSE } else { FULL_SCREEN_PAUSE })
    }

    /// A coding agent has a composer, on whichever screen it draws.
    fn has_composer(&self, state: &State) -> bool {
        self.is_at_agent || state.agent.is_some()
    }

    fn edits_lines(&self, state: &State) -> bool {
        !state.full_screen || self.has_composer(state)
    }

    fn press(&mut self, mut key: Key, state: &State) {
        let is_composer = self.has_composer(state);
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

/// Checks the screen when the keys are ambiguous. For example, a `q` may have gone to a pager and
/// not to the prompt.
fn shows_empty_prompt(terminal: &Terminal, state: &State) -> bool {
    // Text after a gap is a right-hand prompt.
    let is_blank =
        |text: &str| text.trim().is_empty() || text.starts_with('\t') || text.starts_with("    ");
    state.shell == ShellPhase::Ready
        && state.cursor == state.input_start
        && state.last_output.is_some_and(|last| last.elapsed() >= TYPE_AHEAD_DELAY)
        && terminal.text_between(state.input_start, None).iter().all(|line| is_blank(&line.text))
}
