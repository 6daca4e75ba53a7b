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

use std::mem;
use std::sync::{Arc, Mutex};

use specsmith_mcp::{Call, Context, Service, Spec, Tool, Value};
use tokio::runtime::Handle;

use self::bases::Bases;
use self::doors::Doors;
pub use self::pair::{NewDoor, pair};
use self::session::Session;
use self::tools::Handlers;
use crate::Settings;
use crate::lock;

/// Answers the tools as one of a home's agents. Calls must come one at a time.
pub struct Agent(Arc<Handlers>);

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
        Self(Arc::new(Handlers { session: Mutex::new(session), unsent: Mutex::default(), pairing }))
    }

    /// Call once every reply so far has been written out, so that its news is not told again.
    pub fn replies_were_sent(&self) {
        for cursor in mem::take(&mut *lock(&self.0.unsent)) {
            if let Err(error) = cursor.store() {
                tracing::warn!("Some news may be told twice: {error}");
            }
        }
    }
}

impl Service for Agent {
    fn spec(&self) -> &'static Spec {
        &api::SPEC
    }

    fn instructions(&self) -> Option<String> {
        Service::instructions(&*self.0)
    }

    /// Every step of a call blocks, so the whole call changes threads, once.
    fn call<'a>(&'a self, tool: &'static Tool, arguments: Value, context: &'a Context) -> Call<'a> {
        let (handlers, context) = (self.0.clone(), context.clone());
        let answer = move || Handle::current().block_on(handlers.call(tool, arguments, &context));
        Box::pin(async move {
            let answered = tokio::task::spawn_blocking(answer).await;
            answered.unwrap_or_else(|failure| std::panic::resume_unwind(Box::new(failure)))
        })
    }
}
