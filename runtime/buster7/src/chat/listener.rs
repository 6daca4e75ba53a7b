//! Decides which messages end a caller's wait.

use crate::api::{Message, MessageVia};
use crate::workspaces::Location;

/// The name under which a person posts, unless they give another.
pub const PERSON: &str = "person";

pub struct Listener {
    pub name: String,
    /// The name is the caller's own, and not one that many share.
    pub is_named: bool,
    /// The workspace that the caller runs in.
    pub place: Option<Location>,
    /// The message whose answer the caller awaits.
    pub question: Option<Message>,
}

impl Listener {
    pub fn wakes_for(&self, message: &Message) -> bool {
        let is_addressed = |to: &String| {
            *to == self.name || self.place.as_ref().is_some_and(|place| place.is_named(to))
        };
        let is_addressed = message.to.as_ref().is_some_and(is_addressed);
        match (&self.question, message.reply_to) {
            (Some(question), _) if question.id == message.id => false,
            (Some(question), Some(answered)) if question.id == answered => true,
            (_, Some(_)) if self.is_named => is_addressed,
            // A caller that gave neither a name nor a question may be the one who asked.
            (question, Some(_)) => question.is_none(),
            (_, None) if message.to.is_some() => is_addressed,
            (question, None) => {
                question.as_ref().and_then(|it| it.to.as_ref()).is_none_or(|asked| {
                    *asked == message.from || asked == PERSON && message.via == MessageVia::Board
                })
            }
        }
    }
}
