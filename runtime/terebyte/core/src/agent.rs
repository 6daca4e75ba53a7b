//! The agent's side: its doors, its tools, and what the server adds to their replies.

mod bases;
mod board;
mod claims;
mod copying;
mod door;
mod doors;
mod excerpt;
mod moving;
mod news;
mod pair;
mod piped;
mod reading;
mod recent;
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

use std::sync::Arc;

use parking_lot::Mutex;

use self::bases::Bases;
use self::doors::Doors;
pub use self::pair::{NewDoor, pair};
pub use self::piped::PipedRead;
use self::session::Session;
use crate::Settings;

/// Answers the tools as one of a home's agents. Calls must come one at a time.
pub struct Agent {
    session: Arc<Mutex<Session>>,
    /// The shell command that gives this agent a door.
    pairing: Option<String>,
}

impl Agent {
    /// An agent for an MCP server. It follows its rooms live, and remembers in memory what it has
    /// read.
    pub fn for_server(settings: Settings, name: Option<String>, pairing: String) -> Self {
        let doors = Doors::new(settings, name).following();
        Self::new(Session::new(doors, Bases::InMemory(Default::default())), Some(pairing))
    }

    /// An agent for a single command. It records what it has read in the home folder.
    pub fn for_command(settings: Settings, name: Option<String>) -> Self {
        Self::new(Session::new(Doors::new(settings, name), Bases::InHome), None)
    }

    fn new(session: Session, pairing: Option<String>) -> Self {
        Self { session: Arc::new(Mutex::new(session)), pairing }
    }
}
