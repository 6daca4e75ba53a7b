//! The client's end of a [channel](crate::channel).

use std::pin::Pin;

use hyper::Method;
use serde_json::Value;
use specsmith_mcp::{Caller, Effect, Reply, Tool, Via};
use tokio::time::{Instant, Sleep, sleep};

use super::{Client, HEARTBEAT, MAX_IDLE_COUNT};
use crate::channel::{self, Call, Channel, PING};
use crate::connection::MAX_REPLY_BYTES;
use crate::{Failure, wire};

/// A channel to a daemon that has been greeted.
pub(super) struct OpenChannel {
    channel: Channel,
    /// Kept from call to call, because tokio makes a system call to start a new timer.
    heartbeat: Pin<Box<Sleep>>,
}

impl Client {
    /// Calls the local daemon on a channel. `None` means that it is certain that nothing ran.
    pub(super) async fn call_on_channel(
        &self,
        tool: &Tool,
        arguments: &Value,
        via: Via,
    ) -> Result<Option<Reply>, Failure> {
        let call = channel::line(&Call(tool.name, arguments, via));
        let Some(call) = call.ok().filter(|call| call.len() <= wire::MAX_BODY_BYTES) else {
            return Ok(None);
        };
        let kept = self.channels.lock().pop();
        let open = match kept {
            // A read is safe to repeat if it is lost, so it needs no ping first.
            Some(open) if tool.effect == Effect::Read => Some(open),
            Some(open) => self.patiently(async { Ok(open.pinged().await) }).await?,
            // Boxed, because this path is rare and its large future would enlarge that of every
            // call.
            None => Box::pin(self.open_channel()).await?,
        };
        let Some(mut open) = open else { return Ok(None) };

        let OpenChannel { channel, heartbeat } = &mut open;
        heartbeat.as_mut().reset(Instant::now() + HEARTBEAT);
        let exchange = async {
            match channel.send(&call).await {
                Ok(()) => channel.receive(MAX_REPLY_BYTES).await,
                Err(_) => Ok(channel::NOT_RUN.to_vec()),
            }
        };
        let vanished = async {
            heartbeat.await;
            Box::pin(self.vanished()).await
        };
        let answer = tokio::select! {
            biased;
            answer = exchange => answer.map_err(|error| self.lost(tool, error))?,
            cause = vanished => return Err(self.lost(tool, cause)),
        };
        let reply: Option<Reply> =
            serde_json::from_slice(&answer).map_err(|error| self.lost(tool, error))?;
        let mut channels = self.channels.lock();
        match reply {
            Some(_) if channels.len() < MAX_IDLE_COUNT => channels.push(open),
            Some(_) => {}
            None => channels.clear(),
        }
        Ok(reply)
    }

    /// `None` if the daemon declines.
    async fn open_channel(&self) -> Result<Option<OpenChannel>, Failure> {
        let request = self.request(Method::GET, channel::PATH, Vec::new())?;
        let caller = channel::line(self.caller.get_or_init(Caller::current));
        let caller = caller.map_err(|error| self.unreachable(error))?;
        let connection = self.ready().await?;
        let open = async {
            let mut channel = Channel::new(connection.upgrade(request, channel::PROTOCOL).await?)?;
            channel.send(&caller).await.ok()?;
            Some(OpenChannel { channel, heartbeat: Box::pin(sleep(HEARTBEAT)) })
        };
        self.patiently(async { Ok(open.await) }).await
    }
}

impl OpenChannel {
    /// The channel, if its daemon still answers on it.
    async fn pinged(mut self) -> Option<Self> {
        self.channel.send(PING).await.ok()?;
        (self.channel.receive(PING.len()).await.ok()? == PING).then_some(self)
    }
}
