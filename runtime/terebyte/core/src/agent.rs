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
use std::sync::Arc;

use parking_lot::Mutex;
use specsmith_mcp::{Call, Context, Service, Spec, Tool, Value};
use tokio::runtime::Handle;

use self::bases::Bases;
use self::doors::Doors;
use self::news::Cursor;
pub use self::pair::{NewDoor, pair};
use self::session::Session;
use self::tools::Handlers;
use crate::Settings;

/// Answers the tools as one of a home's agents. Calls must come one at a time.
pub struct Agent {
    handlers: Arc<Handlers>,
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
        let handlers = Handlers { session: Mutex::new(session), told: Mutex::default(), pairing };
        Self { handlers: Arc::new(handlers) }
    }
}

impl Service for Agent {
    fn spec(&self) -> &'static Spec {
        &api::SPEC
    }

    fn instructions(&self) -> Option<String> {
        Service::instructions(&*self.handlers)
    }

    /// Every step of a call blocks, so the whole call changes threads, once.
    fn call<'a>(&'a self, tool: &'static Tool, arguments: Value, context: &'a Context) -> Call<'a> {
        let (handlers, call) = (self.handlers.clone(), context.clone());
        let answer = move || Handle::current().block_on(handlers.call(tool, arguments, &call));
        Box::pin(async move {
            let answered = tokio::task::spawn_blocking(answer).await;
            let told = mem::take(&mut *self.handlers.told.lock());
            // Nobody reads the reply to a cancelled call, so its news stays for the next.
            if !context.is_cancelled() {
                told.iter().for_each(Cursor::advance);
                context.on_delivery(move || told.iter().for_each(Cursor::mark_delivered));
            }
            answered.unwrap_or_else(|failure| std::panic::resume_unwind(Box::new(failure)))
        })
    }
}
