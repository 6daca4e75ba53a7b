//! The list of sessions: adopting, finding, adding, ending and watching them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specsmith_mcp::{Error, Result};
use specsmith_terminal::{Adoption, Keepers};
use tokio::sync::{Mutex, watch};
use tokio::task::{JoinSet, spawn_blocking};

use crate::api::ErrorCode;
use crate::launch::Plan;
use crate::lost::{Cause, Lost};
use crate::{Session, budget};

const MAX_SESSIONS: usize = 500;
/// How many names an error offers in place of an unknown one.
const MAX_SUGGESTED_NAMES: usize = 20;

/// Every session of a daemon, oldest first.
pub struct Sessions {
    home: PathBuf,
    lost: parking_lot::Mutex<Lost>,
    list: watch::Sender<Vec<Arc<Session>>>,
    /// Held while a session starts, so that two cannot take one name.
    admission: Mutex<Admission>,
}

#[derive(Default)]
struct Admission {
    unnamed: u64,
    is_closed: bool,
}

/// Whether the home has sessions that are alive, with or without a daemon.
pub fn has_sessions(home: &Path) -> bool {
    keepers(home).count() > 0
}

/// Ends every session in a home, and says how many there were. Call it as the home's daemon, or
/// in place of one. It blocks until their processes are gone.
pub fn end_sessions(home: &Path) -> io::Result<usize> {
    let count = keepers(home).end_all()?;
    Lost::collect(home, &[], Cause::Stopped);
    Ok(count)
}

fn keepers(home: &Path) -> Keepers {
    Keepers::new(home.join("terminals"))
}

impl Sessions {
    /// Takes over the sessions of earlier daemons. Also says why any were left out.
    pub(crate) fn adopt(home: &Path) -> io::Result<(Self, Vec<String>)> {
        let Adoption { terminals, mut problems } = keepers(home).adopt()?;
        let mut list = Vec::new();
        for (terminal, note) in terminals {
            match Session::adopt(terminal, note, home) {
                Ok(session) => list.push(Arc::new(session)),
                Err(error) => problems.push(format!("A session was not adopted: {error}.")),
            }
        }
        list.sort_by_key(|session| session.created_at());
        let live: Vec<_> = list.iter().map(|session| session.folder()).collect();
        let cause = if problems.is_empty() { Cause::Vanished } else { Cause::NotAdopted };
        let lost = Lost::collect(home, &live, cause).into();
        let (home, list) = (home.to_owned(), watch::Sender::new(list));
        Ok((Self { home, lost, list, admission: Mutex::default() }, problems))
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        self.list.borrow().clone()
    }

    /// Fires when a session is added or removed.
    pub fn watch(&self) -> watch::Receiver<Vec<Arc<Session>>> {
        self.list.subscribe()
    }

    /// The session with this id or name.
    pub fn find(&self, id_or_name: &str) -> Result<Arc<Session>> {
        self.get(id_or_name).ok_or_else(|| self.not_found(id_or_name))
    }

    pub(crate) async fn start(&self, mut plan: Plan) -> Result<Arc<Session>> {
        let mut admission = self.admission.lock().await;
        if admission.is_closed {
            return Err(ErrorCode::TerminalFailed.error(
                "The daemon is stopping or restarting, so no session was made. Try again.",
            ));
        }
        if self.list.borrow().len() >= MAX_SESSIONS {
            return Err(ErrorCode::TooManySessions.error(format!(
                "The daemon holds {MAX_SESSIONS} sessions, exited ones included. End some with \
                 kill_sessions."
            )));
        }
        let name = match plan.name.take() {
            Some(name) if self.get(&name).is_some() => {
                return Err(ErrorCode::NameInUse.error(format!(
                    "A session is already named {name}. Use it, end it with kill_sessions, or \
                     choose another name."
                )));
            }
            Some(name) => name,
            None => loop {
                admission.unnamed += 1;
                let name = format!("term-{}", admission.unnamed);
                if self.get(&name).is_none() {
                    break name;
                }
            },
        };
        let keepers = keepers(&self.home);
        let session =
            Arc::new(spawn_blocking(move || Session::start(plan, name, &keepers)).await??);
        self.lost.lock().forget_name(&self.home, session.name());
        self.list.send_modify(|list| list.push(Arc::clone(&session)));
        Ok(session)
    }

    /// Ends all of these sessions or, if one is unknown, none. Gives their ids.
    pub(crate) async fn kill(&self, ids_or_names: &[String]) -> Result<Vec<String>> {
        let mut sessions: Vec<Arc<Session>> = Vec::new();
        for id_or_name in ids_or_names {
            let session = self.find(id_or_name).map_err(|error| {
                Error::with_code(error.code(), format!("{error} Nothing was killed."))
            })?;
            if !sessions.iter().any(|other| Arc::ptr_eq(other, &session)) {
                sessions.push(session);
            }
        }
        let ids = self.end(&sessions).await;
        sessions.iter().for_each(|session| drop(std::fs::remove_dir_all(session.folder())));
        Ok(ids)
    }

    pub(crate) async fn close(&self) {
        self.admission.lock().await.is_closed = true;
        self.end(&self.all()).await;
    }

    /// Refuses new sessions, and has the calls that are cut short from now on say why.
    pub(crate) async fn prepare_restart(&self) {
        self.admission.lock().await.is_closed = true;
        self.all().iter().for_each(|session| session.senders.prepare_restart());
    }

    /// A session stays listed until its processes are gone.
    async fn end(&self, sessions: &[Arc<Session>]) -> Vec<String> {
        let ids: Vec<_> = sessions.iter().map(|session| session.id().to_owned()).collect();
        let stop = |session: Arc<Session>| async move { session.terminal().stop().await };
        sessions.iter().cloned().map(stop).collect::<JoinSet<()>>().join_all().await;
        self.list.send_modify(|list| list.retain(|kept| !ids.iter().any(|id| id == kept.id())));
        ids
    }

    fn get(&self, id_or_name: &str) -> Option<Arc<Session>> {
        let list = self.list.borrow();
        list.iter().find(|one| one.id() == id_or_name || one.name() == id_or_name).cloned()
    }

    fn not_found(&self, id_or_name: &str) -> Error {
        let all = self.all();
        let names: Vec<_> = all.iter().take(MAX_SUGGESTED_NAMES).map(|one| one.name()).collect();
        let advice = match all.len() {
            0 => "There are none; start one with new_session.".to_owned(),
            1..=MAX_SUGGESTED_NAMES => format!("Use one of: {}.", names.join(", ")),
            count => format!("list_sessions shows all {count}."),
        };
        let wanted = budget::abridged(id_or_name, 100);
        let fate = self.lost.lock().explain(id_or_name).map_or(String::new(), |fate| fate + " ");
        ErrorCode::SessionNotFound
            .error(format!("No session has the id or name '{wanted}'. {fate}{advice}"))
    }
}
