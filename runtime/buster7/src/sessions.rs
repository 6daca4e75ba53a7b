//! The list of sessions: finding, adding, ending and watching them.

use std::sync::Arc;

use specsmith_mcp::{Error, Result};
use tokio::sync::{Mutex, watch};
use tokio::task::{JoinSet, spawn_blocking};

use crate::api::ErrorCode;
use crate::launch::Plan;
use crate::{Session, budget};

const MAX_SESSIONS: usize = 500;
/// How many names an error offers in place of an unknown one.
const NAMES_OFFERED: usize = 20;

/// Every session of a daemon, oldest first.
#[derive(Default)]
pub struct Sessions {
    list: watch::Sender<Vec<Arc<Session>>>,
    /// Held while a session starts, so that two cannot take one name.
    admission: Mutex<Admission>,
}

#[derive(Default)]
struct Admission {
    unnamed: u64,
    is_closed: bool,
}

impl Sessions {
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
            return Err(ErrorCode::TerminalFailed
                .error("The daemon is stopping. Try again once it has stopped."));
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
        let session = Arc::new(spawn_blocking(|| Session::start(plan, name)).await??);
        self.list.send_modify(|list| list.push(Arc::clone(&session)));
        Ok(session)
    }

    /// Ends all of these sessions or, if one is unknown, none. Gives their ids.
    pub(crate) async fn kill(&self, ids_or_names: &[String]) -> Result<Vec<String>> {
        let mut doomed: Vec<Arc<Session>> = Vec::new();
        for id_or_name in ids_or_names {
            let session = self.find(id_or_name).map_err(|error| {
                Error::with_code(error.code(), format!("{error} Nothing was killed."))
            })?;
            if !doomed.iter().any(|other| Arc::ptr_eq(other, &session)) {
                doomed.push(session);
            }
        }
        Ok(self.end(doomed).await)
    }

    pub(crate) async fn close(&self) {
        self.admission.lock().await.is_closed = true;
        self.end(self.all()).await;
    }

    /// A session stays listed until its processes are gone.
    async fn end(&self, doomed: Vec<Arc<Session>>) -> Vec<String> {
        let ids: Vec<_> = doomed.iter().map(|session| session.id().to_owned()).collect();
        let stop = |session: Arc<Session>| async move { session.terminal().stop().await };
        doomed.into_iter().map(stop).collect::<JoinSet<()>>().join_all().await;
        self.list.send_modify(|list| list.retain(|kept| !ids.iter().any(|id| id == kept.id())));
        ids
    }

    fn get(&self, id_or_name: &str) -> Option<Arc<Session>> {
        let list = self.list.borrow();
        list.iter().find(|one| one.id() == id_or_name || one.name() == id_or_name).cloned()
    }

    fn not_found(&self, id_or_name: &str) -> Error {
        let all = self.all();
        let names: Vec<_> = all.iter().take(NAMES_OFFERED).map(|one| one.name()).collect();
        let advice = match all.len() {
            0 => "There are none; start one with new_session.".to_owned(),
            1..=NAMES_OFFERED => format!("Use one of: {}.", names.join(", ")),
            count => format!("list_sessions shows all {count}."),
        };
        let wanted = budget::abridged(id_or_name, 100);
        ErrorCode::SessionNotFound
            .error(format!("No session has the id or name '{wanted}'. {advice}"))
    }
}
