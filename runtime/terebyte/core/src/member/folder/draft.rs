//! A temporary file that gets its final name only once it is complete.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags};
use rustix::fs::{linkat, openat, renameat, renameat_with, unlinkat};
use rustix::io::Errno;

use super::pass::Failure;
use super::stamp::{Digest, Hashing};

pub const DRAFT_PREFIX: &str = ".terebyte-draft-";

/// Where the system supports it, the file has no name at all, so a kill leaves nothing behind.
pub struct Draft {
    pub file: File,
    pub folder: Arc<File>,
    name: Option<OsString>,
}

impl Draft {
    fn new(folder: Arc<File>) -> io::Result<Self> {
        let mode = Mode::RUSR | Mode::WUSR;
        if let Some(file) = unnamed::create(&folder, mode) {
            return Ok(Self { file, folder, name: None });
        }
        let (name, flags) = (draft_name(), OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL);
        let file = openat(&folder, &name, flags | OFlags::CLOEXEC, mode)?.into();
        Ok(Self::named(file, folder, name))
    }

    /// A new draft with all that `fill` writes.
    pub fn filled(
        folder: Arc<File>,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
    ) -> Result<(Self, Digest), Failure> {
        let draft = Self::new(folder)?;
        let mut sink = Hashing::new(&draft.file);
        let digest = fill(&mut sink).map(|()| sink.digest())?;
        Ok((draft, digest))
    }

    pub fn named(file: File, folder: Arc<File>, name: OsString) -> Self {
        Self { file, folder, name: Some(name) }
    }

    pub fn give_free_name(&mut self, name: &OsStr) -> Result<(), Failure> {
        let attempt = || match &self.name {
            Some(draft) => rename_to_free(&self.folder, draft, name),
            None => self.link(name),
        };
        match attempt() {
            Err(Errno::EXIST) => match unlinkat(&self.folder, name, AtFlags::REMOVEDIR) {
                Ok(()) => Ok(attempt()?),
                Err(Errno::NOTEMPTY) => {
                    Err(Failure::File("a folder here has its name; rename that".to_owned()))
                }
                Err(_) => Err(Failure::Changed),
            },
            named => Ok(named?),
        }
    }

    pub fn give_temporary_name(&mut self) -> io::Result<OsString> {
        let name = self.name.clone().unwrap_or_else(draft_name);
        if self.name.is_none() {
            self.link(&name)?;
        }
        Ok(self.name.insert(name).clone())
    }

    fn link(&self, name: &OsStr) -> Result<(), Errno> {
        let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file));
        linkat(rustix::fs::CWD, own, &self.folder, name, AtFlags::SYMLINK_FOLLOW)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _gone_if_renamed = unlinkat(&self.folder, name, AtFlags::empty());
        }
    }
}

mod unnamed {
    use super::*;

    #[cfg(target_os = "linux")]
    pub fn create(folder: &File, mode: Mode) -> Option<File> {
        use std::path::Path;
        use std::sync::LazyLock;
        static CAN_BE_NAMED: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/fd").exists());
        let flags = OFlags::WRONLY | OFlags::TMPFILE | OFlags::CLOEXEC;
        CAN_BE_NAMED.then(|| openat(folder, ".", flags, mode).ok()).flatten().map(File::from)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn create(_: &File, _: Mode) -> Option<File> {
        None
    }
}

pub fn draft_name() -> OsString {
    format!("{DRAFT_PREFIX}{:016x}", fastrand::u64(..)).into()
}

pub fn rename_to_free(folder: &File, from: &OsStr, to: &OsStr) -> Result<(), Errno> {
    move_to_free((folder, from), (folder, to))
}

/// Like [`rename_to_free`], between two folders.
pub fn move_to_free(
    (old, from): (&File, &OsStr),
    (folder, to): (&File, &OsStr),
) -> Result<(), Errno> {
    match renameat_with(old, from, folder, to, RenameFlags::NOREPLACE) {
        // Some file systems do not support NOREPLACE.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            match rustix::fs::statat(folder, to, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(_) => Err(Errno::EXIST),
                Err(_) => renameat(old, from, folder, to),
            }
        }
        renamed => renamed,
    }
}
