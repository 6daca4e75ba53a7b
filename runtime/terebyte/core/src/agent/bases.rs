//! The base of each file, which is the text that this agent last saw. A save is merged from its
//! base, so that it loses nobody's change.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use specsmith_mcp::Result;
use terebyte_rooms::{Content, RoomPath};

use super::door::Door;
use super::view::VisibleFile;

pub enum Bases {
    /// For a server. A new process means a new conversation, which has read nothing yet.
    InMemory(HashMap<String, ReadState>),
    /// For commands, which need the disk because each is a process of its own.
    InHome,
}

/// The text that was last read in full, or sent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Base {
    pub text: BaseText,
    /// The pending review that holds this text, if the member has not approved it yet.
    pub review: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum BaseText {
    Stored(Content),
    /// Text that no version holds, because it was merged with others' changes as it was saved.
    Sent(String),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ReadState {
    base: Option<Base>,
    /// The version that is being read page by page, and the sorted ranges of lines that have been
    /// read.
    pages: Option<(Content, Vec<Range<u64>>)>,
}

impl Bases {
    pub fn get(&self, door: &Door, path: &RoomPath) -> Result<Option<Base>> {
        Ok(self.load(door, path)?.base)
    }

    pub fn set(&mut self, door: &Door, path: &RoomPath, base: Base) -> Result<()> {
        self.store(door, path, ReadState { base: Some(base), pages: None })
    }

    /// Removes a file's base, and returns it.
    pub fn take(&mut self, door: &Door, path: &RoomPath) -> Result<Option<Base>> {
        let base = self.get(door, path)?;
        if base.is_some() {
            self.store(door, path, ReadState::default())?;
        }
        Ok(base)
    }

    /// Moves a file's base to the file's new path.
    pub fn follow_move(&mut self, door: &Door, from: &RoomPath, to: &RoomPath) -> Result<()> {
        match self.take(door, from)? {
            Some(base) => self.set(door, to, base),
            None => self.take(door, to).map(drop),
        }
    }

    /// Records that `lines` of a file were read. Once every line has been read, that version
    /// becomes the base.
    pub fn record_read(
        &mut self,
        door: &Door,
        file: &VisibleFile,
        lines: Range<u64>,
        total: u64,
    ) -> Result<()> {
        let mut known = self.load(door, &file.path)?;
        let earlier = known.pages.take().filter(|(content, _)| *content == file.content);
        let mut seen = earlier.map(|(_, seen)| seen).unwrap_or_default();
        seen.push(lines);
        seen.sort_by_key(|lines| lines.start);
        seen.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
        if seen[0] == (0..total) {
            let text = BaseText::Stored(file.content.clone());
            known.base = Some(Base { text, review: file.review });
        } else {
            known.pages = Some((file.content.clone(), seen));
        }
        self.store(door, &file.path, known)
    }

    fn load(&self, door: &Door, path: &RoomPath) -> Result<ReadState> {
        let name = name(door, path);
        let known = match self {
            Self::InMemory(all) => all.get(&name).cloned(),
            Self::InHome => door.recall(&name)?,
        };
        Ok(known.unwrap_or_default())
    }

    fn store(&mut self, door: &Door, path: &RoomPath, known: ReadState) -> Result<()> {
        match self {
            Self::InMemory(all) => drop(all.insert(name(door, path), known)),
            Self::InHome => door.remember(&name(door, path), &known)?,
        }
        Ok(())
    }
}

fn name(door: &Door, path: &RoomPath) -> String {
    format!("base/{}/{}", door.stored.access.room, path.key())
}
