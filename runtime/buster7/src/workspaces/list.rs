//! Describes workspaces, as git reports them.

use std::path::Path;
use std::time::{Duration, Instant};

use specsmith_git::{self as git, Checkout, Filters};
use specsmith_mcp::Result;

use super::{id, refusal};
use crate::api::{ListWorkspacesInput, ListWorkspacesOutput, Project, Workspace};
use crate::budget::Budget;
use crate::origin::Origin;
use crate::projects;
use crate::store::Store;

/// After this long a listing ends its page, so that the reply comes before a client gives up.
const PAGE_TIME: Duration = Duration::from_secs(20);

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
    let mut to_skip = input.offset as usize;
    for survey in projects.iter().map(Survey::of) {
        let skipped = to_skip.min(survey.checkouts.len());
        to_skip -= skipped;
        for checkout in &survey.checkouts[skipped..] {
            let has_time = workspaces.is_empty() || started.elapsed() < PAGE_TIME;
            match has_time.then(|| survey.describe(checkout)).filter(|one| budget.admits(one)) {
                Some(workspace) => workspaces.push(workspace),
                None => {
                    let next_offset = Some(input.offset + workspaces.len().max(1) as u64);
                    return Ok(ListWorkspacesOutput { workspaces, next_offset });
                }
            }
        }
    }
    Ok(ListWorkspacesOutput { workspaces, next_offset: None })
}

/// What git says of a project as a whole.
pub struct Survey<'a> {
    project: &'a Project,
    checkouts: Vec<Checkout>,
    /// `None` for a folder without git. After an error, asking git more would only fail again.
    filters: Option<git::Result<Filters>>,
}

impl<'a> Survey<'a> {
    /// One broken repository must not hide the others, so it stands as its own folder.
    pub fn of(project: &'a Project) -> Self {
        let folder = Path::new(&project.path);
        let mut checkouts =
            vec![Checkout { path: folder.into(), is_main: true, ..Checkout::default() }];
        let filters = git::is_repository(folder).then(|| {
            checkouts = git::checkouts(folder)?;
            Filters::of(folder)
        });
        Self { project, checkouts, filters }
    }

    pub fn describe(&self, checkout: &Checkout) -> Workspace {
        let dirty = match &self.filters {
            _ if !checkout.path.is_dir() => {
                Err("Its folder is gone. Restore it, or remove it from the list.".to_owned())
            }
            Some(filters) if !checkout.is_bare => (filters.clone())
                .and_then(|filters| filters.of_sibling(&checkout.path))
                .and_then(|filters| git::is_dirty(&checkout.path, &filters))
                .map_err(|error| refusal(error).to_string()),
            _ => Ok(false),
        };
        Workspace {
            id: id::remember(&checkout.path),
            project: self.project.id.clone(),
            path: checkout.path.to_string_lossy().into_owned(),
            branch: checkout.branch.clone(),
            main: checkout.is_main,
            git: self.filters.is_some(),
            dirty: dirty.as_ref().ok().copied(),
            problem: dirty.err(),
        }
    }
}
