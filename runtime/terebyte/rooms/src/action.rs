//! The actions that an entry's encrypted body can hold.

use serde::{Deserialize, Serialize};

use crate::{BlobId, Content, RoomPath};

/// The most characters in a note, a reason or a pinned rule.
pub const MAX_TEXT_LENGTH: usize = 4000;
/// The most characters in the name of a room or an agent.
pub const MAX_NAME_LENGTH: usize = 64;
/// The most files in one move, one erasure or one of the member's saves. An agent's save has one.
pub const MAX_FILES_IN_SAVE: usize = 1000;

/// Something that the member or an agent does in a room. The id of a request, a review or a rule is
/// the position of the entry that made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Action {
    /// The name of the room or the door that this entry makes.
    Name(String),
    /// Saves new versions of all the files, or of none. `undoes` is the position of the entry that
    /// the member is reversing.
    Save { files: Vec<Save>, undoes: Option<u64> },
    /// A note on the board.
    Note { path: Option<RoomPath>, text: String },
    /// Claims a file, or renews the claim.
    Claim { path: RoomPath, why: String },
    /// Ends the author's claim and reservations on a file; from the member, everyone's.
    Release { path: RoomPath },
    /// Asks the agent that has claimed a file for a turn. `urgency` is 1 to 5.
    Request { path: RoomPath, why: String, urgency: u8 },
    /// The holder's answer to a request.
    Answer { request: u64, answer: Answer, note: String },
    /// An advisory mark on lines.
    Reserve { path: RoomPath, from_line: u64, to_line: u64, why: String },
    /// The member pins a rule to the board.
    Pin { text: String },
    /// The member removes a pinned rule.
    Unpin { rule: u64 },
    /// The member accepts a review as it was at `revision`: `content` follows version `base`.
    Approve { review: u64, revision: u64, base: u64, content: Content },
    /// The member rejects a review, which returns it to its author.
    Reject { review: u64, revision: u64, note: String },
    /// Gives files new paths, all or none. `undoes` is the entry that the member is reversing.
    Move { files: Vec<Move>, undoes: Option<u64> },
    /// The member gives the room a new name.
    Rename { name: String, undoes: Option<u64> },
    /// The member removes versions for good.
    Erase { files: Vec<Erasure> },
}

/// One file's change of path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// The file.
    pub from: RoomPath,
    /// A path at which there is nothing, not even a deleted file.
    pub to: RoomPath,
}

/// The versions of one file to erase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Erasure {
    /// The file, which may be deleted.
    pub path: RoomPath,
    /// The first version to keep. `None` purges the file, along with its pending reviews.
    pub keep_from: Option<u64>,
}

/// One file's new version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Save {
    /// The file.
    pub path: RoomPath,
    /// The file's latest version, or 0 if it does not exist. If the save needs review, this is the
    /// version that the author started from, which may be older.
    pub base: u64,
    /// `None` deletes the file but keeps its history. Only the member may do that.
    pub content: Option<Content>,
}

/// How a holder answers a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// The agent that asked may save the file once.
    Through,
    /// The agent that asked gets the claim next.
    After,
    /// The holder will make the requested change itself.
    Include,
}

impl Action {
    /// The first version of the protocol that has this action. In an older room it is void.
    pub fn protocol(&self) -> u16 {
        match self {
            Self::Move { .. } | Self::Rename { .. } | Self::Erase { .. } => 2,
            _ if self.contents().any(|content| content.chunked_in().is_some()) => 2,
            _ => 1,
        }
    }

    /// The blobs that its entry's header must name, so that the relay keeps them.
    pub(crate) fn blobs(&self) -> Vec<BlobId> {
        self.contents().flat_map(|content| &content.parts).copied().collect()
    }

    pub(crate) fn contents(&self) -> impl Iterator<Item = &Content> {
        let (saved, approved) = match self {
            Self::Save { files, .. } => (&files[..], None),
            Self::Approve { content, .. } => (&[][..], Some(content)),
            _ => (&[][..], None),
        };
        saved.iter().flat_map(|file| &file.content).chain(approved)
    }
}
