//! Finds work that would be lost if a checkout were deleted.

use std::path::{Path, PathBuf};

use crate::command::{Git, MAX_PATHS_IN_COMMAND};
use crate::error::listed;
use crate::index::{submodules, tracked};
use crate::status::status;
use crate::{Checkout, Result, is_repository, layout};

/// Entries in the git folder that mark an unfinished rebase or merge, which may have stashed
/// changes.
const UNFINISHED: [&str; 3] = ["rebase-merge", "rebase-apply", "MERGE_HEAD"];

/// Work that no branch holds.
pub struct Unsaved {
    /// Describes the work, as the end of a sentence that begins "It has".
    pub what: String,
    /// How to keep it, as a sentence without its full stop.
    pub remedy: &'static str,
}

impl Unsaved {
    /// Finds the first unsaved work in a checkout of `repository`. This runs the user's filters.
    pub fn of(repository: &Path, checkout: &Checkout) -> Result<Option<Self>> {
        let work = if checkout.path.exists() { work_in(&checkout.path)? } else { None };
        if let (None, None, Some(commit)) = (&work, &checkout.branch, &checkout.head) {
            let holders = ["for-each-ref", "--count=1", "--contains", commit];
            if Git::read_only(repository).run(&holders)?.is_empty() {
                return found("commits on no branch", "Keep them with git switch -c NAME");
            }
        }
        Ok(work)
    }
}

fn found(what: impl Into<String>, remedy: &'static str) -> Result<Option<Unsaved>> {
    Ok(Some(Unsaved { what: what.into(), remedy }))
}

fn work_in(folder: &Path) -> Result<Option<Unsaved>> {
    let changes = status(Git::mutating(folder), &["--ignore-submodules=none"])?;
    if !changes.is_empty() {
        let files = listed(changes.iter().map(|change| &change.path));
        return found(format!("uncommitted changes ({files})"), "Commit or stash them");
    }
    if let files @ [_, ..] = &hidden_changes(folder)?[..] {
        let what =
            format!("changes that skip-worktree or assume-unchanged hides ({})", listed(files));
        return found(what, "Copy and restore them");
    }
    if let folders @ [_, ..] = &filled_submodule_folders(folder)?[..] {
        let what = format!(
            "files in the folder of a submodule that is not checked out ({})",
            listed(folders)
        );
        return found(what, "Move them");
    }
    let holds = |name: &str| layout::git_dir(folder).is_some_and(|data| data.join(name).exists());
    if UNFINISHED.into_iter().any(holds) {
        return found("the changes of an unfinished rebase or merge", "Finish or abort that");
    }
    if holds("modules") || !submodules(folder)?.is_empty() {
        return found(
            "submodules, whose own commits would go with it",
            "Leave it while any is not pushed",
        );
    }
    Ok(None)
}

/// The non-empty folders of submodules that are not checked out. Git never looks inside them, and
/// would delete their contents.
fn filled_submodule_folders(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_filled = |path: &Path| {
        !is_repository(path) && path.read_dir().is_ok_and(|mut in_it| in_it.next().is_some())
    };
    let filled = tracked(folder, |file| file.is_submodule && is_filled(&folder.join(&file.path)))?;
    Ok(filled.into_iter().map(|file| file.path).collect())
}

/// The edited files that git was told not to look at. Its own check would let them be deleted.
fn hidden_changes(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_file = |path: &Path| folder.join(path).symlink_metadata().is_ok_and(|it| it.is_file());
    let hidden = tracked(folder, |file| file.is_hidden && is_file(&file.path))?;
    let mut changed = Vec::new();
    for files in hidden.chunks(MAX_PATHS_IN_COMMAND) {
        let mut arguments = vec![Path::new("hash-object"), Path::new("--")];
        arguments.extend(files.iter().map(|file| &*file.path));
        let objects = Git::mutating(folder).run(&arguments)?;
        for (file, object) in files.iter().zip(String::from_utf8_lossy(&objects).lines()) {
            changed.extend((file.object != object).then(|| file.path.clone()));
        }
    }
    Ok(changed)
}
