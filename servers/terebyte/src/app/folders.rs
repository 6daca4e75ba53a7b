//! The folders that the app syncs for as long as it is running and unlocked.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specsmith_mcp::{Error, Result};
use terebyte_core::member::{
    EMPTIED, FolderWatcher, LocalFiles, Member, Report, SyncEvent, SyncedFolder,
};
use tokio::sync::watch;

use super::{App, Input, Reply};

const MAX_RECENT: usize = 20;
const MAX_LISTED_FOLDERS: usize = 500;
/// The maximum number of lines that a page is sent from each list in a report.
const MAX_REPORT_LINES: usize = 200;

#[derive(Default)]
pub struct Folders(Mutex<Vec<Running>>);

struct Running {
    folder: SyncedFolder,
    status: Arc<Mutex<Status>>,
    /// `None` if the watcher could not start. The next `resume` tries again.
    watcher: Option<FolderWatcher>,
}

#[derive(Clone, Default, Serialize)]
struct Status {
    state: Progress,
    problem: String,
    /// The reports of the latest passes, newest first.
    recent: VecDeque<String>,
    /// The reports of conflicts and other warnings, which stay until the member dismisses them.
    unread: VecDeque<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "snake_case")]
enum Progress {
    #[default]
    Starting,
    InStep,
    SomeFailed,
    Emptied,
    Paused,
}

#[derive(Deserialize)]
struct Choice {
    room: String,
    local: String,
    path: Option<String>,
}

#[derive(Deserialize)]
struct Browsed {
    local: String,
}

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/folders/browse", post(browse))
        .route("/folders/plan", post(plan))
        .route("/folders/keep", post(keep))
        .route("/folders/stop", post(stop))
        .route("/folders/dismiss", post(dismiss))
}

impl Folders {
    /// Starts a watcher for each synced folder that has none, and returns the status of all of
    /// them.
    pub fn resume(&self, member: &Member, changes: &watch::Sender<()>) -> Value {
        let mut running = self.0.lock();
        // While the keys are locked the list cannot be read, so every watcher stops.
        let listed = member.synced_folders().unwrap_or_default();
        running.retain(|each| each.watcher.is_some() && listed.contains(&each.folder));
        for folder in &listed {
            if running.iter().all(|each| each.folder != *folder) {
                running.push(Running::start(member, folder.clone(), changes.clone()));
            }
        }
        let describe =
            |each: &Running| json!({"folder": each.folder, "status": *each.status.lock()});
        running.iter().map(describe).collect()
    }

    /// Stops them all, and keeps them stopped while `close` forgets the keys.
    pub fn stop_while<T>(&self, close: impl FnOnce() -> T) -> T {
        let mut running = self.0.lock();
        running.clear();
        close()
    }
}

impl Running {
    fn start(member: &Member, folder: SyncedFolder, changes: watch::Sender<()>) -> Self {
        let status = Arc::<Mutex<Status>>::default();
        let shared = status.clone();
        let watcher = member.start_sync_watcher(folder.as_local_files(), move |event| {
            shared.lock().record(event);
            changes.send_replace(());
        });
        let watcher = watcher.map_err(|error| status.lock().record(SyncEvent::Problem(error))).ok();
        Self { folder, status, watcher }
    }
}

impl Status {
    fn record(&mut self, event: SyncEvent) {
        let keep = |list: &mut VecDeque<String>, text: String| {
            if !text.is_empty() && list.front() != Some(&text) {
                list.push_front(text);
                list.truncate(MAX_RECENT);
            }
        };
        match event {
            SyncEvent::Started(report) | SyncEvent::Changed(report) => {
                let failed = report.has_failures();
                self.state = if failed { Progress::SomeFailed } else { Progress::InStep };
                self.problem.clear();
                keep(&mut self.recent, shorten(&report));
                keep(&mut self.unread, shorten(&report.warnings()));
            }
            SyncEvent::Problem(error) => {
                let is_emptied = error.code() == EMPTIED;
                self.state = if is_emptied { Progress::Emptied } else { Progress::Paused };
                self.problem = error.to_string();
            }
            SyncEvent::Warning(text) => keep(&mut self.unread, text),
        }
    }
}

impl Choice {
    fn with<T>(&self, is_dry_run: bool, act: impl FnOnce(LocalFiles) -> Result<T>) -> Result<T> {
        let (local, path) = (&expand(&self.local)?, self.path.as_deref());
        act(LocalFiles { room: &self.room, local, path, is_dry_run })
    }
}

/// Lists the subfolders of a local folder. A browser never reveals a folder's path to a page, so
/// the page builds its own folder picker from these lists.
async fn browse(State(app): State<Arc<App>>, Input(request): Input<Browsed>) -> Reply {
    let list = move |_: &App| {
        let cannot = |why| Error::new(format!("Cannot open {}: {why}.", request.local));
        let local = expand(&request.local)?.canonicalize().map_err(cannot)?;
        let entries = fs::read_dir(&local).map_err(cannot)?.flatten();
        let folders = entries.filter(|entry| entry.path().is_dir());
        let names = folders.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort_by_cached_key(|name| name.to_lowercase());
        names.truncate(MAX_LISTED_FOLDERS);
        let parent = local.parent().map(Path::to_string_lossy);
        Ok(json!({"local": local.to_string_lossy(), "parent": parent, "folders": names}))
    };
    app.blocking(list).await.map(Json)
}

async fn plan(State(app): State<Arc<App>>, Input(choice): Input<Choice>) -> Reply {
    let plan = move |app: &App| match choice.with(true, |folder| app.member.sync(folder, &|_| {})) {
        Err(error) if error.code() == EMPTIED => {
            Ok("This folder has been emptied, so the room's files will be fetched again."
                .to_owned())
        }
        report => Ok(shorten(&report?)),
    };
    Ok(Json(json!({"plan": app.blocking(plan).await?})))
}

async fn keep(State(app): State<Arc<App>>, Input(choice): Input<Choice>) -> Reply {
    change(app, move |app| {
        let folder = choice.with(false, |folder| app.member.add_synced_folder(folder))?;
        // If the folder was already being synced, dropping its watcher makes it restart at once.
        app.folders.0.lock().retain(|each| each.folder != folder);
        Ok(())
    })
    .await
}

async fn stop(State(app): State<Arc<App>>, Input(folder): Input<SyncedFolder>) -> Reply {
    change(app, move |app| app.member.remove_synced_folder(&folder)).await
}

async fn dismiss(State(app): State<Arc<App>>, Input(folder): Input<SyncedFolder>) -> Reply {
    change(app, move |app| {
        let running = app.folders.0.lock();
        let matching = running.iter().filter(|each| each.folder == folder);
        matching.for_each(|each| each.status.lock().unread.clear());
        Ok(())
    })
    .await
}

/// Runs `work`, then sends the folders' status to the caller and to every open page.
async fn change(app: Arc<App>, work: impl FnOnce(&App) -> Result<()> + Send + 'static) -> Reply {
    let changed = |app: &App| {
        work(app)?;
        let folders = app.resume_folders();
        app.changes.send_replace(());
        Ok(json!({"folders": folders}))
    };
    app.blocking(changed).await.map(Json)
}

/// Expands `~` in a typed path. A relative path is refused, because the member does not know the
/// app's working directory.
fn expand(typed: &str) -> Result<PathBuf> {
    let path = Path::new(typed.trim());
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => Ok(home.join(rest)),
        _ if path.is_absolute() => Ok(path.to_owned()),
        _ => Err(Error::new("Give the folder's whole path, beginning with / or ~/.")),
    }
}

/// Truncates each list in the report separately, so that a long list cannot hide a conflict that
/// comes after it.
fn shorten(report: &Report) -> String {
    let (details, mut text, mut listed) = (report.details(), String::new(), 0);
    for line in details.trim_start().lines() {
        listed = if line.starts_with(' ') { listed + 1 } else { 0 };
        match listed.cmp(&MAX_REPORT_LINES) {
            std::cmp::Ordering::Less => text.extend([line, "\n"]),
            std::cmp::Ordering::Equal => text += "  and more\n",
            std::cmp::Ordering::Greater => {}
        }
    }
    text
}
