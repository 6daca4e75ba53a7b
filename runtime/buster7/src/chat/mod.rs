//! The one conversation that agents and people share.

mod listener;
mod messages;

use std::sync::Arc;

use parking_lot::Mutex;
use specsmith_mcp::{Context, Result, Via};
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep_until;

use self::listener::{Listener, PERSON};
use self::messages::Post;
use crate::api::{ChatInput, ChatOutput, Message};
use crate::store::Store;
use crate::{Revisions, Sessions, names, watcher, workspaces};

/// A reply has room for this many ids beside its messages.
const MAX_WAITING_SHOWN: usize = 50;

/// The ids of the messages whose answers calls are waiting for.
pub type Awaited = Mutex<Vec<u64>>;

pub struct Chat<'a> {
    pub store: &'a Arc<Store>,
    pub sessions: &'a Sessions,
    pub revisions: &'a watch::Sender<Revisions>,
    pub awaited: &'a Awaited,
}

impl Chat<'_> {
    pub async fn call(&self, input: ChatInput, context: &Context) -> Result<ChatOutput> {
        names::check("from", input.from.as_deref())?;
        names::check("to", input.to.as_deref())?;
        let deadline = watcher::deadline(context, input.timeout);
        let mut changes = self.revisions.subscribe();
        let own_name = input.from.or_else(|| session_name(self.sessions, context));
        let (is_named, name) =
            (own_name.is_some(), own_name.unwrap_or_else(|| shared_name(context)));
        let (question, mut after) = match (input.text, input.reply_to) {
            (Some(text), reply_to) => {
                let post =
                    Post { from: name.clone(), via: context.via(), text, to: input.to, reply_to };
                let posted = self.blocking(|store| messages::post(store, post)).await?;
                self.announce();
                let before = posted.id - 1;
                (Some(posted), input.after.or(Some(before)))
            }
            (None, Some(id)) => (
                Some(self.blocking(move |store| messages::get(store, id)).await?),
                input.after.or(Some(id)),
            ),
            (None, None) => (None, input.after),
        };
        let mut page = if input.timeout.is_zero() {
            self.read(after, input.limit).await?
        } else {
            if after.is_none() {
                after = Some(self.read(None, 1).await?.last_id);
            }
            let cwd = context.caller().map(|caller| caller.cwd.clone());
            let place = self
                .blocking(|store| Ok(cwd.and_then(|cwd| workspaces::holding(store, &cwd))))
                .await?;
            let _shown = question.as_ref().map(|question| self.show_waiting(question));
            let listener = Listener { name, is_named, place, question };
            loop {
                let page = self.read(after, input.limit).await?;
                if page.truncated || page.messages.iter().any(|message| listener.wakes_for(message))
                {
                    break page;
                }
                tokio::select! {
                    () = context.cancelled() => break page,
                    () = sleep_until(deadline.into()) => break page,
                    changed = changes.changed() => changed?,
                }
                // An `after` beyond the newest message must not hide the next one.
                after = after.min(Some(page.last_id));
            }
        };
        let waiting: Vec<_> = self.awaited.lock().iter().take(MAX_WAITING_SHOWN).copied().collect();
        page.waiting = Some(waiting).filter(|ids| !ids.is_empty());
        Ok(page)
    }

    async fn read(&self, after: Option<u64>, limit: u64) -> Result<ChatOutput> {
        self.blocking(move |store| messages::read(store, after, limit)).await
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = Arc::clone(self.store);
        spawn_blocking(move || work(&store)).await?
    }

    fn show_waiting(&self, question: &Message) -> Waiting<'_> {
        self.awaited.lock().push(question.id);
        self.announce();
        Waiting { chat: self, id: question.id }
    }

    fn announce(&self) {
        self.revisions.send_modify(|revisions| revisions.chat += 1);
    }
}

/// Lists a question as awaited until it is dropped.
struct Waiting<'a> {
    chat: &'a Chat<'a>,
    id: u64,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let mut awaited = self.chat.awaited.lock();
        if let Some(at) = awaited.iter().position(|id| *id == self.id) {
            awaited.remove(at);
        }
        self.chat.announce();
    }
}

/// A program that runs in a session speaks under that session's name.
pub fn session_name(sessions: &Sessions, context: &Context) -> Option<String> {
    let id = context.caller()?.env.get("B7_SESSION")?;
    sessions.find(id).ok().map(|session| session.name().to_owned())
}

/// The name of any caller that has none of its own.
pub fn shared_name(context: &Context) -> String {
    match context.via() {
        Via::Mcp => "agent".to_owned(),
        Via::Cli | Via::Page => PERSON.to_owned(),
    }
}
