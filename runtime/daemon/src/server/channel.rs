//! The daemon's end of a [channel](crate::channel).

use std::io;
use std::pin::pin;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONNECTION, UPGRADE};
use axum::response::{IntoResponse, Response};
use specsmith_mcp::{Caller, Context, Value};

use super::Server;
use crate::channel::{self, Call, Channel, NOT_RUN, PING, PROTOCOL};
use crate::wire::MAX_BODY_BYTES;

impl Server {
    /// Answers a request for a channel. The client has just greeted this daemon on the same
    /// connection, so it knows the daemon's name and version.
    pub(super) fn accept_channel(self, request: Request) -> Response {
        if request.headers().get(UPGRADE).is_none_or(|protocol| protocol != PROTOCOL) {
            return (StatusCode::UPGRADE_REQUIRED, [(UPGRADE, PROTOCOL)]).into_response();
        }
        tokio::spawn(async move {
            if let Some(channel) = hyper::upgrade::on(request).await.ok().and_then(Channel::new) {
                let _closed = self.serve_channel(channel).await;
            }
        });
        let headers = [(CONNECTION, "upgrade"), (UPGRADE, PROTOCOL)];
        (StatusCode::SWITCHING_PROTOCOLS, headers).into_response()
    }

    async fn serve_channel(&self, mut channel: Channel) -> io::Result<()> {
        let (mut stopping, mut ending) = (pin!(self.stopping()), pin!(self.ending.cancelled()));
        let mut caller: Option<Arc<Caller>> = None;
        while !self.ending.is_cancelled() {
            let line = tokio::select! {
                biased;
                () = &mut stopping => break,
                line = channel.receive(MAX_BODY_BYTES) => line?,
            };
            let Some(caller) = &caller else {
                caller = Some(serde_json::from_slice(&line)?);
                continue;
            };
            if line == PING {
                channel.send(PING).await?;
                continue;
            }
            let _under_way = self.calls.token();
            let Ok(Call::<Value>(name, arguments, via)) = serde_json::from_slice(&line) else {
                break;
            };
            let Some(tool) = self.service.spec().tool(name) else { break };
            let context = Context::new(via).with_shared_caller(caller.clone());
            let mut answer = pin!(specsmith_mcp::call(&*self.service, tool, arguments, &context));
            // A handler is never dropped. It is told that it is cancelled, and runs to its end.
            let reply = tokio::select! {
                biased;
                reply = &mut answer => reply,
                () = channel.interrupted() => {
                    context.cancel();
                    answer.await;
                    return Ok(());
                }
                () = &mut ending => {
                    context.cancel();
                    answer.await
                }
            };
            channel.send(&channel::line(&reply)?).await?;
            context.mark_delivered();
        }
        channel.send(NOT_RUN).await
    }
}
