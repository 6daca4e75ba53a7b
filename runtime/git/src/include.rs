//! Gives a new worktree the ignored files that `.worktreeinclude` names, such as `.env`.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use crate::command::Git;
use crate::error::listed;
use crate::{Error, Result};

const LIST: &str = ".worktreeinclude";

/// Copies what it can from one checkout to another, and then fails if it had to leave any out.
pub fn copy_included(from: &Path, to: &Path) -> Result<()> {
    if !from.join(LIST).is_file() {
        return Ok(());
    }
    let untracked = |options: &[&str]| {
        let list = [&["ls-files", "--others", "-z"], options].concat();
        Git::read_only(from).records(&list, |path| Some(PathBuf::from(OsStr::from_bytes(path))))
    };
    let not_ignored: HashSet<_> = untracked(&["--exclude-standard"])?.into_iter().collect();
    let mut left_out = Vec::new();
    for path in untracked(&["--ignored", "--exclude-from", LIST])? {
        if !not_ignored.contains(&path)
            && let Err(error) = copy(from, to, &path)
        {
            left_out.push(format!("{} ({error})", path.display()));
        }
    }
    if left_out.is_empty() {
        return Ok(());
    }
    Err(Error::Failed(format!(
        "Some files that {LIST} names were not copied: {}. Copy them yourself if they are needed.",
        listed(left_out)
    )))
}

fn copy(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let (source, target) = (from.join(path), to.join(path));
    if target.symlink_metadata().is_ok() {
        return Ok(());
    }
    let folder = target.parent().unwrap_or(to);
    if folder.ancestors().take_while(|folder| *folder != to).any(Path::is_symlink) {
        return Err(io::Error::other("this branch has a link where its folder would be"));
    }
    let real = source.canonicalize()?;
    if !real.starts_with(from) {
        return Err(io::Error::other("it links outside the checkout"));
    }
    fs::create_dir_all(folder)?;
    match fs::read_link(&source) {
        Ok(link) if stays_inside(path, &link) => symlink(link, target),
        _ if real.is_file() => fs::copy(real, target).map(drop),
        _ => Err(io::Error::other("it is not a file")),
    }
}

/// Whether a link at `path` has the same meaning in any checkout.
fn stays_inside(path: &Path, link: &Path) -> bool {
    let steps_up = link.components().filter(|part| *part == Component::ParentDir).count();
    link.is_relative() && steps_up < path.components().count()
}
