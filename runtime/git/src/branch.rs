//! Checks a branch's name, and finds where a new one starts.

use std::path::Path;

use crate::command::Git;
use crate::error::listed;
use crate::{Error, Result};

pub fn check_name(repository: &Path, branch: &str) -> Result<()> {
    let reference = format!("refs/heads/{branch}");
    let is_unusable = branch.starts_with('-') || branch.contains('\0');
    let is_valid = !is_unusable
        && !matches!(branch, "HEAD" | "@")
        && Git::read_only(repository).answer(&["check-ref-format", &reference])?.is_some();
    if is_valid {
        return Ok(());
    }
    Err(Error::InvalidBranch(format!(
        "'{branch}' cannot name a branch. Use a name such as fix/login, with no leading '-', no \
         space, no '..' and none of ~^:?*[\\."
    )))
}

/// The commit to start `branch` from, or `None` if it exists.
pub fn start(repository: &Path, branch: &str, base: Option<&str>) -> Result<Option<String>> {
    let is_local = commit_of(repository, &format!("refs/heads/{branch}"))?.is_some();
    if is_local && base.is_some() {
        return Err(Error::InvalidBranch(format!(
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
    commit_of(repository, base)?.map(Some).ok_or_else(|| {
        Error::InvalidBranch(format!(
            "'{base}' names no commit in {}. Give a branch, tag or commit as base, or make a \
             first commit.",
            repository.display()
        ))
    })
}

/// Finds the remote branch with this name. Git's own guess would pick a tag of the same name, and
/// would fail if two remotes have the branch.
fn remote_branch(repository: &Path, branch: &str) -> Result<Option<String>> {
    let on = |remote: &str| format!("refs/remotes/{remote}/{branch}");
    // Match exact names. The pattern needs `**` because a remote's name may contain slashes, so it
    // also matches branches whose names only end with this one.
    let remotes = Git::read_only(repository).run(&["remote"])?;
    let wanted: Vec<_> = String::from_utf8_lossy(&remotes).lines().map(on).collect();
    let found =
        Git::read_only(repository).run(&["for-each-ref", "--format=%(refname)", &on("**")])?;
    let found = String::from_utf8_lossy(&found);
    let found: Vec<_> = found.lines().filter(|one| wanted.iter().any(|it| it == one)).collect();
    if found.len() < 2 {
        return Ok(found.first().map(|&only| only.to_owned()));
    }
    let usual = Git::read_only(repository).answer(&["config", "checkout.defaultRemote"])?;
    let usual = usual.map(|remote| on(&remote)).filter(|usual| found.contains(&usual.as_str()));
    usual.map(Some).ok_or_else(|| {
        Error::InvalidBranch(format!(
            "Several remotes have that branch ({}). Give one as base, or set git's \
             checkout.defaultRemote.",
            listed(&found)
        ))
    })
}

/// Deletes a branch if it is still at the commit `expected`, and tells whether it did.
pub fn delete(repository: &Path, branch: &str, expected: &str) -> Result<bool> {
    let tip = commit_of(repository, &format!("refs/heads/{branch}"))?;
    if tip.is_none() || tip != commit_of(repository, expected)? {
        return Ok(false);
    }
    Git::read_only(repository).run(&["branch", "--delete", "--force", "--", branch]).map(|_| true)
}

pub fn commit_of(repository: &Path, name: &str) -> Result<Option<String>> {
    let commit = format!("{name}^{{commit}}").replace('\0', " ");
    Git::read_only(repository).answer(&[
        "rev-parse",
        "--verify",
        "--quiet",
        "--end-of-options",
        &commit,
    ])
}
