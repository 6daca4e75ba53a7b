//! A file through which the local relay tells clients on the same computer that nothing has
//! changed.
//!
//! The file holds a stamp that starts at random. The relay advances it by one step after each write,
//! before it answers the writer. A client that reads the same stamp as before its last request
//! therefore knows, without another request, that no write has been acknowledged since. If it has
//! written once and reads the next stamp, it knows that its own write was the only one.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use parking_lot::Mutex;

use crate::Folder;

const FILE: &str = "changes";
/// Each step changes every byte, so a read that overlaps a write does not give some other step's
/// stamp. It is odd, so the stamps do not repeat.
const STEP: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

/// A value that changes whenever the relay stores anything or is restarted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ChangeStamp(u128);

pub(crate) struct ChangeFile {
    file: File,
    path: PathBuf,
    stamp: Mutex<ChangeStamp>,
}

impl ChangeStamp {
    /// The stamp after one more write.
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(STEP))
    }
}

impl Folder {
    /// Returns `None` if the relay has been stopped, or could not write its stamp.
    pub fn change_stamp(&self) -> Option<ChangeStamp> {
        let mut stamp = [0; 16];
        File::open(self.path().join(FILE)).ok()?.read_exact_at(&mut stamp, 0).ok()?;
        Some(ChangeStamp(u128::from_ne_bytes(stamp)))
    }
}

impl ChangeFile {
    /// Returns `None` if the file cannot be created. Clients then ask the relay each time.
    pub fn create(folder: &Folder) -> Option<Self> {
        let path = folder.path().join(FILE);
        let _usually_absent = fs::remove_file(&path);
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path).ok()?;
        let changes = Self { file, path, stamp: Mutex::new(ChangeStamp(fastrand::u128(..))) };
        changes.renew();
        Some(changes)
    }

    pub fn renew(&self) {
        let mut stamp = self.stamp.lock();
        *stamp = stamp.next();
        if self.file.write_all_at(&stamp.0.to_ne_bytes(), 0).is_err() {
            self.remove();
        }
    }

    pub fn remove(&self) {
        let _already_gone = fs::remove_file(&self.path);
    }
}
