//! What a session leaves with its terminal, so that the next daemon can go on with it.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use specsmith_terminal::{ShellPhase, Terminal};

use super::Session;
use crate::launch::Program;
use crate::person::{Keyboard, SavedKeyboard};
use crate::send::{Exchange, Senders};
use crate::shell::{Link, SavedLink};

/// How long a shell gets to take a command that the last daemon had just offered.
const OFFER_DEADLINE: Duration = Duration::from_secs(2);

/// A daemon of a later release reads this, so a new field needs a default.
#[derive(Serialize, Deserialize)]
pub struct Note<I = Identity, E = Exchange> {
    identity: I,
    link: SavedLink,
    keyboard: SavedKeyboard,
    exchange: Option<E>,
}

/// What is fixed when a session starts.
#[derive(Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    pub name: String,
    pub workspace: Option<String>,
    pub made_by: String,
    pub program: Program,
    pub first_folder: OsString,
    /// In microseconds since 1970.
    pub created_at: i64,
}

impl<'a> Note<&'a Identity> {
    pub fn first(identity: &'a Identity, link: &Link) -> Self {
        Self { identity, link: link.saved(), keyboard: SavedKeyboard::default(), exchange: None }
    }
}

impl Session {
    pub(crate) fn adopt(terminal: Terminal, note: Note, home: &Path) -> io::Result<Self> {
        let link = Link::adopt(home, note.link)?;
        let senders = Senders::resume(note.exchange, &terminal.state());
        let keyboard = Keyboard::resume(note.keyboard);
        let session = Self { senders, keyboard, ..Self::new(note.identity, terminal, link) };
        session.resolve_offer();
        Ok(session)
    }

    /// Call after any change to what the note holds.
    pub(crate) fn save_note(&self) {
        // Held throughout, so that an older note cannot replace a newer one.
        let latest = self.senders.latest();
        let mut note = Note {
            identity: &self.identity,
            link: self.link.saved(),
            keyboard: self.keyboard.saved(),
            exchange: latest.as_deref(),
        };
        // An exchange with megabytes of input does not fit. Without it, the next daemon shows the
        // output from the start.
        if self.terminal.set_note(&note).is_err() {
            note.exchange = None;
            let _ = self.terminal.set_note(&note);
        }
    }

    /// The last daemon may have died just after it told the shell to take a command. That command
    /// either starts now or never does, so that no later call is confused with it.
    fn resolve_offer(&self) {
        let Some(ticket) = self.link.abandoned_ticket() else { return };
        let deadline = Instant::now() + OFFER_DEADLINE;
        let is_waiting = || {
            let state = self.terminal.state();
            state.exit.is_some()
                || state.shell == ShellPhase::Running
                || state.command.is_some_and(|command| command.ticket == Some(ticket))
                || self.probe().is_idle_at_prompt()
        };
        while !is_waiting() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.link.withdraw_all();
    }
}

#[test]
fn the_note_of_the_first_release_with_keepers_is_read() {
    let note: Note = serde_json::from_str(include_str!("note-1.json")).unwrap();
    assert_eq!(note.identity.name, "work");
    assert_eq!(note.exchange.unwrap().typed_into.as_deref(), Some("cat"));
}
