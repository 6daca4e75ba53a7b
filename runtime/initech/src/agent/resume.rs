//! Tracks an agent's conversation, so that its next run can resume it.

use tokio::task::spawn_blocking;

use super::{Agent, Run};
use crate::config::AgentType;
use crate::conversation::{self, Conversation, Start};

impl Agent {
    /// Chooses the conversation for the next run. Also returns a notice if the stored conversation
    /// is dropped although no fresh start was requested.
    pub(super) async fn choose_start(&self, is_fresh: bool) -> (Start, Option<String>) {
        let mut stored = self.conversation.lock().await;
        if is_fresh {
            self.store_conversation(&mut stored, None).await;
        }
        let (id, notice) = match stored.clone().filter(|_| conversation::is_resumable(&self.role)) {
            None => (None, None),
            Some(Conversation { scope, .. }) if scope != conversation::scope(&self.role) => (
                None,
                Some(format!("has a new conversation, because the last one belongs to {scope}")),
            ),
            Some(Conversation { id, .. })
                if AgentType::of(&self.role.command) == AgentType::Gemini =>
            {
                let (role, environment) = (self.role.clone(), self.settings.environment.clone());
                let follow = move || conversation::follow_gemini_clears(&role, &environment, id);
                (spawn_blocking(follow).await.ok(), None)
            }
            Some(Conversation { id, .. }) => (Some(id), None),
        };
        (Start::choose(&self.role, id, is_fresh), notice)
    }

    /// Stores the id of the run's conversation once it has had a turn. Before that, the program
    /// cannot resume the new conversation, so the previous id is kept.
    pub(super) async fn record_conversation(&self, run: &Run) {
        if !conversation::is_resumable(&self.role) || !run.channel.progress().has_had_turn {
            return;
        }
        let mut stored = self.conversation.lock().await;
        if run.terminal.state().exit.is_some() && run.channel.progress().is_recorded {
            return;
        }
        let (role, note, terminal) = (self.role.clone(), run.channel.note(), run.terminal.clone());
        // The config may have changed since an adopted program began.
        let scope = note.scope.clone();
        let is_recorded = note.progress.is_recorded;
        let find = move || {
            let found = conversation::current_id(&role, &note, &terminal.pids());
            // An exiting program deletes its session files. If an id was already stored, do not
            // fall back to the id from launch, which a `/clear` may have replaced.
            found.or_else(|| note.start.id().filter(|_| !is_recorded).map(str::to_owned))
        };
        if let Ok(Some(id)) = spawn_blocking(find).await {
            self.store_conversation(&mut stored, Some(Conversation { id, scope })).await;
            run.channel.record(|progress| progress.is_recorded = true);
        }
    }

    async fn store_conversation(
        &self,
        stored: &mut Option<Conversation>,
        new: Option<Conversation>,
    ) {
        if *stored != new {
            stored.clone_from(&new);
            if let Err(error) = self.store.set_conversation(self.name(), new).await {
                self.log.add(error.message());
            }
        }
    }
}
