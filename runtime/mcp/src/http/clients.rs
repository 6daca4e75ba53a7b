//! An endpoint's sessions, and its recent clients that have none.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::{CancellationToken, DropGuard};

use super::Token;
use crate::protocol::Connection;

/// Past this, the user with the most sessions loses the one that has been idle longest, and its
/// client must initialize again. So one user cannot push out the sessions of others.
const MAX_SESSIONS: usize = 4096;
/// Further clients without a session are served, but not counted.
const MAX_COUNTED_CLIENTS: usize = 4096;
/// How long after its last request a client is still counted.
const ACTIVE_TIME: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Clients {
    sessions: HashMap<String, Session>,
    sessionless: HashMap<String, Instant>,
}

pub struct Session {
    pub connection: Arc<Connection>,
    pub ended: CancellationToken,
    /// The subject of the user who opened it. For anyone else it does not exist.
    owner: Option<String>,
    seen: Instant,
    _end_on_drop: DropGuard,
}

impl Clients {
    /// Gives the new session's id.
    pub fn open(&mut self, connection: Arc<Connection>, user: Option<&str>) -> String {
        if self.sessions.len() >= MAX_SESSIONS {
            self.evict_session();
        }
        let id = Token::generate().expose().to_owned();
        let (ended, owner) = (CancellationToken::new(), user.map(str::to_owned));
        let _end_on_drop = ended.clone().drop_guard();
        let session = Session { connection, ended, owner, seen: Instant::now(), _end_on_drop };
        self.sessions.insert(id.clone(), session);
        id
    }

    pub fn visit(&mut self, id: &str, user: Option<&str>) -> Option<&Session> {
        let session = self.sessions.get_mut(id).filter(|one| one.owner.as_deref() == user)?;
        session.seen = Instant::now();
        Some(session)
    }

    pub fn close(&mut self, id: &str, user: Option<&str>) -> Option<Session> {
        self.visit(id, user)?;
        self.sessions.remove(id)
    }

    pub fn note_sessionless(&mut self, name: String) {
        let clients = &mut self.sessionless;
        if clients.len() >= MAX_COUNTED_CLIENTS && !clients.contains_key(&name) {
            clients.retain(|_, seen| seen.elapsed() < ACTIVE_TIME);
            if clients.len() >= MAX_COUNTED_CLIENTS {
                return;
            }
        }
        clients.insert(name, Instant::now());
    }

    pub fn count(&self) -> usize {
        let sessions = self.sessions.values().map(|session| &session.seen);
        let all = sessions.chain(self.sessionless.values());
        all.filter(|seen| seen.elapsed() < ACTIVE_TIME).count()
    }

    fn evict_session(&mut self) {
        let mut counts = HashMap::<_, isize>::new();
        self.sessions.values().for_each(|one| *counts.entry(&one.owner).or_default() += 1);
        let evicted = self.sessions.iter().min_by_key(|(_, one)| (-counts[&one.owner], one.seen));
        if let Some(id) = evicted.map(|(id, _)| id.clone()) {
            self.sessions.remove(&id);
        }
    }
}
