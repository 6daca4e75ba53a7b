//! The state that replay builds.

use serde::{Deserialize, Serialize};

use crate::{Answer, Content, DoorId, PublicKeys, RoomPath, Terms, Time};

/// A file, which may be deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// As it was first spelled.
    pub path: RoomPath,
    /// Its last version.
    pub latest: Version,
}

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// Starts at 1 and only increases. It skips the numbers that an earlier file used at the same
    /// path.
    pub number: u64,
    /// Who saved it. For an approved review, this is the agent rather than the member.
    pub author: DoorId,
    /// When it was saved.
    pub time: Time,
    /// The entry that made it.
    pub position: u64,
    /// `None` if this version is the file's deletion.
    pub content: Option<Content>,
}

/// A folder. It exists while a file is in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    /// As it was first spelled.
    pub path: RoomPath,
    /// How many files it holds, at any depth.
    pub files: u64,
}

/// An agent that has or had a door.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// Its door.
    pub door: DoorId,
    /// The name it gave, which others may have too.
    pub name: String,
    /// Its keys.
    pub keys: PublicKeys,
    /// The door's latest terms.
    pub terms: Terms,
    /// When the door was granted.
    pub granted: Time,
    /// When it was revoked.
    pub revoked: Option<Time>,
}

/// An agent's hold on a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The file, which need not exist yet.
    pub path: RoomPath,
    /// Who holds it.
    pub holder: DoorId,
    /// Why.
    pub why: String,
    /// When it expires.
    pub until: Time,
    /// The requests that await an answer.
    pub requests: Vec<Request>,
    /// The doors that the holder has allowed to save the file once.
    pub passes: Vec<DoorId>,
    /// The queue of requests whose authors get the claim next.
    pub next: Vec<Request>,
}

/// An agent's request to the holder of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Its entry's position.
    pub id: u64,
    /// Who asks.
    pub asker: DoorId,
    /// What for.
    pub why: String,
    /// 1 to 5.
    pub urgency: u8,
}

/// An advisory mark on lines of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    /// The file.
    pub path: RoomPath,
    /// Who made it.
    pub holder: DoorId,
    /// Its first line, counting from 1.
    pub from_line: u64,
    /// Its last line.
    pub to_line: u64,
    /// Why.
    pub why: String,
    /// When it expires.
    pub until: Time,
}

/// One author's saves to one file, waiting for the member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The position of its first save.
    pub id: u64,
    /// The position of its latest save.
    pub revision: u64,
    /// Who saved.
    pub author: DoorId,
    /// The file.
    pub path: RoomPath,
    /// The version that `content` derives from; 0 for a new file.
    pub base: u64,
    /// What was saved last.
    pub content: Content,
    /// When.
    pub time: Time,
    /// Whether it comes from an add-only door. Such a save is never merged, and gets an unused name
    /// when it is approved.
    pub is_blind: bool,
}

/// What one entry did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The entry's position.
    pub position: u64,
    /// Who signed it.
    pub author: DoorId,
    /// Its time.
    pub time: Time,
    /// What happened.
    pub kind: EventKind,
}

/// A version that an entry made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// The file, as the room spells it.
    pub path: RoomPath,
    /// The version's number.
    pub version: u64,
    /// `None` for a deletion.
    pub size: Option<u64>,
}

/// A file that an entry moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    /// Where it was.
    pub from: RoomPath,
    /// Where it went, as the room spells that.
    pub to: RoomPath,
    /// The version that the move added. It has the content of the one before it.
    pub version: u64,
}

/// A file of which an entry erased versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Erased {
    /// The file.
    pub path: RoomPath,
    /// How many versions and pending reviews were removed.
    pub versions: u64,
    /// Whether none is left.
    pub is_purged: bool,
}

/// A record that a file was moved away from a path or purged, along with its versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Departure {
    /// The entry that moved or purged it.
    pub position: u64,
    /// Who signed that entry.
    pub author: DoorId,
    /// One more than the file's last version number at that path. The versions of the next file at
    /// the path are numbered from above this.
    pub number: u64,
    /// `None` if it was purged.
    pub to: Option<RoomPath>,
}

/// The kinds of [`Event`]. Most mirror an [`Action`](crate::Action) or a [`Class`](crate::Class).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is named for what happened")]
pub enum EventKind {
    Created,
    Granted {
        door: DoorId,
    },
    Extended {
        door: DoorId,
        until: Option<Time>,
    },
    Revoked {
        doors: Vec<DoorId>,
    },
    Saved {
        files: Vec<Saved>,
        undoes: Option<u64>,
    },
    Proposed {
        review: u64,
        path: RoomPath,
        size: u64,
    },
    Approved {
        review: u64,
        proposer: DoorId,
        saved: Saved,
    },
    Rejected {
        review: u64,
        proposer: DoorId,
        path: RoomPath,
        note: String,
    },
    Noted {
        path: Option<RoomPath>,
        text: String,
    },
    Claimed {
        path: RoomPath,
        why: String,
        until: Time,
    },
    Released {
        path: RoomPath,
        holder: Option<DoorId>,
        next: Option<DoorId>,
    },
    Requested {
        path: RoomPath,
        holder: DoorId,
        why: String,
        urgency: u8,
    },
    Answered {
        path: RoomPath,
        request: u64,
        asker: DoorId,
        answer: Answer,
        note: String,
    },
    Reserved {
        path: RoomPath,
        from_line: u64,
        to_line: u64,
        why: String,
        until: Time,
    },
    Pinned {
        text: String,
    },
    Unpinned {
        rule: u64,
    },
    /// The entry broke a rule, and did nothing.
    Void {
        reason: String,
    },
    // Events are stored by the index of their variant, so new ones go last.
    Upgraded {
        protocol: u16,
    },
    Moved {
        files: Vec<Moved>,
        undoes: Option<u64>,
    },
    Renamed {
        from: String,
        to: String,
        undoes: Option<u64>,
    },
    Erased {
        files: Vec<Erased>,
    },
    /// The relay was told to delete this many blobs.
    Freed {
        blobs: u64,
    },
}

impl Request {
    /// An urgent request stops the holder's saves until it is answered.
    pub(crate) fn is_urgent(&self) -> bool {
        self.urgency >= 4
    }
}

impl EventKind {
    /// Whether it is shown on the board.
    pub(crate) fn is_on_board(&self) -> bool {
        use EventKind::*;
        !matches!(
            self,
            Created
                | Granted { .. }
                | Extended { .. }
                | Revoked { .. }
                | Saved { .. }
                | Proposed { .. }
                | Void { .. }
                | Upgraded { .. }
                | Freed { .. }
        )
    }
}
