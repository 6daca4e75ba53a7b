//! Messages that the server starts: questions for the person, and changes to resources.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::access::Access;
use super::job::{self, Job};
use super::message::response;
use super::revision::{self, CAPABILITIES_KEY, Era};
use super::{Connection, Ending, Fault, Outlet, Request, results};
use crate::asks::{Asker, Elicitations, Eliciting, Rounds, shows_forms};
use crate::resources::{Listener, MAX_SUBSCRIPTIONS};
use crate::{Context, Spec, User, Via};

/// The `subscriptions/listen` requests that one connection may hold open.
const MAX_LISTENS: usize = 64;

/// The state that a connection keeps for questions and subscriptions.
#[derive(Default)]
pub struct Session {
    handshake: OnceLock<Handshake>,
    listener: OnceLock<Arc<Listener>>,
    /// This and `input_ended` are made on first use, since each request over HTTP that has no
    /// session gets a connection of its own.
    pub elicitations: LazyLock<Arc<Elicitations>>,
    listens: AtomicUsize,
    input_ended: LazyLock<CancellationToken>,
}

/// What `initialize` said of the client.
struct Handshake {
    shows_forms: bool,
    revision: &'static str,
}

/// While this lives, a call can send requests to its client.
pub type RequestSender = Arc<dyn Fn(String) + Send + Sync>;

/// Whether the answer to a request may follow other messages, so that HTTP must stream it.
pub fn needs_stream(spec: &Spec, request: &Request, era: Era) -> bool {
    let asking = spec.extras.asking;
    match request.method.as_str() {
        "subscriptions/listen" => true,
        _ if era == Era::Stateless => false,
        "tools/call" => asking.iter().any(|name| request.name == *name),
        "prompts/get" => spec.extras.prompts.iter().any(|prompt| asking.contains(&prompt.get.name)),
        "resources/read" => spec.extras.resources.iter().any(|one| asking.contains(&one.read.name)),
        _ => false,
    }
}

impl Connection {
    pub(super) fn greet(&self, params: &Value) {
        self.session.handshake.get_or_init(|| Handshake {
            shows_forms: shows_forms(&params["capabilities"]),
            revision: revision::agreed(&params["protocolVersion"]),
        });
        self.listener().inspect(|listener| listener.watch_lists());
    }

    /// Sets where the notifications of `resources/subscribe` are sent.
    pub fn send_changes_with(&self, send: impl Fn(String) + Send + 'static) {
        self.listener().inspect(|listener| listener.send_with(Some(Box::new(send))));
    }

    /// Ends every wait for the client, once it can send nothing more.
    pub fn end_input(&self) {
        self.session.input_ended.cancel();
        self.session.elicitations.close();
        self.listener().inspect(|listener| listener.send_with(None));
    }

    fn listener(&self) -> Option<&Arc<Listener>> {
        let spec = self.service.spec();
        let has_resources = !spec.extras.resources.is_empty();
        has_resources.then(|| self.session.listener.get_or_init(|| Listener::new(spec, None)))
    }

    pub(super) fn session_listener(&self) -> Result<&Arc<Listener>, Fault> {
        self.session.handshake.get().and(self.listener()).ok_or_else(|| {
            job::invalid(
                "A subscription needs a session, and this request has none. Initialize one, or \
                 use subscriptions/listen of 2026-07-28.",
            )
        })
    }

    /// Lets a call ask questions, if its handler declares some and its client can show them.
    pub(super) fn let_ask(
        &self,
        job: &Job,
        request: &Request,
        era: Era,
        context: &Context,
        outlet: &impl Outlet,
    ) -> Result<Option<RequestSender>, Fault> {
        let spec = self.service.spec();
        let Some(handler) = job.handler().filter(|one| spec.extras.asking.contains(&one.name))
        else {
            return Ok(None);
        };
        if era == Era::Stateless {
            let user = context.user().map(User::subject);
            let rounds = Rounds::resume(spec.name, user, handler, &job.arguments, &request.params);
            let rounds = rounds.ok_or_else(|| {
                job::invalid("`requestState` is not one that this server gave for this call. Call again without it.")
            })?;
            if request.meta(CAPABILITIES_KEY).is_some_and(shows_forms) {
                context.insert(Asker::Rounds(rounds.into()));
            }
            return Ok(None);
        }
        let handshake = self.session.handshake.get().filter(|handshake| handshake.shows_forms);
        let Some(handshake) = handshake.filter(|_| outlet.is_streamed()) else { return Ok(None) };
        let outlet = outlet.clone();
        let sender: RequestSender = Arc::new(move |message| outlet.request(message));
        context.insert(Asker::Eliciting(Eliciting {
            elicitations: self.session.elicitations.clone(),
            send: Arc::downgrade(&sender),
            is_2025_06: handshake.revision <= "2025-06-18",
        }));
        Ok(Some(sender))
    }

    /// Answers `subscriptions/listen`, whose response comes only when the subscription ends.
    pub(super) fn start_listening(
        self: &Arc<Self>,
        id: Value,
        request: Request,
        outlet: &impl Outlet,
    ) -> Result<(), Fault> {
        let spec = self.service.spec();
        let filter = &request.params["notifications"];
        let uris = filter["resourceSubscriptions"].as_array().map_or(&[][..], Vec::as_slice);
        if uris.len() > MAX_SUBSCRIPTIONS {
            return Err(job::too_many_subscriptions());
        }
        if !outlet.is_streamed() {
            return Err(job::invalid("Send this request alone, and accept text/event-stream."));
        }
        if self.session.listens.load(Relaxed) >= MAX_LISTENS {
            return Err(job::invalid(format!(
                "A client may listen {MAX_LISTENS} times at once. Cancel one first."
            )));
        }
        let access = Access { service: &*self.service, user: outlet.user() };
        let wanted: Vec<_> =
            uris.iter().filter_map(|uri| job::find(access, uri, Era::Stateless).ok()).collect();
        let wants_lists = filter["resourcesListChanged"] == true && spec.extras.has_listers();
        let mut permit = self.queue.join(request.size)?;
        let mut context = Context::with_cancellation(Via::Mcp, self.queue.stop.child_token());
        outlet.introduce(&mut context, &request);
        self.calls.lock().insert(id.clone(), context.clone());
        self.session.listens.fetch_add(1, Relaxed);

        let (connection, outlet) = (self.clone(), outlet.clone());
        tokio::spawn(async move {
            let meta = json!({"io.modelcontextprotocol/subscriptionId": id});
            let listener = Listener::new(spec, Some(meta.clone()));
            // The acknowledgment names only what the caller may watch.
            let (mut agreed, mut watched) = (json!({}), Vec::new());
            permit.turn().await;
            for (resource, uri, variables) in wanted {
                if let Ok(usual) =
                    job::may_watch(&*connection.service, resource, variables, &context).await
                {
                    listener.watch(usual, &uri);
                    watched.push(uri);
                }
            }
            if !watched.is_empty() {
                agreed["resourceSubscriptions"] = watched.into();
            }
            if wants_lists {
                listener.watch_lists();
                agreed["resourcesListChanged"] = true.into();
            }
            let params = json!({"_meta": meta, "notifications": agreed});
            let method = "notifications/subscriptions/acknowledged";
            let sender = outlet.clone();
            let first = json!({"jsonrpc": "2.0", "method": method, "params": params});
            listener.start(first.to_string(), Box::new(move |message| sender.notify(message)));
            outlet.log(Ending::Called {
                name: "subscriptions/listen",
                outcome: "ok",
                context: &context,
            });
            drop(permit);

            connection.session.input_ended.run_until_cancelled(context.cancelled()).await;
            drop(listener);
            connection.calls.lock().remove(&id);
            connection.session.listens.fetch_sub(1, Relaxed);
            if !context.is_abandoned() {
                outlet.respond(response(&id, &results::end_of_subscription(spec, &id)), None);
            }
        });
        Ok(())
    }
}

/// The result that asks the client for the answers which a failed call lacked, if it lacked any.
pub fn input_required(spec: &Spec, context: &Context) -> Option<String> {
    let Asker::Rounds(rounds) = &*context.get::<Asker>()? else { return None };
    let mut result = rounds.input_required()?;
    result["_meta"] = results::meta(spec);
    // The reply that a hook saw is not the one that is sent.
    drop(context.take_delivery());
    Some(result.to_string())
}
