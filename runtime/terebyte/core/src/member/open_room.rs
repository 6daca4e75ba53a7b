//! One of the member's rooms, ready to read and change.

use std::io::{Read, Write};
use std::sync::Arc;

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Action, Content, Draft, Event, Hash, Room, RoomPath, Save};

use super::api::ErrorCode;
use super::session::Session;
use crate::{Replica, now};

pub struct OpenRoom {
    pub replica: Replica,
    pub session: Arc<Session>,
}

impl OpenRoom {
    /// Syncs with the relay, and rotates the room's key if a door has expired.
    pub fn refresh(&self) -> Result<()> {
        self.replica.sync().map_err(|error| self.explain(error))?;
        if self.read(|room| Ok(room.ledger().needs_rotation(now())))? {
            self.submit(|_| Ok(Draft::Revoke { doors: Vec::new() }))?;
        }
        Ok(())
    }

    /// Whether [`refresh`](Self::refresh) would do nothing, given the head that the relay reports.
    pub fn is_fresh_at(&self, head: Hash) -> bool {
        let is_key_good = |room: &Room| Ok(!room.ledger().needs_rotation(now()));
        self.replica.is_at(head) && self.read(is_key_good).unwrap_or(false)
    }

    /// Turns a failure to sync into a message. If the relay has lost history, this first revokes
    /// the doors that the loss has reopened.
    pub fn explain(&self, error: crate::Error) -> Error {
        if error.is_unreachable() {
            return ErrorCode::RelayUnreachable.error(error.to_string());
        }
        if matches!(error, crate::Error::Destroyed) {
            return ErrorCode::RoomNotFound.error("This room has been destroyed.");
        }
        if !error.is_lost_history() {
            return error.into();
        }
        let mut message = format!("{error} `terebyte member salvage` makes such a copy.");
        if let Err(why) = self.replica.close_reopened_doors() {
            message += &format!(" A door that you revoked may be open there. {why}");
        }
        ErrorCode::HistoryLost.error(message)
    }

    pub fn read<T>(&self, look: impl FnOnce(&Room) -> Result<T>) -> Result<T> {
        self.replica.read(look)
    }

    /// `build` is called again whenever another writer gets there first.
    pub fn submit(&self, build: impl FnMut(&Room) -> Result<Draft>) -> Result<Event> {
        let event = self.replica.submit(build)?.event;
        event.ok_or_else(|| Error::new("The change was made, but this computer has no record."))
    }

    /// Saves files, and returns the change's number.
    pub fn save(
        &self,
        mut build: impl FnMut(&Room) -> Result<Vec<Save>>,
        undoes: Option<u64>,
    ) -> Result<u64> {
        Ok(self
            .submit(|room| Ok(Draft::Act(Action::Save { files: build(room)?, undoes })))?
            .position)
    }

    /// Uploads the next version of `path`, reusing the latest version's parts where it can.
    pub fn upload(&self, path: &RoomPath, source: impl Read) -> Result<Content> {
        let latest = self.read(|room| Ok(room.file(path)?.and_then(|file| file.latest.content)))?;
        Ok(self.replica.upload_over(latest.as_ref(), source)?)
    }

    pub fn download(&self, content: &Content, destination: impl Write) -> Result<()> {
        Ok(self.replica.download(content, destination)?)
    }
}
