//! The files that git tracks, and the submodules among them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::command::Git;
use crate::{Result, is_repository};

/// An entry of git's index.
pub struct Tracked {
    /// Git was told not to look at it, by skip-worktree or assume-unchanged.
    pub is_hidden: bool,
    pub is_submodule: bool,
    pub object: String,
    pub path: PathBuf,
}

pub fn tracked(folder: &Path, is_wanted: impl Fn(&Tracked) -> bool) -> Result<Vec<Tracked>> {
    Git::read_only(folder).records(&["ls-files", "-v", "--stage", "--sparse", "-z"], |record| {
        let (fields, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
        let mut fields = str::from_utf8(fields).ok()?.split(' ');
        let file = Tracked {
            is_hidden: matches!(fields.next()?, "S" | "s" | "h"),
            is_submodule: fields.next()? == "160000",
            object: fields.next()?.to_owned(),
            path: OsStr::from_bytes(&path[1..]).into(),
        };
        is_wanted(&file).then_some(file)
    })
}

/// The paths of the submodules that are checked out. Any behind a symlink is skipped, because the
/// link could form a cycle.
pub fn submodules(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = folder.canonicalize()?;
    let is_there =
        |path: PathBuf| is_repository(&path) && path.canonicalize().is_ok_and(|real| real == path);
    let found = tracked(&folder, |file| file.is_submodule && is_there(folder.join(&file.path)))?;
    Ok(found.into_iter().map(|file| file.path).collect())
}
