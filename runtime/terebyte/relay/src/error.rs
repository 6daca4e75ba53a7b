//! Why a call to a relay failed. A relay sends the same type that its client returns.

use serde::{Deserialize, Serialize};
use terebyte_rooms::{BlobId, Fault};

/// The maximum length of text from a relay that a client includes in an error.
const MAX_REASON: usize = 300;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, displayed with its cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "error", content = "detail", rename_all = "snake_case")]
pub enum Error {
    /// No address answered. An append may have been stored all the same.
    #[error("Cannot reach the relay at {relay}: {cause}. Check that it runs, then try again.")]
    #[serde(skip)]
    Unreachable { relay: String, cause: String },
    #[error("The relay's reply makes no sense: {0}. Check that the address is a terebyte relay's.")]
    #[serde(skip)]
    BadReply(String),
    #[error("{0}. Give one like https://relay.example.org.")]
    #[serde(skip)]
    BadAddress(String),
    #[error(
        "The relay runs an older terebyte, which cannot do this. Nothing was changed. Ask its \
         operator to upgrade it."
    )]
    #[serde(skip)]
    Outdated,
    /// Also for a room in which the caller never had a door.
    #[error(
        "The relay has no such room for these keys. Check the relay's address; if it lost its \
         data, restore it from a backup."
    )]
    NoSuchRoom,
    #[error("The member has revoked this door. Ask them for a new one, and pair again.")]
    DoorClosed,
    #[error("This door has expired. Ask the member to extend it.")]
    DoorExpired,
    #[error("This door may add files but not read them. Ask the member for read.")]
    NotAReader,
    #[error(
        "The relay does not have part {0} of a file. Save the file again, or restore the relay \
         from a backup."
    )]
    MissingBlob(BlobId),
    #[error(
        "The relay needs its token to create a room, and got none or a wrong one. Ask its \
         operator, and set TEREBYTE_RELAY_TOKEN."
    )]
    TokenNeeded,
    #[error("The relay's quota is full: {0}. Nothing was saved. Ask its operator for more.")]
    Quota(String),
    #[error("The relay is getting too many requests. Wait a moment and try again.")]
    RateLimited,
    #[error(
        "This computer's clock and the relay's are over two minutes apart. Set the one that is \
         wrong."
    )]
    ClockSkew,
    #[error("The relay takes at most {limit} bytes in such a request. Send less at once.")]
    TooLarge { limit: usize },
    /// The opener should make another code.
    #[error("Another pairing is using that code's slot. Try again.")]
    SlotTaken,
    #[error(
        "No agent is waiting with that code: it is mistyped, used or over ten minutes old, or the \
         agent uses another relay. Run terebyte pair for a new one."
    )]
    SlotGone,
    #[error("Too many pairings are waiting at this address. Finish one, or wait ten minutes.")]
    TooManySlots,
    #[error("Only someone with a room on this relay can answer a code. Create a room first.")]
    NotAMember,
    /// The request is one that a correct client never makes.
    #[error("The relay refused the request: {0}.")]
    Refused(String),
    /// The append is out of date and still queued. Its author sends it again unchanged, to keep
    /// waiting.
    #[serde(rename = "in_line")]
    #[error("Other changes to the room came first. Try again.")]
    Queued,
    /// A client treats this as no answer, and tries its next address.
    #[error("The relay is stopping. Try again.")]
    #[serde(skip_deserializing)]
    Stopping,
    /// Its store failed. An append may have been stored all the same.
    #[error("The relay failed: {0}. Try again, or tell its operator.")]
    Failed(String),
}

impl Error {
    pub(crate) fn refused(reason: impl ToString) -> Self {
        Self::Refused(reason.to_string().trim_end_matches('.').to_owned())
    }

    pub(crate) fn failed(reason: impl ToString) -> Self {
        Self::Failed(reason.to_string().trim_end_matches('.').to_owned())
    }

    /// The error's text without the advice that a store's failure ends with, for use in another
    /// message.
    #[cfg(feature = "postgres")]
    pub(crate) fn into_cause(self) -> String {
        if let Self::Failed(cause) = self { cause } else { self.to_string() }
    }

    /// Reduces text from a relay to one short, printable line, because agents and terminals will
    /// read it.
    pub(crate) fn sanitized(mut self) -> Self {
        // This is how an older relay refuses an entry or a route that it does not know.
        let is_too_new =
            |why: &str| why.ends_with("; upgrade terebyte") || why.ends_with("has no such route");
        if matches!(&self, Self::Refused(why) if is_too_new(why)) {
            return Self::Outdated;
        }
        if let Self::Quota(text) | Self::Refused(text) | Self::Failed(text) = &mut self {
            let shown = |c: &char| c.is_alphanumeric() || c.is_ascii_graphic() || *c == ' ';
            *text = text.chars().filter(shown).take(MAX_REASON).collect();
        }
        self
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::ClockSkew => Self::ClockSkew,
            Fault::DoorExpired => Self::DoorExpired,
            fault => Self::refused(fault),
        }
    }
}
