//! Finds the workspace that a caller names, or that a folder is in. Git is not run for one that
//! exists, so the cost does not grow with the projects.

use std::path::{Path, PathBuf};

use specsmith_git::layout;
use specsmith_mcp::Result;

use super::id;
use crate::api::{ErrorCode, Project};
use crate::origin::{self, Origin};
use crate::store::Store;
use crate::{budget, projects};

/// Where a workspace is.
pub struct Place {
    pub project: Project,
    pub path: PathBuf,
}

impl Place {
    pub fn id(&self) -> String {
        id::remember(&self.path)
    }
}

/// Like [`locate`], for a caller that needs the workspace's files.
pub fn find(store: &Store, origin: &Origin, wanted: &str) -> Result<Place> {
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

/// The workspace with this id or path, or the own folder of this project. The folder may be gone.
pub fn locate(store: &Store, origin: &Origin, wanted: &str) -> Result<Place> {
    let all = projects::all(store)?;
    let place = |project: &Project, path| Place { project: project.clone(), path };
    if let Some(project) = projects::pick(&all, origin, wanted) {
        return Ok(place(project, PathBuf::from(&project.path)));
    }
    let path = id::recall(wanted).or_else(|| origin.as_path(wanted));
    if let Some((project, path)) = path.as_ref().and_then(|path| Some((owner(&all, path)?, path))) {
        return Ok(place(project, path.clone()));
    }
    let is_wanted =
        |folder: &PathBuf| id::remember(folder) == wanted || Some(folder) == path.as_ref();
    let own = || all.iter().map(|project| (project, PathBuf::from(&project.path)));
    let linked =
        all.iter().flat_map(|project| folders(project).map(move |folder| (project, folder)));
    let found = own().chain(linked).find(|(_, folder)| is_wanted(folder));
    found.map(|(project, folder)| place(project, folder)).ok_or_else(|| {
        ErrorCode::WorkspaceNotFound.error(format!(
            "No workspace or project is known as '{}'. list_workspaces shows their ids and \
             paths, and add_project adds a folder.",
            budget::abridged(wanted, 200)
        ))
    })
}

/// The id of the innermost workspace that holds `folder`.
pub fn holding(store: &Store, folder: &Path) -> Option<String> {
    let all = projects::all(store).ok()?;
    folder.ancestors().find(|path| owner(&all, path).is_some()).map(id::remember)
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
