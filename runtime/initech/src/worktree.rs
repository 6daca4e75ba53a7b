//! An agent's own worktree and its latest git status. Nothing here deletes a worktree or its
//! branch.

mod create;
mod diff;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use specsmith_git::{self as git, Base, Comparison, Config};
use specsmith_terminal::Terminal;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::config::WorktreePlan;
use crate::log::Log;

/// How long a status request waits for git before it reports the previous counts.
const STATUS_TIMEOUT: Duration = Duration::from_millis(250);
/// The minimum interval between two refreshes triggered by an agent's output.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_secs(2);

pub struct Worktree {
    plan: WorktreePlan,
    log: Log,
    /// Held while git reads the worktree.
    refresh_lock: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// When the last refresh began, and its result.
    last: Option<(Instant, git::Result<Changes>)>,
    refreshing_since: Option<Instant>,
}

/// What an agent has changed since its branch diverged from its base.
#[derive(Clone, PartialEq, Eq)]
pub struct Changes {
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
    /// The number of changed files, whether committed or not.
    pub files: u64,
    pub commits: Option<u64>,
    pub is_merged: bool,
}

impl Worktree {
    pub fn new(plan: WorktreePlan, log: Log) -> Arc<Self> {
        git::withhold_variable(crate::variables::TOKEN);
        Arc::new(Self { plan, log, refresh_lock: ().into(), state: Mutex::default() })
    }

    pub fn folder(&self) -> &Path {
        &self.plan.folder
    }

    /// Where the agent's program starts.
    pub fn start(&self) -> PathBuf {
        self.plan.folder.iter().chain(&self.plan.start).collect()
    }

    /// The changes found by the last refresh.
    pub fn changes(&self) -> Option<Changes> {
        self.state.lock().last.as_ref()?.1.clone().ok()
    }

    /// Why [`Self::changes`] is missing, or is older than `asked`.
    pub fn problem(&self, asked: Instant) -> Option<String> {
        match &self.state.lock().last {
            Some((_, Err(error))) => Some(error.to_string()),
            Some((began, _)) if *began >= asked => None,
            Some((began, _)) => Some(format!(
                "git is still reading it. These counts are from {} s ago.",
                began.elapsed().as_secs()
            )),
            None => Some("git is still reading it.".into()),
        }
    }

    /// Refreshes the changes, but stops waiting if git is slow.
    pub async fn refresh_briefly(self: Arc<Self>, asked: Instant) {
        let spent = self.state.lock().refreshing_since.map(|since| since.elapsed());
        let remaining = STATUS_TIMEOUT.saturating_sub(spent.unwrap_or_default());
        let _ = timeout(remaining, tokio::spawn(self.refresh(asked))).await;
    }

    /// Refreshes the changes after each burst of output, until the program ends. Git is not run
    /// while the agent is idle.
    pub async fn follow(self: Arc<Self>, terminal: Arc<Terminal>) {
        let mut output = terminal.changes();
        loop {
            output.mark_unchanged();
            let (began, has_ended) = (Instant::now(), terminal.state().exit.is_some());
            self.clone().refresh(began).await;
            // In a large repository, pause long enough that git runs at most a tenth of the time.
            let pause = MIN_REFRESH_INTERVAL.max(began.elapsed() * 10);
            if has_ended || output.changed().await.is_err() {
                return;
            }
            sleep(pause).await;
        }
    }

    /// Concurrent callers share one run of git.
    async fn refresh(self: Arc<Self>, asked: Instant) {
        let _refreshing = self.refresh_lock.lock().await;
        if self.state.lock().last.as_ref().is_some_and(|(began, _)| *began >= asked) {
            return;
        }
        let (began, before, worktree) = (Instant::now(), self.changes(), self.clone());
        self.state.lock().refreshing_since = Some(began);
        let read = spawn_blocking(move || worktree.compare(count)).await;
        let read = read.unwrap_or_else(|fault| Err(git::Error::Failed(fault.to_string())));
        *self.state.lock() = State { last: Some((began, read)), refreshing_since: None };
        if self.changes() != before {
            self.log.notify_watchers();
        }
    }

    /// Compares the worktree with its base, and calls `ask` with the comparison and the base's
    /// name. Blocks.
    fn compare<T>(
        &self,
        ask: impl FnOnce(&Comparison, Option<&str>) -> git::Result<T>,
    ) -> git::Result<T> {
        let WorktreePlan { repository, folder, .. } = &self.plan;
        let all = git::checkouts(repository)?;
        let checkout = all.iter().find(|one| one.path == *folder && folder.is_dir());
        let checkout = checkout.ok_or_else(|| {
            let folder = folder.display();
            git::Error::Failed(format!("There is no worktree at {folder}. A restart makes one."))
        })?;
        let config = &Config::of(folder)?;
        let base = Base::of(repository, checkout, &all, config)?;
        let divergence = base.as_ref().map(|base| base.divergence(repository, checkout));
        let divergence = divergence.transpose()?.flatten();
        let name = base.as_ref().filter(|_| divergence.is_some()).map(|base| base.name.as_str());
        ask(&Comparison { checkout, config, divergence: divergence.as_deref() }, name)
    }
}

fn count(comparison: &Comparison, _base: Option<&str>) -> git::Result<Changes> {
    Ok(Changes {
        branch: comparison.checkout.branch.clone(),
        files: comparison.summary()?.changed_files,
        commits: comparison.divergence.map(|it| it.ahead),
        is_merged: comparison.divergence.is_some_and(|it| it.is_merged),
    })
}
