//! Makes and removes git worktrees. Every call blocks.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use specsmith_mcp::Result;

use super::git::{Git, MEND};
use super::{Checkout, checkouts, is_repository, unsaved};
use crate::api::{ErrorCode, NewWorktreeInput, Project, Workspace};
use crate::origin::shown;
use crate::{budget, names};

/// Checks a branch out in a new folder under `home`.
pub fn add(project: &Project, input: &NewWorktreeInput, home: &Path) -> Result<Workspace> {
    let (repository, branch) = (Path::new(&project.path), input.branch.as_str());
    if !is_repository(repository) {
        return Err(ErrorCode::NotARepository.error(format!(
            "{} is not the top of a git repository. Run git init there, or add the top folder \
             with add_project.",
            shown(repository)
        )));
    }
    check_branch_name(repository, branch)?;
    let holds_branch = |checkout: &Checkout| checkout.branch.as_deref() == Some(branch);
    if let Some(holder) = checkouts(project)?.into_iter().find(holds_branch) {
        return Err(ErrorCode::InvalidBranch.error(format!(
            "Branch {branch} is already checked out in {}. Use that workspace ({}), or name a \
             new branch.",
            shown(&holder.path),
            holder.id()
        )));
    }
    let start = start_of_new_branch(repository, branch, input.base.as_deref())?;
    let path = free_folder(project, branch, home)?;

    let mut arguments = ["worktree", "add", "--quiet"].map(OsStr::new).to_vec();
    if start.is_some() {
        arguments.extend(["-b", branch].map(OsStr::new));
    }
    arguments.extend([path.as_os_str(), start.as_deref().unwrap_or(branch).as_ref()]);
    let added = Git::change(repository).run(&arguments);
    match (checkouts(project)?.into_iter().find(holds_branch), added) {
        (Some(made), Ok(_)) => Ok(made.describe()),
        // Git keeps a worktree whose post-checkout hook failed.
        (Some(made), Err(error)) => {
            Ok(Workspace { problem: Some(error.to_string()), ..made.describe() })
        }
        (None, Err(error)) => Err(error),
        (None, Ok(_)) => Err(ErrorCode::GitFailed.error(format!(
            "A hook moved the new worktree off branch {branch}. list_workspaces shows it."
        ))),
    }
}

/// Deletes a worktree's folder and keeps its branch. `all` is every project, and `sessions` names
/// the live ones in it. Gives the ignored files that went with it.
pub fn remove(
    checkout: &Checkout,
    force: bool,
    all: &[Project],
    sessions: &[&str],
) -> Result<Option<String>> {
    let path = shown(&checkout.path);
    if checkout.is_main {
        return Err(ErrorCode::MainCheckout.error(format!(
            "{path} is a project's main checkout, which is never deleted. remove_project \
             forgets a project."
        )));
    }
    let siblings = checkouts(&checkout.project)?.into_iter().map(|sibling| sibling.path);
    let mut others = siblings.chain(all.iter().map(|project| PathBuf::from(&project.path)));
    if let Some(inner) = others.find(|one| *one != checkout.path && one.starts_with(&checkout.path))
    {
        return Err(ErrorCode::WorktreeInUse.error(format!(
            "{path} holds another workspace, {}. Remove or move that one first.",
            shown(&inner)
        )));
    }
    let mut arguments = ["worktree", "remove"].map(OsStr::new).to_vec();
    if force {
        arguments.push("--force".as_ref());
    } else {
        unsaved::check_saved(checkout)?;
        check_unused(checkout, sessions)?;
    }
    arguments.push(checkout.path.as_os_str());
    // A worktree whose folder is gone, or that git cannot read, must still be removable.
    let ignored = unsaved::ignored(&checkout.path).unwrap_or_default();
    let repository = Path::new(&checkout.project.path);
    let Err(refusal) = Git::change(repository).outcome(&arguments)? else { return Ok(ignored) };
    // Git drops its record even if some of the files could not be deleted.
    let is_listed = checkouts(&checkout.project)?.iter().any(|one| one.path == checkout.path);
    let forgotten = format!("{path} is no longer a worktree. Delete the rest by hand.");
    Err(refusal.advising(repository, if is_listed { MEND } else { &forgotten }))
}

fn check_branch_name(repository: &Path, branch: &str) -> Result<()> {
    let reference = format!("refs/heads/{branch}");
    let is_unusable = branch.starts_with('-') || branch.contains('\0');
    let is_valid = !is_unusable
        && !matches!(branch, "HEAD" | "@")
        && Git::question(repository).answer(&["check-ref-format", &reference])?.is_some();
    if is_valid {
        return Ok(());
    }
    Err(ErrorCode::InvalidBranch.error(format!(
        "'{branch}' cannot name a branch. Use a name such as fix/login, with no leading '-', no \
         space, no '..' and none of ~^:?*[\\."
    )))
}

/// The commit to start `branch` from, or `None` if it exists.
fn start_of_new_branch(
    repository: &Path,
    branch: &str,
    base: Option<&str>,
) -> Result<Option<String>> {
    let commit_of = |name: &str| {
        let commit = format!("{name}^{{commit}}").replace('\0', " ");
        let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options", &commit];
        Git::question(repository).answer(&verify)
    };
    let is_local = commit_of(&format!("refs/heads/{branch}"))?.is_some();
    if is_local && base.is_some() {
        return Err(ErrorCode::InvalidBranch.error(format!(
            "Branch {branch} exists, so it cannot start from base. Leave base out to use it as \
             it is, or name a new branch."
        )));
    }
    if is_local {
        return Ok(None);
    }
    if base.is_none()
        && let Some(remote) = remote_branch(repository, branch)?
    {
        return Ok(Some(remote));
    }
    let base = base.unwrap_or("HEAD");
    commit_of(base)?.map(Some).ok_or_else(|| {
        ErrorCode::InvalidBranch.error(format!(
            "'{base}' names no commit in {}. Give a branch, tag or commit as base, or make a \
             first commit.",
            shown(repository)
        ))
    })
}

/// Left to guess, git would take a tag of the same name, and fail if two remotes have the branch.
fn remote_branch(repository: &Path, branch: &str) -> Result<Option<String>> {
    let on = |remote: &str| format!("refs/remotes/{remote}/{branch}");
    // A remote's name may hold slashes, as may a branch that only ends like this one.
    let remotes = Git::question(repository).run(&["remote"])?;
    let wanted: Vec<_> = String::from_utf8_lossy(&remotes).lines().map(on).collect();
    let found =
        Git::question(repository).run(&["for-each-ref", "--format=%(refname)", &on("**")])?;
    let found = String::from_utf8_lossy(&found);
    let found: Vec<_> = found.lines().filter(|one| wanted.iter().any(|it| it == one)).collect();
    if found.len() < 2 {
        return Ok(found.first().map(|&only| only.to_owned()));
    }
    let usual = Git::question(repository).answer(&["config", "checkout.defaultRemote"])?;
    let usual = usual.map(|remote| on(&remote)).filter(|usual| found.contains(&usual.as_str()));
    usual.map(Some).ok_or_else(|| {
        ErrorCode::InvalidBranch.error(format!(
            "Several remotes have that branch ({}). Give one as base, or set git's \
             checkout.defaultRemote.",
            budget::abridged(&found.join(", "), 500)
        ))
    })
}

fn free_folder(project: &Project, branch: &str, home: &Path) -> Result<PathBuf> {
    let plain = |name: &str| {
        budget::head(name, 100).replace(|one: char| !one.is_alphanumeric() && one != '_', "-")
    };
    let parent = home.canonicalize()?.join("worktrees").join(plain(&project.name));
    if parent.starts_with(&project.path) {
        return Err(ErrorCode::InvalidPath.error(format!(
            "Worktrees are made in {}, which is inside this project. Set B7_HOME to a folder \
             outside it, or run git worktree add yourself.",
            shown(&parent)
        )));
    }
    let registered = checkouts(project)?;
    let is_taken = |name: &str| {
        let path = parent.join(name);
        path.symlink_metadata().is_ok() || registered.iter().any(|one| one.path == path)
    };
    Ok(parent.join(names::first_free(&plain(branch), is_taken)))
}

fn check_unused(checkout: &Checkout, names: &[&str]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    Err(ErrorCode::WorktreeInUse.error(format!(
        "{} was kept. It has live sessions ({}). End them with kill_sessions, or set force.",
        shown(&checkout.path),
        budget::abridged(&names.join(", "), 500)
    )))
}
