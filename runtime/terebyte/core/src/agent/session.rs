//! What one process remembers from call to call, and how a call reaches its room.

use std::panic::resume_unwind;
use std::sync::Arc;

use specsmith_mcp::{Context, Error, Result};
use terebyte_rooms::Terms;

use super::Agent;
use super::bases::Bases;
use super::door::Door;
use super::doors::Doors;

pub struct Session {
    pub doors: Doors,
    bases: Bases,
}

/// One call in one room. Each group of tools adds its methods.
pub struct ToolCall<'a> {
    pub door: &'a Door,
    pub terms: Terms,
    pub bases: &'a mut Bases,
    pub context: &'a Context,
}

/// Stored in a call's context: the door that the call uses, and its terms when the call began.
struct ChosenDoor {
    door: Arc<Door>,
    terms: Terms,
}

/// Stored in a call's context if the reply ends with a file's text. An end-of-file marker must then
/// come before any news.
pub struct EndsInFileText;

impl Session {
    pub fn new(doors: Doors, bases: Bases) -> Self {
        Self { doors, bases }
    }
}

impl Agent {
    /// Chooses the door for the rest of this call, and gives its terms.
    pub(super) fn choose_door(&self, room: Option<&str>, context: &Context) -> Result<Terms> {
        let door = self.session.lock().doors.choose(room)?.clone();
        let terms = door.terms()?;
        context.insert(ChosenDoor { door, terms });
        Ok(terms)
    }

    /// Runs a tool's work with the door that `choose_door` chose.
    pub(super) async fn with_door<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl FnOnce(&mut ToolCall) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let chosen =
            context.get::<ChosenDoor>().ok_or_else(|| Error::new("No room was chosen."))?;
        let context = context.clone();
        self.blocking(move |Session { bases, .. }| {
            work(&mut ToolCall {
                door: &chosen.door,
                terms: chosen.terms,
                bases,
                context: &context,
            })
        })
        .await
    }

    /// Moves work that waits for a relay to a blocking thread, so that the server can still receive
    /// a cancellation.
    pub(super) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> T {
        let session = self.session.clone();
        let done = tokio::task::spawn_blocking(move || work(&mut session.lock())).await;
        done.unwrap_or_else(|failure| resume_unwind(Box::new(failure)))
    }
}
