//! Makes and removes linked worktrees.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::command::{Git, RETRY_ADVICE};
use crate::{Base, Checkout, Error, Kept, Result, branch, checkouts, include, layout};

/// What [`add`] found or made.
pub enum Added {
    /// The worktree was created. If a post-checkout hook failed or a file could not be copied, the
    /// worktree is kept and `problem` holds the error.
    Made { checkout: Checkout, problem: Option<Error> },
    /// The branch was already checked out here, and nothing was made.
    Held(Checkout),
}

/// Checks `branch` out in a new folder, which `choose_folder` picks given the checkouts that exist.
///
/// It takes the branch if that exists, tracks it if a remote has it, and otherwise starts it from
/// `base` or `HEAD`. If the checkout fails, a branch that was made for it is deleted. The worktree
/// gets the ignored files that `.worktreeinclude` names.
pub fn add(
    repository: &Path,
    branch: &str,
    base: Option<&str>,
    choose_folder: impl FnOnce(&[Checkout]) -> PathBuf,
) -> Result<Added> {
    branch::check_name(repository, branch)?;
    let mut existing = checkouts(repository)?;
    let is_holder = |one: &Checkout| one.branch.as_deref() == Some(branch);
    if let Some(holder) = existing.iter().find(|one| is_holder(one) && one.path.exists()) {
        return Ok(Added::Held(holder.clone()));
    }
    let start = branch::start(repository, branch, base)?;
    existing.retain(|one| !(is_holder(one) && forget(repository, one)));
    let path = choose_folder(&existing);

    let mut arguments = ["worktree", "add", "--quiet"].map(OsStr::new).to_vec();
    if existing.iter().any(is_holder) {
        arguments.push("--force".as_ref());
    }
    if start.is_some() {
        arguments.extend(["-b", branch].map(OsStr::new));
    }
    arguments.extend([path.as_os_str(), start.as_deref().unwrap_or(branch).as_ref()]);
    let added = Git::mutating(repository).run(&arguments);
    let made = checkouts(repository)?.into_iter().find(|one| is_holder(one) && one.path.exists());
    match (made, added) {
        (Some(checkout), added) => {
            let recorded =
                if start.is_some() { Base::record(repository, branch, base) } else { Ok(()) };
            let copied = include::copy_included(repository, &checkout.path);
            Ok(Added::Made { checkout, problem: added.and(recorded).and(copied).err() })
        }
        (None, Err(error)) => {
            if let Some(start) = start {
                // If this clean-up fails too, the original error is still the one to report.
                let _ = branch::delete(repository, branch, &start);
            }
            Err(error)
        }
        (None, Ok(_)) => Err(Error::Failed(format!(
            "A hook moved the new worktree, {}, off branch {branch}. Switch it back there.",
            path.display()
        ))),
    }
}

/// Drops git's record of a worktree whose folder is gone, unless the record is locked or holds the
/// commits of submodules.
fn forget(repository: &Path, gone: &Checkout) -> bool {
    let has_submodules = layout::links(repository)
        .any(|link| link.folder == gone.path && link.git_dir.join("modules").exists());
    let remove = [Path::new("worktree"), Path::new("remove"), &gone.path];
    !has_submodules && Git::mutating(repository).run(&remove).is_ok()
}

/// Moves a worktree's ignored files to `keep_in`, then deletes its folder. Its branch stays.
///
/// Git's own check for changes, which `force` skips, misses some: look for [`crate::Unsaved`] first.
pub fn remove(repository: &Path, checkout: &Checkout, force: bool, keep_in: &Path) -> Result<Kept> {
    if checkout.is_locked {
        let advice =
            format!("{} is locked. Unlock it with git worktree unlock.", checkout.path.display());
        return Err(Error::failed_in(repository, &advice));
    }
    let kept = Kept::ignored_files(&checkout.path, keep_in)?;
    let mut arguments = ["worktree", "remove"].map(OsStr::new).to_vec();
    arguments.extend(force.then_some(OsStr::new("--force")));
    arguments.push(checkout.path.as_os_str());
    let failure = match Git::mutating(repository).outcome(&arguments) {
        Ok(Ok(_)) => return Ok(kept),
        Ok(Err(failure)) => failure,
        Err(error) => return Err(kept.put_back(error)),
    };
    // Git drops its record even if some of the files could not be deleted.
    if layout::links(repository).any(|link| link.folder == checkout.path) {
        return Err(kept.put_back(failure.with_advice(repository, RETRY_ADVICE)));
    }
    let advice =
        format!("{} is no longer a worktree. Delete the rest by hand.", checkout.path.display());
    Err(kept.mentioned_in(failure.with_advice(repository, &advice)))
}
