//! Makes and removes a project's worktrees.

use std::path::{Path, PathBuf};

use specsmith_git::worktree::{self, Added};
use specsmith_git::{self as git, Checkout, Unsaved};
use specsmith_mcp::Result;

use super::survey::Survey;
use super::{Location, id, kept, refusal};
use crate::api::{ErrorCode, NewWorktreeInput, Project, RemoveWorktreeOutput, Workspace};
use crate::origin::shown;
use crate::{budget, names};

pub const FOLDER: &str = "worktrees";

/// Checks a branch out in a new folder under `home`.
pub fn add(project: &Project, input: &NewWorktreeInput, home: &Path) -> Result<Workspace> {
    let (repository, branch) = (Path::new(&project.path), input.branch.as_str());
    if !git::is_repository(repository) {
        return Err(ErrorCode::NotARepository.error(format!(
            "{} is not the top of a git repository. Run git init there, or add the top folder \
             with add_project.",
            shown(repository)
        )));
    }
    let parent = home.canonicalize()?.join(FOLDER).join(folder_name(&project.name));
    if parent.starts_with(repository) {
        return Err(ErrorCode::InvalidPath.error(format!(
            "Worktrees are made in {}, which is inside this project. Set B7_HOME to a folder \
             outside it, or run git worktree add yourself.",
            shown(&parent)
        )));
    }
    let free_folder = |existing: &[Checkout]| {
        let is_taken = |name: &str| {
            let path = parent.join(name);
            path.symlink_metadata().is_ok() || existing.iter().any(|one| one.path == path)
        };
        parent.join(names::first_free(&folder_name(branch), is_taken))
    };
    match worktree::add(repository, branch, input.base.as_deref(), free_folder).map_err(refusal)? {
        Added::Made { checkout, problem } => {
            let made = Survey::of(project).describe(&checkout);
            let problem = problem.map(|error| refusal(error).to_string());
            Ok(Workspace { problem: problem.or(made.problem), ..made })
        }
        Added::Held(holder) => Err(ErrorCode::InvalidBranch.error(format!(
            "Branch {branch} is already checked out in {}. Use that workspace ({}), or name a \
             new branch.",
            shown(&holder.path),
            id::remember(&holder.path)
        ))),
    }
}

/// A worktree that may be removed, once it holds no work and no session.
pub struct Removal {
    place: Location,
    checkout: Checkout,
    deletes_branch: bool,
}

impl Removal {
    /// Fails for a workspace that cannot be removed even with `force`. `all` is every project.
    pub fn of(place: Location, all: &[Project]) -> Result<Self> {
        let (repository, path) = (Path::new(&place.project.path), shown(&place.path));
        let is_project = place.path == repository;
        let siblings =
            if is_project { Vec::new() } else { git::checkouts(repository).map_err(refusal)? };
        let Some(checkout) =
            siblings.iter().find(|one| one.path == place.path && !one.is_main).cloned()
        else {
            return Err(ErrorCode::MainCheckout.error(format!(
                "{path} is a project's main checkout, which is never deleted. remove_project \
                 forgets a project."
            )));
        };
        let siblings = siblings.into_iter().map(|sibling| sibling.path);
        let mut others = siblings.chain(all.iter().map(|project| PathBuf::from(&project.path)));
        if let Some(inner) =
            others.find(|one| *one != place.path && one.starts_with(&place.path) && one.exists())
        {
            return Err(ErrorCode::WorktreeInUse.error(format!(
                "{path} holds another workspace, {}. Remove or move that one first.",
                shown(&inner)
            )));
        }
        Ok(Self { place, checkout, deletes_branch: false })
    }

    pub fn place(&self) -> &Location {
        &self.place
    }

    /// Marks the branch for deletion too. Fails if it has commits that its base lacks, even with
    /// `force`.
    pub fn delete_branch(&mut self) -> Result<()> {
        let Some(branch) = &self.checkout.branch else { return Ok(()) };
        let base = Survey::of(&self.place.project).base_of(&self.checkout)?;
        self.deletes_branch = base.as_ref().is_some_and(|(_, it)| it.ahead == 0 || it.is_merged);
        if self.deletes_branch {
            return Ok(());
        }
        Err(ErrorCode::BranchNotMerged.error(format!(
            "Branch {branch} has commits that are not in {}, so nothing was removed. Merge it, or \
             leave delete_branch out.",
            base.as_ref().map_or("a base", |(name, _)| name)
        )))
    }

    /// Refuses if it holds work, or if `sessions` names any. The refusal names both.
    pub fn check_unused(&self, sessions: &[String]) -> Result<()> {
        let path = shown(&self.place.path);
        let names = budget::abridged(&sessions.join(", "), 500);
        let unsaved =
            Unsaved::of(self.place.project.path.as_ref(), &self.checkout).map_err(refusal)?;
        Err(match (unsaved, sessions) {
            (None, []) => return Ok(()),
            (None, _) => ErrorCode::WorktreeInUse.error(format!(
                "{path} was kept. It has live sessions ({names}). End them with kill_sessions, or \
                 set force."
            )),
            (Some(Unsaved { what, remedy }), []) => ErrorCode::WorktreeDirty.error(format!(
                "{path} was kept. It has {what}. {remedy}, or set force to discard them."
            )),
            (Some(Unsaved { what, remedy }), _) => ErrorCode::WorktreeDirty.error(format!(
                "{path} was kept. It has {what}, and live sessions ({names}). {remedy} and end \
                 the sessions with kill_sessions, or set force to discard the work."
            )),
        })
    }

    /// Deletes the folder. Its ignored files move to a folder under `home`.
    pub fn finish(self, force: bool, home: &Path) -> Result<RemoveWorktreeOutput> {
        let Self { place, checkout, deletes_branch } = self;
        let own_name = place.path.file_name().unwrap_or_default().to_string_lossy();
        let name = format!("{}-{}", folder_name(&place.project.name), folder_name(&own_name));
        let (folder, last_day) = kept::new_folder(home, &name);
        let kept = worktree::remove(place.project.path.as_ref(), &checkout, force, &folder);
        kept::expire(home);
        let ignored_files = kept.map_err(refusal)?.names();
        let has_kept = ignored_files.is_some();
        // The worktree is gone, so a branch that cannot be deleted is only reported as kept.
        let sessions =
            checkout.branch.as_ref().zip(checkout.head.as_ref()).filter(|_| deletes_branch);
        let is_deleted = sessions.is_some_and(|(branch, head)| {
            git::delete_branch(place.project.path.as_ref(), branch, head).unwrap_or(false)
        });
        Ok(RemoveWorktreeOutput {
            removed: place.id(),
            branch: checkout.branch.filter(|_| !is_deleted),
            deleted_branch_at: checkout.head.filter(|_| is_deleted),
            ignored_files,
            kept_in: has_kept.then(|| folder.to_string_lossy().into_owned()),
            kept_until: has_kept.then(|| last_day.to_string()),
        })
    }
}

fn folder_name(name: &str) -> String {
    budget::head(name, 100).replace(|one: char| !one.is_alphanumeric() && one != '_', "-")
}
