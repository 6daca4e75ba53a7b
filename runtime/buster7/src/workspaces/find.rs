//! Finds the workspace that a caller names, or that a folder is in. Git is not run for one that
//! exists, and only a branch's name costs more among more projects.

use std::path::{Path, PathBuf};

use specsmith_git::layout;
use specsmith_mcp::Result;

use super::{id, ports};
use crate::api::{ErrorCode, Project};
use crate::origin::{self, Origin};
use crate::store::Store;
use crate::{budget, projects};

/// Where a workspace is.
pub struct Location {
    pub project: Project,
    pub path: PathBuf,
}

impl Location {
    pub fn id(&self) -> String {
        id::remember(&self.path)
    }

    pub fn is_named(&self, id_or_branch: &str) -> bool {
        self.id() == id_or_branch || is_on_branch(&self.path, id_or_branch)
    }

    /// What a session in this workspace is told of it. A session starts without a port if need be.
    pub fn variables(&self, store: &Store) -> impl Iterator<Item = (String, String)> + use<> {
        let port = ports::first_of(store, &self.path).ok().flatten();
        let port = port.map(|port| ("B7_PORT".to_owned(), port.to_string()));
        port.into_iter().chain([("B7_ROOT".to_owned(), self.project.path.clone())])
    }
}

/// Like [`locate`], for a caller that needs the workspace's files.
pub fn find(store: &Store, origin: &Origin, wanted: &str) -> Result<Location> {
    let place = locate(store, origin, wanted)?;
    if place.path.is_dir() {
        return Ok(place);
    }
    Err(origin::unusable(
        "use",
        &place.path,
        "its folder is gone",
        "Restore it, or choose another workspace.",
    ))
}

/// The workspace with this id, path or branch, or the own folder of this project. The folder may be gone.
pub fn locate(store: &Store, origin: &Origin, wanted: &str) -> Result<Location> {
    let all = projects::all(store)?;
    let place = |project: &Project, path| Location { project: project.clone(), path };
    if let Some(project) = projects::pick(&all, origin, wanted) {
        return Ok(place(project, PathBuf::from(&project.path)));
    }
    let path = id::recall(wanted).or_else(|| origin.as_path(wanted));
    if let Some((project, path)) = path.as_ref().and_then(|path| Some((owner(&all, path)?, path))) {
        return Ok(place(project, path.clone()));
    }
    let is_wanted =
        |folder: &PathBuf| id::remember(folder) == wanted || Some(folder) == path.as_ref();
    let own = all.iter().map(|project| (project, PathBuf::from(&project.path)));
    let linked =
        all.iter().flat_map(|project| folders(project).map(move |folder| (project, folder)));
    let mut holders: Vec<Location> = Vec::new();
    for (project, folder) in own.chain(linked) {
        if is_wanted(&folder) {
            return Ok(place(project, folder));
        }
        if !id::looks_like_id(wanted)
            && is_on_branch(&folder, wanted)
            && holders.iter().all(|other| other.path != folder)
        {
            holders.push(place(project, folder));
        }
    }
    let wanted = budget::abridged(wanted, 200);
    let named = |one: &Location| format!("{} in {}", one.id(), one.project.name);
    Err(ErrorCode::WorkspaceNotFound.error(match holders.len() {
        0 => format!(
            "No workspace or project is known as '{wanted}'. list_workspaces shows their ids and \
             paths, and add_project adds a folder."
        ),
        1 => return Ok(holders.remove(0)),
        _ => format!(
            "Several workspaces are on branch {wanted} ({}). Give the id of one.",
            budget::abridged(&holders.iter().map(named).collect::<Vec<_>>().join(", "), 1000)
        ),
    }))
}

fn is_on_branch(folder: &Path, branch: &str) -> bool {
    let ask_git = || {
        let all = specsmith_git::checkouts(folder).unwrap_or_default();
        all.iter().any(|one| one.path == folder && one.branch.as_deref() == Some(branch))
    };
    layout::git_dir(folder)
        .is_some_and(|data| layout::is_on_branch(&data, branch).unwrap_or_else(ask_git))
}

/// The innermost workspace that holds `folder`.
pub fn holding(store: &Store, folder: &Path) -> Option<Location> {
    let all = projects::all(store).ok()?;
    let place =
        |path: &Path| Some(Location { project: owner(&all, path)?.clone(), path: path.into() });
    folder.ancestors().find_map(place)
}

/// The ids of a project's workspaces.
pub fn ids_in(project: &Project) -> Vec<String> {
    folders(project).chain([PathBuf::from(&project.path)]).map(|folder| id::of(&folder)).collect()
}

/// The project whose own folder or linked worktree is at `path`.
fn owner<'a>(all: &'a [Project], path: &Path) -> Option<&'a Project> {
    all.iter().find(|project| Path::new(&project.path) == path).or_else(|| {
        let common = layout::linked_from(path)?;
        let is_main = |project: &&Project| Path::new(&project.path).join(".git") == common;
        all.iter().find(is_main).or_else(|| {
            let common = Some(common.canonicalize().ok()?);
            all.iter().find(|project| layout::common_dir(project.path.as_ref()) == common)
        })
    })
}

/// The linked worktrees of a project's repository and, if the project is one, the main checkout.
fn folders(project: &Project) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = Path::new(&project.path);
    let main = layout::linked_from(folder).map(|mut common| {
        if common.ends_with(".git") {
            common.pop();
        }
        common
    });
    layout::links(folder).map(|link| link.folder).chain(main)
}
