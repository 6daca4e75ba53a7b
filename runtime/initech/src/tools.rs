//! The handler of each tool.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use specsmith_mcp::{Context, Error, Result};
use specsmith_terminal::{Key, KeyCode};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;

use crate::access::{check_message, require_supervisor};
use crate::agent::Agent;
use crate::api;
use crate::conversation::{self, Start};
use crate::excerpt::{DIFF_BYTES, REPLY_BYTES, counted};
use crate::fleet::Fleet;
use crate::queue::Sent;

pub const WAIT_CUT_SHORT: &str = "The wait was cut short, as by a reload of initech. Ask again.";

#[specsmith_mcp::tools(initech)]
impl api::Tools for Fleet {
    async fn initech_peek(&self, input: api::InitechPeekInput, _: &Context) -> Result<String> {
        let agent = self.agent(&input.agent)?;
        if input.diff {
            return agent.diff(input.path, REPLY_BYTES).await;
        }
        if input.path.is_some() {
            return Err(Error::invalid_arguments(
                "path narrows a diff. Set diff, or leave it out.",
            ));
        }
        Ok(spawn_blocking(move || agent.last_text(input.lines, REPLY_BYTES)).await?)
    }

    async fn initech_patrol(
        &self,
        input: api::InitechPatrolInput,
        _: &Context,
    ) -> Result<BTreeMap<String, String>> {
        let agents = self.agents();
        let share = REPLY_BYTES / agents.len().max(1);
        let read =
            move |agent: Arc<Agent>| (agent.name().into(), agent.last_text(input.lines, share));
        Ok(spawn_blocking(move || agents.into_iter().map(read).collect()).await?)
    }

    async fn initech_status(
        &self,
        input: api::InitechStatusInput,
        context: &Context,
    ) -> Result<Vec<api::AgentStatus>> {
        let awaited = input.wait_for.iter().flatten().map(|name| self.agent(name));
        let awaited = awaited.collect::<Result<Vec<_>>>()?;
        if !awaited.is_empty() {
            let mut changes = self.changes();
            let one_settles = async {
                while !awaited.iter().any(|agent| agent.has_settled())
                    && changes.changed().await.is_ok()
                {}
            };
            tokio::select! {
                biased;
                _ = timeout(input.timeout, one_settles) => {}
                // An early reply would be taken to mean that an agent has settled.
                () = context.cancelled() => return Err(Error::new(WAIT_CUT_SHORT)),
            }
        }
        let (agents, asked) = (self.agents(), Instant::now());
        let worktrees = agents.iter().filter_map(|agent| agent.worktree.clone());
        let refreshes: JoinSet<_> = worktrees.map(|it| it.refresh_briefly(asked)).collect();
        refreshes.join_all().await;
        Ok(spawn_blocking(move || agents.iter().map(|agent| agent.status(asked)).collect()).await?)
    }

    async fn initech_send(
        &self,
        input: api::InitechSendInput,
        context: &Context,
    ) -> Result<String> {
        let agent = self.agent(&input.agent)?;
        let (name, keys) = (agent.name(), input.keys.unwrap_or_default());
        if input.message.is_empty() == keys.is_empty() {
            return Err(Error::invalid_arguments(
                "Nothing was sent. Give either a message, or keys with an empty message.",
            ));
        }
        if !keys.is_empty() {
            require_supervisor(&self.roster, context, "press keys")?;
            let parsed = keys.iter().map(|key| key.parse()).collect::<Result<Vec<Key>, _>>()?;
            agent.press(&parsed).await?;
            return Ok(format!("Delivered to {name}: pressed {}.", keys.join(", ")));
        }
        check_message(&self.roster, context, &agent, &input.message)?;
        Ok(match agent.send(input.message, input.enter).await? {
            Sent::Delivered if input.enter => format!("Delivered to {name}."),
            Sent::Delivered => format!("Delivered to {name}, and left unsubmitted in its input."),
            Sent::Queued { position, reason } => format!(
                "Queued for {name} (number {position} in line): {reason}. It will be delivered when \
                 that is safe; do not send it again."
            ),
        })
    }

    async fn initech_at(&self, input: api::InitechAtInput, context: &Context) -> Result<String> {
        let agent = self.agent(&input.agent)?;
        check_message(&self.roster, context, &agent, &input.message)?;
        let (id, due) = self.timers.set(&agent, input.message, input.delay).await?;
        let (name, delay) = (agent.name(), humantime::format_duration(input.delay));
        Ok(format!("Timer {id} will send the message to {name} at {due:.0}, in {delay}."))
    }

    async fn initech_restart(
        &self,
        input: api::InitechRestartInput,
        _: &Context,
    ) -> Result<String> {
        let (agent, name) = (self.agent(&input.agent)?, &input.agent);
        if input.fresh && conversation::chooses_its_own(agent.role()) {
            return Err(Error::new(format!(
                "{name} was not restarted, because its command in initech.yaml chooses its \
                 conversation. Take that argument out and run `initech reload`, or leave out fresh."
            )));
        }
        Ok(match agent.restart(input.fresh).await? {
            Start::Resume(_) => format!(
                "Restarted {name}. It is resuming its conversation, and its status gets a notice \
                 if that fails."
            ),
            _ => format!("Restarted {name}."),
        })
    }

    async fn initech_stop(&self, input: api::InitechStopInput, _: &Context) -> Result<String> {
        Ok(match self.agent(&input.agent)?.stop().await {
            true => format!("Stopped {}.", input.agent),
            false => format!("{} was already stopped.", input.agent),
        })
    }

    async fn initech_start(&self, input: api::InitechStartInput, _: &Context) -> Result<String> {
        Ok(match self.agent(&input.agent)?.start().await? {
            true => format!("Started {}.", input.agent),
            false => format!("{} was already running.", input.agent),
        })
    }

    async fn initech_add(&self, input: api::InitechAddInput, _: &Context) -> Result<String> {
        let (agent, held) = self.roster.add(self.config(), &input.role).await?;
        let name = agent.name();
        Ok(match held.queued + held.timers {
            0 => format!("Added {name}."),
            kept => format!(
                "Added {name}. It will get {} left for an earlier agent of that name.",
                counted(kept, "message")
            ),
        })
    }

    async fn initech_remove(&self, input: api::InitechRemoveInput, _: &Context) -> Result<String> {
        let agent = self.agent(&input.agent)?;
        let (name, held) = (agent.name(), agent.queue.summary());
        agent.remove().await?;
        self.roster.remove(&agent);
        Ok(match held.queued + held.timers {
            0 => format!("Removed {name}. Its files are untouched."),
            lost => format!(
                "Removed {name}, discarding {}. Its files are untouched.",
                counted(lost, "queued or timed message")
            ),
        })
    }

    async fn diff(&self, input: api::DiffInput, _: &Context) -> Result<String> {
        self.agent(&input.agent)?.diff(input.path, DIFF_BYTES).await
    }

    async fn bead(&self, input: api::BeadInput, _: &Context) -> Result<String> {
        let agent = self.agent(&input.agent)?;
        if input.id.is_some() == input.clear {
            return Err(Error::invalid_arguments("Give either a bead's id or --clear."));
        }
        if input.id.as_ref().is_some_and(|id| id.contains(char::is_control)) {
            return Err(Error::invalid_arguments("A bead's id is one line of plain text."));
        }
        agent.set_bead(input.id.clone()).await?;
        let words = match input.id {
            Some(id) => format!("{} is on {id}", input.agent),
            None => format!("{} has no bead", input.agent),
        };
        self.log.add(&words);
        Ok(words + ".")
    }

    async fn timers(&self, input: api::TimersInput, _: &Context) -> Result<Vec<api::Timer>> {
        if let Some(id) = input.cancel {
            self.timers.cancel(id).await?;
        }
        self.timers.list().await
    }

    async fn interrupt(&self, input: api::InterruptInput, context: &Context) -> Result<String> {
        require_supervisor(&self.roster, context, "interrupt an agent")?;
        self.agent(&input.agent)?.press(&[Key::plain(KeyCode::Escape)]).await?;
        Ok(format!("Pressed Escape in {}.", input.agent))
    }

    async fn mcp(&self, _: api::McpInput, context: &Context) -> Result<api::Connection> {
        require_supervisor(&self.roster, context, "read the MCP token")?;
        self.connection().ok_or_else(|| {
            Error::new(format!(
                "The MCP server is off. Add `mcp_port: 9200` to {} and run `initech reload`.",
                self.config().path.display()
            ))
        })
    }

    async fn down(&self, _: api::DownInput, _: &Context) -> Result<String> {
        self.quit();
        Ok("initech is quitting.".into())
    }
}
