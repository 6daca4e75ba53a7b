//! Reads the git status of a project and its checkouts.

use std::path::Path;
use std::sync::Arc;

use specsmith_git::{self as git, Base, Checkout, Comparison, Config, Divergence};
use specsmith_mcp::Result;

use super::{Location, id, refusal};
use crate::api::{ErrorCode, Project, Workspace};
use crate::origin::shown;

pub struct Survey<'a> {
    project: &'a Project,
    pub checkouts: Vec<Checkout>,
    /// `None` for a folder without git. An error is kept, since further git calls would fail too.
    config: Option<git::Result<Config>>,
}

impl<'a> Survey<'a> {
    /// A broken repository is listed as a plain folder, so that it does not hide the others.
    pub fn of(project: &'a Project) -> Self {
        let folder = Path::new(&project.path);
        let mut checkouts =
            vec![Checkout { path: folder.into(), is_main: true, ..Checkout::default() }];
        let config = git::is_repository(folder).then(|| {
            checkouts = git::checkouts(folder)?;
            Config::of(folder)
        });
        Self { project, checkouts, config }
    }

    pub fn describe(&self, checkout: &Checkout) -> Workspace {
        let mut workspace = Workspace {
            id: id::remember(&checkout.path),
            project: self.project.id.clone(),
            path: checkout.path.to_string_lossy().into_owned(),
            branch: checkout.branch.clone(),
            main: checkout.is_main,
            git: self.config.is_some(),
            dirty: None,
            base: None,
            ahead: None,
            behind: None,
            changed: None,
            merged: None,
            problem: None,
            setup_session: None,
        };
        if !checkout.path.is_dir() {
            workspace.problem =
                Some("Its folder is gone. Restore it, or remove it from the list.".to_owned());
        } else if self.config.is_none() || checkout.is_bare {
            workspace.dirty = Some(false);
        } else if let Err(error) = self.add_changes(checkout, &mut workspace) {
            workspace.problem = Some(error.to_string());
        }
        workspace
    }

    /// A worktree's base by name, and how the two differ, if they share a commit.
    pub fn base_of(&self, checkout: &Checkout) -> Result<Option<(String, Arc<Divergence>)>> {
        let repository = Path::new(&self.project.path);
        let base =
            Base::of(repository, checkout, &self.checkouts, self.config()?).map_err(refusal)?;
        let Some(base) = base else { return Ok(None) };
        let divergence = base.divergence(repository, checkout).map_err(refusal)?;
        Ok(divergence.map(|divergence| (base.name, divergence)))
    }

    fn add_changes(&self, checkout: &Checkout, workspace: &mut Workspace) -> Result<()> {
        let (base, divergence) = self.base_of(checkout)?.unzip();
        let divergence = divergence.as_deref();
        workspace.base = base;
        workspace.ahead = divergence.map(|it| it.ahead);
        workspace.behind = divergence.map(|it| it.behind);
        workspace.merged = divergence.map(|it| it.is_merged);
        let summary = self.compare(checkout, divergence, |comparison| comparison.summary())?;
        (workspace.dirty, workspace.changed) =
            (Some(summary.is_dirty), Some(summary.changed_files));
        Ok(())
    }

    fn compare<T>(
        &self,
        checkout: &Checkout,
        divergence: Option<&Divergence>,
        ask: impl FnOnce(Comparison) -> git::Result<T>,
    ) -> Result<T> {
        let config = &self.config()?.of_sibling(&checkout.path).map_err(refusal)?;
        ask(Comparison { checkout, config, divergence }).map_err(refusal)
    }

    fn config(&self) -> Result<&Config> {
        let config = self.config.as_ref().ok_or_else(|| {
            ErrorCode::NotARepository.error(format!(
                "{} is not the top of a git repository. Run git init there, or add the top folder \
                 with add_project.",
                shown(self.project.path.as_ref())
            ))
        })?;
        config.as_ref().map_err(|error| refusal(error.clone()))
    }
}

/// Compares a workspace with its base, or with its last commit if it has none.
pub fn compare<T>(place: &Location, ask: impl FnOnce(Comparison) -> git::Result<T>) -> Result<T> {
    let survey = Survey::of(&place.project);
    survey.config()?;
    let checkout = survey.checkouts.iter().find(|one| one.path == place.path).ok_or_else(|| {
        let path = shown(&place.path);
        ErrorCode::WorkspaceNotFound
            .error(format!("git no longer lists {path}. Choose another from list_workspaces."))
    })?;
    let divergence = survey.base_of(checkout)?.map(|(_, divergence)| divergence);
    survey.compare(checkout, divergence.as_deref(), ask)
}
