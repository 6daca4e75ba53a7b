//! The daemon's state, and one handler for each tool.

use std::path::PathBuf;
use std::time::Instant;

use specsmith_mcp::{Context, Result};

use crate::api::{self, SessionState};
use crate::budget::Budget;
use crate::{Sessions, launch, read, search, send};

/// Where a daemon keeps its files and can be reached.
pub struct Settings {
    pub home: PathBuf,
    pub address: String,
}

/// Owns the sessions and answers the tools.
pub struct Daemon {
    settings: Settings,
    started: Instant,
    sessions: Sessions,
}

impl Daemon {
    pub fn open(mut settings: Settings) -> Result<Self> {
        // Shells read files from here after they have moved to their own folders.
        settings.home = std::path::absolute(&settings.home)?;
        Ok(Self { settings, started: Instant::now(), sessions: Sessions::default() })
    }

    pub fn sessions(&self) -> &Sessions {
        &self.sessions
    }

    /// Ends every session, and refuses new ones.
    pub async fn shut_down(&self) {
        self.sessions.close().await;
    }
}

#[specsmith_mcp::tools(buster7)]
impl api::Tools for Daemon {
    async fn status(&self, _: api::StatusInput, _: &Context) -> Result<api::StatusOutput> {
        let mut sessions = api::SessionCounts { idle: 0, running: 0, waiting: 0, exited: 0 };
        for session in self.sessions.all() {
            match session.state() {
                SessionState::Idle => sessions.idle += 1,
                SessionState::Running => sessions.running += 1,
                SessionState::Waiting => sessions.waiting += 1,
                SessionState::Exited => sessions.exited += 1,
            }
        }
        Ok(api::StatusOutput {
            version: api::SPEC.version.into(),
            uptime_seconds: self.started.elapsed().as_secs(),
            sessions,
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
        _: &Context,
    ) -> Result<api::ListSessionsOutput> {
        let all = self.sessions.all();
        let mut budget = Budget::default();
        let described = all.iter().skip(input.offset as usize).map(|session| session.describe());
        let sessions: Vec<_> = described.take_while(|session| budget.admits(session)).collect();
        let next = input.offset + sessions.len() as u64;
        let next_offset = (next < all.len() as u64).then_some(next);
        Ok(api::ListSessionsOutput { sessions, next_offset })
    }

    async fn new_session(
        &self,
        input: api::NewSessionInput,
        context: &Context,
    ) -> Result<api::Session> {
        let plan = launch::plan(input, context.caller(), &self.settings.home)?;
        let session = self.sessions.start(plan).await?;
        session.first_screen_drawn(context).await;
        let described = session.describe();
        let mut budget = Budget::default();
        budget.admits(&described);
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
        search::search_screen(&self.sessions, input, context).await
    }
}
