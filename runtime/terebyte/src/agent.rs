//! The agent's side: its doors, its tools, and what the server adds to their replies.

mod bases;
mod board;
mod claims;
mod door;
mod doors;
mod excerpt;
pub mod image;
mod news;
mod pair;
mod reading;
mod refusals;
mod replacement;
mod saving;
mod search;
mod session;
mod store;
mod tools;
mod view;
mod wording;

pub mod api {
    specsmith_mcp::include_spec!("terebyte");
}

use std::mem;
use std::sync::{Arc, Mutex};

use specsmith_mcp::Result;

use self::bases::Bases;
use self::doors::Doors;
use self::news::Cursor;
pub use self::pair::{NewDoor, pair};
use self::session::{Session, Visit};
use crate::Settings;
use crate::lock;

/// Answers the tools as one of a home's agents. Calls must come one at a time.
pub struct Agent {
    session: Arc<Mutex<Session>>,
    /// The news in replies that may not have left this process yet.
    unsent: Mutex<Vec<Cursor>>,
    /// The shell command that gives this agent a door.
    pairing: Option<String>,
}

impl Agent {
    /// For a server, which follows its rooms and remembers what it has read until it ends.
    pub fn for_server(settings: Settings, name: Option<String>, pairing: String) -> Self {
        let doors = Doors::new(settings, name).following();
        Self::new(Session::new(doors, Bases::InMemory(Default::default())), Some(pairing))
    }

    /// For one command, which keeps what it has read in the home.
    pub fn for_command(settings: Settings, name: Option<String>) -> Self {
        Self::new(Session::new(Doors::new(settings, name), Bases::InHome), None)
    }

    fn new(session: Session, pairing: Option<String>) -> Self {
        Self { session: Arc::new(Mutex::new(session)), unsent: Mutex::default(), pairing }
    }

    /// Call once every reply so far has been written out, so that its news is not told again.
    pub fn replies_were_sent(&self) {
        for cursor in mem::take(&mut *lock(&self.unsent)) {
            if let Err(error) = cursor.store() {
                tracing::warn!("Some news may be told twice: {error}");
            }
        }
    }

    /// Runs `work` where it may block.
    async fn in_session<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Session) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let session = self.session.clone();
        tokio::task::spawn_blocking(move || work(&mut lock(&session))).await?
    }

    async fn in_room<T: Send + 'static>(
        &self,
        room: Option<String>,
        work: impl FnOnce(&mut Visit) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.in_session(move |session| work(&mut session.visit(room.as_deref())?)).await
    }
}
