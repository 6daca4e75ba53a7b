//! A person's input to a session. For a while after it, agents' input has to wait.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use specsmith_mcp::{Error, Result};
use specsmith_terminal::{self as terminal, Input, Person, PersonInput};

use crate::Session;
use crate::api::ErrorCode;
use crate::probe::InputTarget;

/// Who has a session's keyboard, and who is waiting for it.
#[derive(Default)]
pub struct Keyboard {
    person: Person,
    /// A person has typed since an agent last did, and has not handed the session back.
    has_typed: AtomicBool,
    waiting: AtomicUsize,
}

/// What the next daemon needs, to go on protecting a person's work.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedKeyboard {
    has_typed: bool,
    has_draft: bool,
}

impl Keyboard {
    pub fn saved(&self) -> SavedKeyboard {
        SavedKeyboard {
            has_typed: self.has_typed.load(Relaxed),
            has_draft: self.person.has_draft(),
        }
    }

    pub fn resume(saved: SavedKeyboard) -> Self {
        let keyboard = Self { has_typed: saved.has_typed.into(), ..Self::default() };
        if saved.has_draft {
            keyboard.person.assume_draft();
        }
        keyboard
    }
}

/// Why agents' input has to wait for a person.
#[derive(Clone, Copy)]
pub enum Hold {
    Line(terminal::Hold),
    /// They typed in a program, or started one, that has not ended.
    Program,
}

/// Counts as one waiting input until it is dropped.
pub struct Waiting<'a>(&'a Session);

impl Session {
    /// Sends what a person typed, pasted or clicked. `send_input` then waits for them.
    pub async fn person_input(&self, input: PersonInput) -> Result<()> {
        let (terminal, keyboard) = (self.terminal(), &self.keyboard);
        let mut turn = terminal.input().await;
        let before = keyboard.saved();
        if !matches!(input, PersonInput::Mouse { .. }) && !keyboard.has_typed.swap(true, Relaxed) {
            terminal.notify();
        }
        let sent = keyboard.person.send_in_turn(terminal, &mut turn, &input, false).await;
        if keyboard.saved() != before {
            self.save_note();
        }
        sent.map_err(|error| self.refusal(error))
    }

    /// Lets agents' input through again, whatever the person has left on the screen.
    pub async fn hand_back(&self) {
        self.release(&self.terminal().input().await);
        self.terminal().notify();
    }

    pub fn is_held_by_person(&self) -> bool {
        self.hold().is_some()
    }

    /// How many calls of `send_input` are waiting for the person.
    pub fn waiting_inputs(&self) -> usize {
        self.keyboard.waiting.load(Relaxed)
    }

    /// Whether an agent may send now. No key comes between this and the end of `turn`.
    pub(crate) fn give_way(&self, turn: &Input) -> Result<(), Hold> {
        self.hold().map_or(Ok(()), Err)?;
        self.release(turn);
        Ok(())
    }

    pub(crate) fn wait_for_person(&self) -> Waiting<'_> {
        self.keyboard.waiting.fetch_add(1, Relaxed);
        self.terminal().notify();
        Waiting(self)
    }

    fn release(&self, _turn: &Input) {
        let before = self.keyboard.saved();
        self.keyboard.has_typed.store(false, Relaxed);
        self.keyboard.person.leave();
        if before != SavedKeyboard::default() {
            self.save_note();
        }
    }

    fn hold(&self) -> Option<Hold> {
        let line = self.keyboard.person.hold(self.terminal()).map(Hold::Line);
        if !self.keyboard.has_typed.load(Relaxed) {
            return line;
        }
        let state = self.terminal().state();
        let is_at_prompt = || {
            let target = self.probe().input_target(&state);
            matches!(
                target,
                InputTarget::Prompt(_) | InputTarget::NewShell(..) | InputTarget::PlainPrompt
            )
        };
        let is_free = state.exit.is_some() || state.agent.is_some() || is_at_prompt();
        if is_free { line } else { Some(Hold::Program) }
    }

    pub(crate) fn held(&self, hold: Hold) -> Error {
        let name = self.name();
        ErrorCode::PersonTyping.error(match hold {
            Hold::Line(terminal::Hold::Draft) => format!(
                "A person has a half-typed line in session {name}, so nothing was sent. Try again \
                 once they enter or clear it, ask them in chat, or use another session."
            ),
            Hold::Line(terminal::Hold::Typing) => format!(
                "A person is typing in session {name}, so nothing was sent. Try again with a \
                 longer timeout, or use another session."
            ),
            Hold::Program => format!(
                "A person has taken over session {name}, so nothing was sent. It is theirs until \
                 its program ends or they hand it back. Ask them in chat, or use another session."
            ),
        })
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.keyboard.waiting.fetch_sub(1, Relaxed);
        self.0.terminal().notify();
    }
}
