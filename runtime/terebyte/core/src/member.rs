//! The member's side: keys, rooms, files, doors and reviews.
//!
//! [`Member`] answers the tools of `terebyte-member.yaml`, and has a method for each command that
//! streams or takes a secret. One value may serve many callers for as long as a process lives.

mod activity;
mod archive;
mod backup;
mod batches;
mod changes;
mod comparing;
mod doors;
mod erasing;
mod export;
mod files;
mod folder;
mod handlers;
mod import;
mod keys;
mod listing;
mod moving;
mod names;
mod open_room;
mod paging;
mod passphrase;
mod posts;
mod progress;
mod rooms;
mod salvage;
mod search;
mod session;
mod syncing;
mod transfers;
mod upload;
mod watch;
mod when;
mod zipping;

use std::sync::Arc;

pub use self::backup::Backup;
pub use self::export::{Download, Wanted};
pub use self::folder::{EMPTIED, FolderWatcher, Report, SyncEvent};
pub use self::import::LocalFiles;
pub use self::keys::Status;
pub use self::passphrase::MIN_PASSPHRASE_LENGTH;
pub use self::progress::Progress;

use parking_lot::Mutex;

use self::session::Session;
pub use self::syncing::SyncedFolder;
pub use self::upload::{Picked, Upload};
pub use self::watch::{RoomStatus, Watch};
pub use self::zipping::ZipDownload;
use crate::Settings;

pub mod api {
    specsmith_mcp::include_spec!("terebyte-member");
}

/// The member's client. Clones share the keys once they have been unlocked.
#[derive(Clone)]
pub struct Member {
    settings: Settings,
    session: Arc<Mutex<Option<Arc<Session>>>>,
}

impl Member {
    /// Touches neither the disk nor the network.
    pub fn new(settings: Settings) -> Self {
        Self { settings, session: Arc::default() }
    }

    /// Makes a room, as the tool `create` does.
    pub fn create_room(&self, name: &str) -> specsmith_mcp::Result<api::Room> {
        Ok(rooms::create(self, name)?.room)
    }

    /// The same member, with `url` as the relay for recovery and new rooms.
    pub fn on_relay(&self, url: String) -> Self {
        // The token is for the relay that it was given with, and no other.
        let settings =
            Settings { relay: Some(vec![url]), relay_token: None, ..self.settings.clone() };
        Self { settings, session: self.session.clone() }
    }
}
