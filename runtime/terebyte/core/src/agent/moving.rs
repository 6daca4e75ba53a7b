//! `files_move`, and what moves and erasures mean for a save.

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Action, Content, EventKind, Move, Page, RoomPath};

use super::api;
use super::copying::is_disguised;
use super::saving::RECENT_VERSIONS;
use super::session::ToolCall;
use super::view::{View, VisibleFile};
use crate::moves;
use crate::reading::{Kind, MAX_TEXT_BYTES};

impl ToolCall<'_> {
    pub fn move_path(&mut self, input: api::FilesMoveInput) -> Result<String> {
        let from = RoomPath::parse(&input.from)?;
        let event = self.door.submit(|view| {
            let files = moves::plan(view.room, &from, &input.to)?;
            match moves::batches(&files).len() {
                0 if self.terms.review && view.file(&from)?.is_some() => Err(Error::new(format!(
                    "Nothing was moved: “{from}” is still waiting for the member's review."
                ))),
                0 => Err(view.not_found_error(&from)?),
                1 => {
                    files.iter().try_for_each(|file| self.check_not_disguised(view, file))?;
                    Ok((Action::Move { files, undoes: None }, None))
                }
                _ => Err(Error::new(format!(
                    "Nothing was moved: “{from}” holds {} files, and one move takes at most 1,000. \
                     Move the folders inside it one by one, or ask the member.",
                    files.len()
                ))),
            }
        })?;
        let Some(EventKind::Moved { files, .. }) = event.map(|event| event.kind) else {
            return Err(Error::new(
                "The room did not take the move. files_list shows what stands.",
            ));
        };
        for file in &files {
            // The move has succeeded, so this is not an error. Without a base, the next save asks
            // the agent to read the file first.
            if let Err(error) = self.bases.follow_move(self.door, &file.from, &file.to) {
                tracing::warn!("Cannot keep the base of a moved file: {error}");
            }
        }
        Ok(format!("Moved {}. Its history is kept; the member can undo.", moves::describe(&files)))
    }

    /// Refuses to give a text the name of a document or a picture, as `files_write` does.
    fn check_not_disguised(&self, view: &View, Move { from, to }: &Move) -> Result<()> {
        let Some(kind) =
            Kind::by_name(to.name()).filter(|kind| Kind::by_name(from.name()) != Some(*kind))
        else {
            return Ok(());
        };
        let content = view.existing(from)?.content;
        if content.size <= MAX_TEXT_BYTES && is_disguised(to, &self.door.download(&content)?) {
            return Err(Error::new(format!(
                "Nothing was moved: “{to}” is the name of {}, but “{from}” is plain text. A new \
                 name does not convert it.",
                kind.noun()
            )));
        }
        Ok(())
    }

    /// Returns false if `base` has been erased, or may belong to another file that once had this
    /// path.
    pub fn is_usable_base(&self, view: &View, file: &VisibleFile, base: &Content) -> Result<bool> {
        if *base == file.content {
            return Ok(true);
        }
        let recent = view.room.versions(&file.path, Page::backwards(0, RECENT_VERSIONS))?;
        Ok(recent.iter().any(|version| version.content.as_ref() == Some(base))
            || view.room.last_departure(&file.path)?.is_none() && self.door.download(base).is_ok())
    }

    /// Refuses to create a file at a path where this agent read a file that has since been moved or
    /// purged. Doing so would split a moved file in two, or bring back what the member purged. A
    /// second attempt is allowed.
    pub fn check_not_departed(&mut self, path: &RoomPath) -> Result<()> {
        match self.departure(path)? {
            Some(whereabouts) if self.bases.take(self.door, path)?.is_some() => {
                Err(moved_or_purged_error(&whereabouts))
            }
            _ => Ok(()),
        }
    }

    /// A sentence that says where the file at `path` went, if it was moved or purged and no other
    /// file is there now.
    pub fn departure(&self, path: &RoomPath) -> Result<Option<String>> {
        self.door.view(|view| {
            let has_left = view.room.last_departure(path)?.is_some()
                && view.file(path)?.is_none()
                && view.room.file_or_hidden(path)?.is_none();
            if has_left { moves::whereabouts(view.room, path) } else { Ok(None) }
        })
    }
}

pub fn moved_or_purged_error(whereabouts: &str) -> Error {
    Error::new(format!(
        "Not saved: {whereabouts} That was after you read it. If you mean to make a new file there, save \
         again."
    ))
}
