//! The clients of an endpoint: those with a session, and those only seen lately.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::{CancellationToken, DropGuard};

use super::Token;
use crate::protocol::Connection;

/// Past this, the one that was quiet longest is forgotten, and must initialize again.
const MAX_REMEMBERED: usize = 4096;
const LATELY: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Clients {
    sessions: HashMap<String, Session>,
    sessionless: HashMap<String, Instant>,
}

pub struct Session {
    pub connection: Arc<Connection>,
    pub ended: CancellationToken,
    seen: Instant,
    _end_on_drop: DropGuard,
}

impl Clients {
    /// Gives the new session's id.
    pub fn open(&mut self, connection: Arc<Connection>) -> String {
        make_room(&mut self.sessions, |session| session.seen);
        let id = Token::generate().expose().to_owned();
        let ended = CancellationToken::new();
        let _end_on_drop = ended.clone().drop_guard();
        self.sessions
            .insert(id.clone(), Session { connection, ended, seen: Instant::now(), _end_on_drop });
        id
    }

    pub fn visit(&mut self, id: &str) -> Option<&Session> {
        let session = self.sessions.get_mut(id)?;
        session.seen = Instant::now();
        Some(session)
    }

    pub fn close(&mut self, id: &str) -> Option<Session> {
        self.sessions.remove(id)
    }

    pub fn note_sessionless(&mut self, name: String) {
        make_room(&mut self.sessionless, |seen| *seen);
        self.sessionless.insert(name, Instant::now());
    }

    pub fn count(&self) -> usize {
        let sessions = self.sessions.values().map(|session| &session.seen);
        sessions.chain(self.sessionless.values()).filter(|seen| seen.elapsed() < LATELY).count()
    }
}

fn make_room<T>(clients: &mut HashMap<String, T>, seen: impl Fn(&T) -> Instant) {
    if clients.len() >= MAX_REMEMBERED
        && let Some((quietest, _)) = clients.iter().min_by_key(|(_, client)| seen(client))
    {
        clients.remove(&quietest.clone());
    }
}
