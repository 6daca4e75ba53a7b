//! A project's checkouts. Git is the only record of them. Every call blocks.

mod git;
mod unsaved;
pub mod worktree;

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use specsmith_mcp::Result;

use self::git::Git;
use crate::api::{ErrorCode, ListWorkspacesInput, ListWorkspacesOutput, Project, Workspace};
use crate::budget::{self, Budget};
use crate::origin::Origin;
use crate::projects;
use crate::store::Store;

/// After this long a listing ends its page, so that the reply comes before a client gives up.
const PAGE_TIME: Duration = Duration::from_secs(20);

/// A workspace, before git is asked whether it is dirty.
pub struct Checkout {
    pub path: PathBuf,
    project: Project,
    pub branch: Option<String>,
    /// The commit of a checkout that is on no branch.
    detached_at: Option<String>,
    is_main: bool,
    /// A repository with no files of its own, which git lists before its worktrees.
    is_bare: bool,
    /// Why git could not list the project's checkouts. Asking it more would only fail again.
    problem: Option<String>,
}

impl Checkout {
    fn own_folder(project: &Project) -> Self {
        let (path, project) = (PathBuf::from(&project.path), project.clone());
        Self {
            path,
            project,
            branch: None,
            detached_at: None,
            is_main: true,
            is_bare: false,
            problem: None,
        }
    }

    pub fn id(&self) -> String {
        id_of(&self.path)
    }

    fn describe(&self) -> Workspace {
        let dirty = if !self.path.is_dir() {
            Err("Its folder is gone. Restore it, or remove it from the list.".to_owned())
        } else if let Some(problem) = &self.problem {
            Err(problem.clone())
        } else if self.is_bare || self.is_main && !is_repository(&self.path) {
            Ok(false)
        } else {
            unsaved::is_dirty(&self.path).map_err(|error| error.to_string())
        };
        Workspace {
            id: self.id(),
            project: self.project.id.clone(),
            path: self.path.to_string_lossy().into_owned(),
            branch: self.branch.clone(),
            main: self.is_main,
            dirty: dirty.as_ref().ok().copied(),
            problem: dirty.err(),
        }
    }
}

pub fn list(
    store: &Store,
    origin: &Origin,
    input: ListWorkspacesInput,
) -> Result<ListWorkspacesOutput> {
    let projects = match &input.project {
        Some(wanted) => vec![projects::find(store, origin, wanted)?],
        None => projects::all(store)?,
    };
    let (started, mut budget, mut workspaces) = (Instant::now(), Budget::default(), Vec::new());
    for checkout in projects.iter().flat_map(known_checkouts).skip(input.offset as usize) {
        let has_time = workspaces.is_empty() || started.elapsed() < PAGE_TIME;
        match has_time.then(|| checkout.describe()).filter(|one| budget.admits(one)) {
            Some(workspace) => workspaces.push(workspace),
            None => {
                let next_offset = Some(input.offset + workspaces.len().max(1) as u64);
                return Ok(ListWorkspacesOutput { workspaces, next_offset });
            }
        }
    }
    Ok(ListWorkspacesOutput { workspaces, next_offset: None })
}

/// The workspace with this id or path, or the own folder of this project.
pub fn find(store: &Store, origin: &Origin, wanted: &str) -> Result<Checkout> {
    let all = projects::all(store)?;
    let by_id = || all.iter().find(|project| id_of(project.path.as_ref()) == wanted);
    if let Some(project) = projects::pick(&all, origin, wanted).or_else(by_id) {
        return Ok(Checkout::own_folder(project));
    }
    let path = origin.as_path(wanted);
    let is_wanted = |one: &Checkout| one.id() == wanted || Some(&one.path) == path.as_ref();
    all.iter().flat_map(known_checkouts).find(is_wanted).ok_or_else(|| {
        ErrorCode::WorkspaceNotFound.error(format!(
            "No workspace or project is known as '{}'. list_workspaces shows their ids and \
             paths, and add_project adds a folder.",
            budget::abridged(wanted, 200)
        ))
    })
}

/// The id of the innermost workspace that holds `folder`. Git is asked only about a linked
/// worktree, whose `.git` is a file.
pub fn holding(store: &Store, folder: &Path) -> Option<String> {
    let all = projects::all(store).ok()?;
    let is_workspace = |path: &&Path| {
        all.iter().any(|project| Path::new(&project.path) == *path)
            || path.join(".git").is_file()
                && all.iter().flat_map(known_checkouts).any(|one| one.path == *path)
    };
    folder.ancestors().find(is_workspace).map(id_of)
}

/// One broken repository must not hide the others, so it stands as its own folder.
pub fn known_checkouts(project: &Project) -> Vec<Checkout> {
    checkouts(project).unwrap_or_else(|error| {
        vec![Checkout { problem: Some(error.to_string()), ..Checkout::own_folder(project) }]
    })
}

fn checkouts(project: &Project) -> Result<Vec<Checkout>> {
    let folder = Path::new(&project.path);
    if !is_repository(folder) {
        return Ok(vec![Checkout::own_folder(project)]);
    }
    let listing = Git::question(folder).run(&["worktree", "list", "--porcelain", "-z"])?;
    let mut found: Vec<Checkout> = Vec::new();
    for field in listing.split(|byte| *byte == 0) {
        let text = String::from_utf8_lossy(field);
        if let Some(path) = field.strip_prefix(b"worktree ") {
            let (path, is_main) = (OsStr::from_bytes(path).into(), found.is_empty());
            found.push(Checkout { path, is_main, ..Checkout::own_folder(project) });
        } else if let Some(last) = found.last_mut() {
            if let Some(commit) = text.strip_prefix("HEAD ") {
                last.detached_at = Some(commit.to_owned());
            } else if let Some(branch) = text.strip_prefix("branch refs/heads/") {
                (last.branch, last.detached_at) = (Some(branch.to_owned()), None);
            }
            last.is_bare |= text == "bare";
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

pub fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Made from the path, so that it needs no record and survives a restart.
fn id_of(path: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    format!("w{:08x}", hasher.finish() as u32)
}
