//! A person's input to a session, and the wait that keeps an agent's out of their line.

use std::time::{Duration, Instant};

use specsmith_mcp::{Error, Result};
use specsmith_terminal::{Hold, PersonInput};

use crate::Session;
use crate::api::ErrorCode;
use crate::watcher::Watcher;

/// A pause, or a key that is not echoed, ends a hold without changing the screen.
const LOOK_AGAIN: Duration = Duration::from_millis(100);

impl Session {
    /// Sends what a person typed, pasted or clicked. `send_input` stays out of their line.
    pub async fn person_input(&self, input: PersonInput) -> Result<()> {
        self.person.send(self.terminal(), &input).await.map_err(|error| self.refusal(error))
    }

    /// Waits until `hold` is worth another look, or refuses once the call's time is up.
    pub(crate) async fn wait_out(&self, hold: Hold, watcher: &mut Watcher<'_>) -> Result<()> {
        let has_time = watcher.next(Some(Instant::now() + LOOK_AGAIN)).await;
        if has_time { Ok(()) } else { Err(self.held(hold)) }
    }

    fn held(&self, hold: Hold) -> Error {
        let name = self.name();
        ErrorCode::PersonTyping.error(match hold {
            Hold::Draft => format!(
                "A person has a half-typed line in session {name}, so nothing was sent. Try again \
                 once they enter or clear it, ask them in chat, or use another session."
            ),
            Hold::Typing => format!(
                "A person is typing in session {name}, so nothing was sent. Try again with a \
                 longer timeout, or use another session."
            ),
        })
    }
}
