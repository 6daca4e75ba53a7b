//! A repository's checkouts, as git lists them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::command::Git;

/// The main checkout or a linked worktree.
#[derive(Clone, Debug, Default)]
pub struct Checkout {
    pub path: PathBuf,
    pub branch: Option<String>,
    /// Its commit, unless its branch has none yet.
    pub head: Option<String>,
    pub is_main: bool,
    /// A repository with no files of its own, which git lists before its worktrees.
    pub is_bare: bool,
    pub is_locked: bool,
}

/// Every checkout of the repository that has one at `folder`, the main one first.
pub fn checkouts(folder: &Path) -> Result<Vec<Checkout>> {
    let listing = Git::read_only(folder).run(&["worktree", "list", "--porcelain", "-z"])?;
    let mut found: Vec<Checkout> = Vec::new();
    for field in listing.split(|byte| *byte == 0) {
        let text = String::from_utf8_lossy(field);
        if let Some(path) = field.strip_prefix(b"worktree ") {
            let (path, is_main) = (OsStr::from_bytes(path).into(), found.is_empty());
            found.push(Checkout { path, is_main, ..Checkout::default() });
        } else if let Some(last) = found.last_mut() {
            match text.split_once(' ').unwrap_or((&text, "")) {
                ("HEAD", commit) if commit.contains(|digit| digit != '0') => {
                    last.head = Some(commit.to_owned())
                }
                ("branch", name) => {
                    last.branch = name.strip_prefix("refs/heads/").map(str::to_owned)
                }
                ("bare", _) => last.is_bare = true,
                ("locked", _) => last.is_locked = true,
                _ => {}
            }
        }
    }
    // For a submodule, git names the folder of its data in place of its checkout.
    if found.iter().all(|one| one.path != folder)
        && let Some(main) = found.first_mut()
    {
        main.path = folder.to_owned();
    }
    Ok(found)
}
