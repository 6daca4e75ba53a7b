//! A file through which the local relay tells clients on the same computer that nothing has
//! changed.
//!
//! The relay puts new random bytes in the file after each write, before it answers the writer. So a
//! client that reads the same bytes as before its last request knows, without another request, that
//! no write has been acknowledged since.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use crate::Folder;

const FILE: &str = "changes";

/// A value that changes whenever the relay stores anything or is restarted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ChangeStamp([u8; 16]);

pub(crate) struct ChangeFile {
    file: File,
    path: PathBuf,
}

impl Folder {
    /// Returns `None` if the relay has been stopped, or could not write its stamp.
    pub fn change_stamp(&self) -> Option<ChangeStamp> {
        let mut stamp = [0; 16];
        File::open(self.path().join(FILE)).ok()?.read_exact_at(&mut stamp, 0).ok()?;
        Some(ChangeStamp(stamp))
    }
}

impl ChangeFile {
    /// Returns `None` if the file cannot be created. Clients then ask the relay each time.
    pub fn create(folder: &Folder) -> Option<Self> {
        let path = folder.path().join(FILE);
        let _usually_absent = fs::remove_file(&path);
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path).ok()?;
        let changes = Self { file, path };
        changes.renew();
        Some(changes)
    }

    pub fn renew(&self) {
        if self.file.write_all_at(&fastrand::u128(..).to_ne_bytes(), 0).is_err() {
            self.remove();
        }
    }

    pub fn remove(&self) {
        let _already_gone = fs::remove_file(&self.path);
    }
}
