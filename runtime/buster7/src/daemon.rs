//! The daemon's state, and one handler for each tool.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use specsmith_mcp::{Context, Result};
use tokio::sync::{Mutex, watch};
use tokio::task::spawn_blocking;

use crate::api::{self, SessionState};
use crate::budget::{self, Budget};
use crate::origin::Origin;
use crate::store::Store;
use crate::waits::Waits;
use crate::workspaces::{self, worktree};
use crate::{
    Revisions, Session, Sessions, chat, files, launch, names, projects, read, search, send, stops,
};

/// Where a daemon keeps its files and can be reached.
pub struct Settings {
    pub home: PathBuf,
    pub address: String,
}

/// Owns the sessions and the store, and answers the tools.
pub struct Daemon {
    settings: Settings,
    started: Instant,
    sessions: Sessions,
    waits: Waits,
    awaited: chat::Awaited,
    store: Arc<Store>,
    listings: Arc<files::Listings>,
    reader: Arc<files::Reader>,
    revisions: watch::Sender<Revisions>,
    /// Held while a worktree is made or removed, so that two cannot take one folder.
    worktree_lock: Mutex<()>,
}

impl Daemon {
    /// Adopts the sessions that an earlier daemon left. Also says why any were not adopted.
    pub fn open(mut settings: Settings) -> Result<(Self, Vec<String>)> {
        // Shells read files from here after they have moved to their own folders.
        settings.home = std::path::absolute(&settings.home)?;
        specsmith_git::withhold_variable("B7_TOKEN");
        workspaces::kept::expire(&settings.home);
        let (sessions, problems) = Sessions::adopt(&settings.home)?;
        let daemon = Self {
            store: Arc::new(Store::new(&settings.home)),
            listings: Arc::default(),
            reader: Arc::new(files::Reader::new(&settings.home)),
            worktree_lock: Mutex::default(),
            settings,
            started: Instant::now(),
            sessions,
            waits: Waits::default(),
            awaited: chat::Awaited::default(),
            revisions: watch::Sender::default(),
        };
        Ok((daemon, problems))
    }

    pub fn sessions(&self) -> &Sessions {
        &self.sessions
    }

    /// Fires when a tool changes the projects, the workspaces or the chat.
    pub fn changes(&self) -> watch::Receiver<Revisions> {
        self.revisions.subscribe()
    }

    /// Ends every session, and refuses new ones.
    pub async fn shut_down(&self) {
        self.sessions.close().await;
    }

    /// Leaves every session to the next daemon, and refuses new ones.
    pub async fn prepare_restart(&self) {
        self.sessions.prepare_restart().await;
    }

    /// Runs work that waits on the disk or on git, off the threads that serve terminals.
    async fn blocking<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl FnOnce(&Store, &Origin) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, origin) = (Arc::clone(&self.store), Origin::of(context.caller()));
        spawn_blocking(move || work(&store, &origin)).await?
    }

    async fn start_session(
        &self,
        input: api::NewSessionInput,
        context: &Context,
    ) -> Result<Arc<Session>> {
        let (caller, home) = (context.caller().cloned(), self.settings.home.clone());
        let maker = chat::session_name(&self.sessions, context);
        let maker = maker.unwrap_or_else(|| chat::shared_name(context));
        let plan = self.blocking(context, move |store, _| {
            launch::plan(input, maker, caller.as_ref(), store, &home)
        });
        self.sessions.start(plan.await?).await
    }

    /// Runs a project's setup command in a new worktree, in a session named after its branch.
    async fn start_setup(
        &self,
        workspace: &api::Workspace,
        command: String,
        context: &Context,
    ) -> Result<Arc<Session>> {
        let name =
            format!("setup-{}", budget::head(workspace.branch.as_deref().unwrap_or_default(), 50));
        let name = names::first_free(&name, |name| self.sessions.find(name).is_ok());
        let input = json!({"name": name, "command": command, "workspace": workspace.id});
        self.start_session(serde_json::from_value(api::tool::NEW_SESSION.check(input)?)?, context)
            .await
    }

    fn projects_changed(&self) {
        self.revisions.send_modify(|revisions| {
            revisions.projects += 1;
            revisions.workspaces += 1;
        });
    }
}

/// Whether a session that has not exited started in this workspace, or is in it now.
fn is_live_in(session: &Session, place: &workspaces::Location) -> bool {
    session.state() != SessionState::Exited
        && (session.workspace() == Some(&place.id())
            || session.terminal().cwd().is_some_and(|cwd| cwd.starts_with(&place.path)))
}

#[specsmith_mcp::tools(buster7)]
impl api::Tools for Daemon {
    async fn status(&self, _: api::StatusInput, context: &Context) -> Result<api::StatusOutput> {
        let mut sessions = api::SessionCounts { idle: 0, running: 0, waiting: 0, exited: 0 };
        for session in self.sessions.all() {
            match session.state() {
                SessionState::Idle => sessions.idle += 1,
                SessionState::Running => sessions.running += 1,
                SessionState::Waiting => sessions.waiting += 1,
                SessionState::Exited => sessions.exited += 1,
            }
        }
        let counts = self.blocking(context, |store, _| store.counts()).await;
        let (projects, messages) = counts.as_ref().ok().copied().unzip();
        Ok(api::StatusOutput {
            version: api::SPEC.version.into(),
            uptime_seconds: self.started.elapsed().as_secs(),
            sessions,
            projects,
            messages,
            problem: counts.err().map(|error| error.to_string()),
        })
    }

    async fn server_status(
        &self,
        _: api::ServerStatusInput,
        _: &Context,
    ) -> Result<api::ServerStatusOutput> {
        Ok(api::ServerStatusOutput {
            server: self.settings.address.clone(),
            source: api::ServerSource::Local,
            reachable: true,
            problem: None,
        })
    }

    async fn list_sessions(
        &self,
        input: api::ListSessionsInput,
        context: &Context,
    ) -> Result<api::ListSessionsOutput> {
        let _wait = self.waits.admit(input.wait_for.is_some())?;
        let stopped = match &input.wait_for {
            Some(wanted) => {
                Some(stops::first_of(&self.sessions, wanted, input.timeout, context).await?)
            }
            None => None,
        };
        let mut all = self.sessions.all();
        if let Some(wanted) = input.project {
            let ids = self.blocking(context, move |store, origin| {
                Ok(workspaces::ids_in(&projects::find(store, origin, &wanted)?))
            });
            let ids = ids.await?;
            all.retain(|session| ids.iter().any(|id| session.workspace() == Some(id)));
        }
        let mut budget = Budget::default();
        budget.try_take(&stopped);
        let (sessions, next_offset) = budget.page(all, input.offset, |session| {
            session.ports.forget();
            session.describe()
        });
        Ok(api::ListSessionsOutput { sessions, next_offset, stopped })
    }

    async fn new_session(
        &self,
        input: api::NewSessionInput,
        context: &Context,
    ) -> Result<api::Session> {
        let session = self.start_session(input, context).await?;
        session.first_screen_drawn(context).await;
        let described = session.describe();
        let mut budget = Budget::default();
        budget.try_take(&described);
        let screen = read::fit_screen(session.terminal().screen_text(), budget);
        Ok(api::Session { screen: Some(screen), ..described })
    }

    async fn kill_sessions(
        &self,
        input: api::KillSessionsInput,
        _: &Context,
    ) -> Result<api::KillSessionsOutput> {
        Ok(api::KillSessionsOutput { killed: self.sessions.kill(&input.sessions).await? })
    }

    async fn send_input(
        &self,
        input: api::SendInputInput,
        context: &Context,
    ) -> Result<api::SendInputOutput> {
        let session = self.sessions.find(&input.session)?;
        let _wait = self.waits.admit(input.wait != api::Wait::None || input.until.is_some())?;
        send::send_input(&session, input, context).await
    }

    async fn resize(&self, input: api::ResizeInput, _: &Context) -> Result<api::Session> {
        let session = self.sessions.find(&input.session)?;
        session.resize(launch::size(input.cols, input.rows))?;
        Ok(session.describe())
    }

    async fn read_screen(&self, input: api::ReadScreenInput, _: &Context) -> Result<String> {
        read::read_screen(self.sessions.find(&input.session)?.terminal(), &input)
    }

    async fn search_screen(
        &self,
        input: api::SearchScreenInput,
        context: &Context,
    ) -> Result<api::SearchScreenOutput> {
        let _wait = self.waits.admit(!input.timeout.is_zero())?;
        search::search_screen(&self.sessions, input, context).await
    }

    async fn chat(&self, input: api::ChatInput, context: &Context) -> Result<api::ChatOutput> {
        let _wait = self.waits.admit(!input.timeout.is_zero())?;
        let (store, sessions, revisions) = (&self.store, &self.sessions, &self.revisions);
        chat::Chat { store, sessions, revisions, awaited: &self.awaited }.call(input, context).await
    }

    async fn list_projects(
        &self,
        input: api::ListProjectsInput,
        context: &Context,
    ) -> Result<api::ProjectList> {
        self.blocking(context, move |store, _| projects::list(store, input.offset)).await
    }

    async fn add_project(
        &self,
        input: api::AddProjectInput,
        context: &Context,
    ) -> Result<api::Project> {
        let added = self.blocking(context, |store, origin| projects::add(store, origin, input));
        added.await.inspect(|_| self.projects_changed())
    }

    async fn remove_project(
        &self,
        input: api::RemoveProjectInput,
        context: &Context,
    ) -> Result<api::RemoveProjectOutput> {
        let removed = self
            .blocking(context, move |store, origin| projects::remove(store, origin, &input.project))
            .await?;
        self.projects_changed();
        Ok(api::RemoveProjectOutput { removed: removed.id, path: removed.path })
    }

    async fn pin_project(
        &self,
        input: api::PinProjectInput,
        context: &Context,
    ) -> Result<api::Project> {
        let pinned = self.blocking(context, move |store, origin| {
            projects::pin(store, origin, &input.project, input.pinned)
        });
        pinned.await.inspect(|_| self.projects_changed())
    }

    async fn order_projects(
        &self,
        input: api::OrderProjectsInput,
        context: &Context,
    ) -> Result<api::ProjectList> {
        let ordered = self.blocking(context, move |store, origin| {
            projects::order(store, origin, &input.projects)
        });
        ordered.await.inspect(|_| self.projects_changed())
    }

    async fn list_workspaces(
        &self,
        input: api::ListWorkspacesInput,
        context: &Context,
    ) -> Result<api::ListWorkspacesOutput> {
        self.blocking(context, |store, origin| workspaces::list(store, origin, input)).await
    }

    async fn new_worktree(
        &self,
        input: api::NewWorktreeInput,
        context: &Context,
    ) -> Result<api::Workspace> {
        let home = self.settings.home.clone();
        let _turn = self.worktree_lock.lock().await;
        let made = self.blocking(context, move |store, origin| {
            let mut project = projects::find(store, origin, &input.project)?;
            let mut workspace = worktree::add(&project, &input, &home)?;
            if let Some(command) = &input.setup {
                match projects::set_setup(store, project.clone(), command) {
                    Ok(changed) => project = changed,
                    Err(error) => {
                        (project.setup, workspace.problem) = (None, Some(error.to_string()))
                    }
                }
            }
            Ok((workspace, project.setup))
        });
        let made = made.await;
        self.projects_changed();
        let (mut workspace, setup) = made?;
        if let Some(command) = setup {
            match self.start_setup(&workspace, command, context).await {
                Ok(session) => workspace.setup_session = Some(session.id().to_owned()),
                Err(error) => workspace.problem = Some(format!("Its setup did not start. {error}")),
            }
        }
        Ok(workspace)
    }

    async fn remove_worktree(
        &self,
        input: api::RemoveWorktreeInput,
        context: &Context,
    ) -> Result<api::RemoveWorktreeOutput> {
        let _turn = self.worktree_lock.lock().await;
        let (sessions, home) = (self.sessions.all(), self.settings.home.clone());
        let checked = self.blocking(context, move |store, origin| {
            let place = workspaces::locate(store, origin, &input.workspace)?;
            let mut removal = worktree::Removal::of(place, &projects::all(store)?)?;
            if input.delete_branch {
                removal.delete_branch()?;
            }
            let live = sessions.iter().filter(|session| is_live_in(session, removal.place()));
            let live: Vec<_> = live.map(|session| session.name().to_owned()).collect();
            if !input.force {
                removal.check_unused(if input.kill_sessions { &[] } else { &live })?;
            }
            Ok((removal, live))
        });
        let (removal, live) = checked.await?;
        let kills = input.kill_sessions && !live.is_empty();
        if kills {
            self.sessions.kill(&live).await?;
        }
        let removed = self.blocking(context, move |_, _| {
            // A program may save its work as it ends.
            if kills && !input.force {
                removal.check_unused(&[])?;
            }
            removal.finish(input.force, &home)
        });
        let removed = removed.await;
        // Git may have got part of the way before it failed.
        self.revisions.send_modify(|revisions| revisions.workspaces += 1);
        removed
    }

    async fn list_files(
        &self,
        input: api::ListFilesInput,
        context: &Context,
    ) -> Result<api::ListFilesOutput> {
        let (call, listings) = (context.clone(), Arc::clone(&self.listings));
        self.blocking(context, move |store, origin| {
            let place = workspaces::find(store, origin, &input.workspace)?;
            if input.changed {
                files::list_changed(&place, &input)
            } else {
                listings.list_files(&place.path, &input, &call)
            }
        })
        .await
    }

    async fn read_file(
        &self,
        input: api::ReadFileInput,
        context: &Context,
    ) -> Result<api::ReadFileOutput> {
        let reader = Arc::clone(&self.reader);
        self.blocking(context, move |store, origin| {
            let place = workspaces::find(store, origin, &input.workspace)?;
            if input.diff {
                reader.read_diff(&place, &input)
            } else {
                reader.read_file(&place.path, &input)
            }
        })
        .await
    }

    async fn list_dirs(
        &self,
        input: api::ListDirsInput,
        context: &Context,
    ) -> Result<api::ListDirsOutput> {
        self.blocking(context, move |_, origin| files::list_dirs(origin, &input)).await
    }
}
