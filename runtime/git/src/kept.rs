//! Moves a worktree's ignored files to safety. Git would delete them with the worktree.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::listed;
use crate::{Error, Result, status};

/// Files that were moved from a worktree to a folder, at the same paths.
pub struct Kept {
    worktree: PathBuf,
    folder: PathBuf,
    paths: Vec<PathBuf>,
}

impl Kept {
    /// Moves the worktree's ignored files to `folder`, which is created only if there are any. On
    /// failure, the files are moved back.
    pub(crate) fn ignored_files(worktree: &Path, folder: &Path) -> Result<Self> {
        let mut kept = Self { worktree: worktree.into(), folder: folder.into(), paths: Vec::new() };
        if !worktree.exists() {
            return Ok(kept);
        }
        // If git cannot tell which files are ignored, all of them are kept.
        for path in status::ignored(worktree).or_else(|_| contents(worktree))? {
            if let Err(error) = relocate(worktree, folder, &path) {
                return Err(kept.put_back(Error::Failed(format!(
                    "{} was kept, because its ignored {} could not be moved to {}: {error}. Move \
                     or delete that yourself, and try again.",
                    worktree.display(),
                    path.display(),
                    folder.display()
                ))));
            }
            kept.paths.push(path);
        }
        Ok(kept)
    }

    /// A list of the moved files and folders for a message, or `None` if there were none.
    pub fn names(&self) -> Option<String> {
        (!self.paths.is_empty()).then(|| listed(&self.paths))
    }

    /// Moves the files back to the worktree after `error`. If any cannot be moved back, the
    /// returned error says where they are.
    pub(crate) fn put_back(mut self, error: Error) -> Error {
        self.paths.retain(|path| relocate(&self.folder, &self.worktree, path).is_err());
        self.mentioned_in(error)
    }

    pub(crate) fn mentioned_in(&self, error: Error) -> Error {
        let Some(names) = self.names() else { return error };
        Error::Failed(format!(
            "{error} Its ignored files ({names}) are in {}.",
            self.folder.display()
        ))
    }
}

fn contents(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(PathBuf::from(entry?.file_name())));
    names.filter(|name| !name.as_ref().is_ok_and(|name| name == Path::new(".git"))).collect()
}

/// Moves `path` from under one folder to under another. It replaces nothing.
fn relocate(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    // Git ends a folder's path with a slash.
    let path = path.components().as_path();
    let (source, target) = (from.join(path), to.join(path));
    if target.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    DirBuilder::new().recursive(true).mode(0o700).create(target.parent().unwrap_or(to))?;
    match fs::rename(&source, &target) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            // mv copies links, modes and times, and deletes only what it has copied.
            let moved =
                Command::new("mv").args([&source, &target]).stdin(Stdio::null()).output()?;
            let stderr = String::from_utf8_lossy(&moved.stderr);
            let stderr = stderr.lines().next().unwrap_or("mv failed");
            if moved.status.success() { Ok(()) } else { Err(io::Error::other(stderr)) }
        }
        renamed => renamed,
    }
}
