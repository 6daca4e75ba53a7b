//! One client's conversation: answers its requests, and tracks its calls for cancellation.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::FutureExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;

use super::access::Access;
use super::job::Job;
use super::message::{Entry, quoted, response};
use super::progress::Reporting;
use super::revision::Era;
use super::session::{self, Session};
use super::{Fault, Message, Queue, Request, lists, results};
use crate::context::Delivery;
use crate::{Context, Service, User, Via};

/// A batch's replies wait for its last, so past this many bytes no more of its calls start.
const MAX_BATCH_REPLY_BYTES: usize = 32 << 20;

/// Where messages for the client go.
pub trait Outlet: Clone + Send + Sync + 'static {
    /// Takes a response, with its error code if it has one.
    fn respond(&self, message: String, code: Option<i32>) {
        self.deliver(message, code, Delivery::default());
    }
    /// Takes a response, and confirms `delivery` once it is written.
    fn deliver(&self, message: String, code: Option<i32>, delivery: Delivery);
    /// Takes a notification, and may drop it when the client is slow.
    fn notify(&self, message: String);
    /// Takes a request to the client, which must not be dropped.
    fn request(&self, message: String) {
        self.respond(message, None);
    }
    /// Whether the client gets the messages that come before a response.
    fn is_streamed(&self) -> bool {
        true
    }
    /// Who sent the request, if the transport knows.
    fn user(&self) -> Option<&User> {
        None
    }
    /// Adds what the transport knows of the caller to a call's context.
    fn introduce(&self, _context: &mut Context, _request: &Request) {}
    /// Logs how a request ended, if the transport keeps a log.
    fn log(&self, _ending: Ending<'_>) {}
    /// Whether a call may begin at once, in the caller's task. That saves a task for each call whose
    /// handler never waits.
    fn starts_inline(&self) -> bool {
        false
    }
    /// Whether it can hold no more replies.
    fn is_full(&self) -> bool {
        false
    }
}

/// How a request ended.
pub enum Ending<'a> {
    /// With this JSON-RPC error.
    Refused(i32),
    /// The outcome is `ok`, `error`, `asked` or `cancelled`.
    Called { name: &'a str, outcome: &'static str, context: &'a Context },
}

pub struct Connection {
    pub(super) service: Arc<dyn Service>,
    pub(super) queue: Arc<Queue>,
    pub(super) calls: Mutex<HashMap<Value, Context>>,
    pub(super) session: Session,
}

impl Connection {
    pub fn new(service: Arc<dyn Service>, queue: Arc<Queue>) -> Arc<Self> {
        Arc::new(Self { service, queue, calls: Mutex::default(), session: Session::default() })
    }

    /// Answers at once or starts a task that will; it never waits.
    pub fn receive(self: &Arc<Self>, message: Message, outlet: &impl Outlet) {
        match message {
            Message::Single(entry) => self.receive_entry(entry, outlet),
            Message::Batch(entries) => self.receive_batch(entries, outlet.clone()),
        }
    }

    pub fn cancel_all(&self) {
        self.calls.lock().values().for_each(Context::cancel);
    }

    fn receive_batch(self: &Arc<Self>, entries: Vec<Entry>, outlet: impl Outlet) {
        let (responses, mut gathered) = mpsc::unbounded_channel();
        let part = BatchPart { responses, bytes: Arc::default(), outlet: outlet.clone() };
        entries.into_iter().for_each(|entry| self.receive_entry(entry, &part));
        tokio::spawn(async move {
            let (mut responses, mut deliveries) = (Vec::new(), Delivery::default());
            while let Some((response, delivery)) = gathered.recv().await {
                responses.push(response);
                deliveries.merge(delivery);
            }
            if !responses.is_empty() {
                outlet.deliver(format!("[{}]", responses.join(",")), None, deliveries);
            }
        });
    }

    fn receive_entry(self: &Arc<Self>, entry: Entry, outlet: &impl Outlet) {
        let mut request = match entry {
            Ok(Some(request)) => request,
            Ok(None) => return,
            Err((id, fault)) => return refuse(outlet, &id, fault),
        };
        let Some(id) = request.id.take() else {
            if request.method == "notifications/cancelled" {
                self.calls.lock().get(&request.params["requestId"]).inspect(|call| call.cancel());
            } else if request.method == Request::RESPONSE {
                self.session.elicitations.receive(request.params);
            }
            return;
        };
        match self.answer(&id, request, outlet) {
            Ok(Some(result)) => outlet.respond(response(&id, &result), None),
            Ok(None) => {}
            Err(fault) => refuse(outlet, &id, fault),
        }
    }

    /// The result, unless a task was started to give it.
    fn answer(
        self: &Arc<Self>,
        id: &Value,
        mut request: Request,
        outlet: &impl Outlet,
    ) -> Result<Option<String>, Fault> {
        let era = Era::of(&request)?;
        let service = &*self.service;
        let (spec, extras) = (service.spec(), service.spec().extras);
        let access = Access { service, user: outlet.user() };
        if let Some(job) = Job::of(access, &mut request, era)? {
            return self.start_job(id.clone(), job, &request, era, outlet).map(|()| None);
        }
        let (has_resources, cursor) = (!extras.resources.is_empty(), &request.params["cursor"]);
        Ok(Some(match (request.method.as_str(), era) {
            ("tools/list", _) => results::list_tools(access, era),
            ("prompts/list", _) if !extras.prompts.is_empty() => {
                results::cacheable(&lists::prompts(access, cursor)?, spec, era)
            }
            ("resources/templates/list", _) if has_resources => {
                results::cacheable(&lists::templates(access, cursor)?, spec, era)
            }
            ("subscriptions/listen", Era::Stateless) if has_resources => {
                return self.start_listening(id.clone(), request, outlet).map(|()| None);
            }
            ("initialize", Era::Handshake) => {
                self.greet(&request.params);
                results::initialize(service, &request.params)
            }
            ("ping", Era::Handshake) => "{}".to_owned(),
            ("server/discover", _) => results::discover(service),
            (unknown, _) => {
                let offer =
                    if extras.has_content() { "" } else { " This server offers tools only." };
                let words = format!("Unknown method {}.{offer}", quoted(unknown));
                return Err(Fault::new(Fault::UNKNOWN_METHOD, words));
            }
        }))
    }

    fn start_job(
        self: &Arc<Self>,
        id: Value,
        job: Job,
        request: &Request,
        era: Era,
        outlet: &impl Outlet,
    ) -> Result<(), Fault> {
        let mut permit = self.queue.join(request.size)?;
        let mut context = Context::with_cancellation(Via::Mcp, self.queue.stop.child_token());
        outlet.introduce(&mut context, request);
        let line = self.let_ask(&job, request, era, &context, outlet)?;
        let token = request.meta("progressToken").filter(|token| !token.is_null()).cloned();
        let reporting = token.map(|token| Reporting::start(&mut context, token, outlet.clone()));
        let entry = (id.clone(), context.clone());

        let name = job.name();
        let (starts_inline, connection, outlet) =
            (outlet.starts_inline(), self.clone(), outlet.clone());
        let mut call = Box::pin(async move {
            permit.turn().await;
            let mut answer = if context.is_cancelled() {
                Err(Fault::stopping())
            } else if outlet.is_full() {
                let words = "This batch's replies have passed 32 MiB, so this call did not run. \
                             Send it in another.";
                Err(Fault::new(Fault::BUSY, words))
            } else {
                job.run(&connection, era, &context).await
            };
            drop((reporting, line));
            connection.forget(&id);
            if !matches!(answer, Ok((_, "ok")))
                && let Some(questions) =
                    session::input_required(connection.service.spec(), &context)
            {
                answer = Ok((questions, "asked"));
            }
            let called = |outcome| outlet.log(Ending::Called { name, outcome, context: &context });
            match answer {
                _ if context.is_abandoned() => called("cancelled"),
                Ok((result, outcome)) => {
                    called(outcome);
                    outlet.deliver(response(&id, &result), None, context.take_delivery());
                }
                Err(fault) => refuse(&outlet, &id, fault),
            }
            drop(permit);
        });
        if !starts_inline || call.as_mut().now_or_never().is_none() {
            // Only a call that waits can be cancelled.
            self.calls.lock().extend([entry]);
            tokio::spawn(call);
        }
        Ok(())
    }

    fn forget(&self, id: &Value) {
        let mut calls = self.calls.lock();
        if !calls.is_empty() {
            calls.remove(id);
        }
    }
}

fn refuse(outlet: &impl Outlet, id: &Value, fault: Fault) {
    let code = fault.code;
    outlet.log(Ending::Refused(code));
    outlet.respond(fault.response(id), Some(code));
}

/// Gathers a batch's responses, and lets its notifications through.
#[derive(Clone)]
struct BatchPart<O> {
    responses: mpsc::UnboundedSender<(String, Delivery)>,
    bytes: Arc<AtomicUsize>,
    outlet: O,
}

impl<O: Outlet> Outlet for BatchPart<O> {
    fn deliver(&self, message: String, _code: Option<i32>, delivery: Delivery) {
        self.bytes.fetch_add(message.len(), Relaxed);
        let _gone = self.responses.send((message, delivery));
    }

    fn notify(&self, message: String) {
        self.outlet.notify(message);
    }

    fn request(&self, message: String) {
        self.outlet.request(message);
    }

    fn is_streamed(&self) -> bool {
        self.outlet.is_streamed()
    }

    fn user(&self) -> Option<&User> {
        self.outlet.user()
    }

    fn introduce(&self, context: &mut Context, request: &Request) {
        self.outlet.introduce(context, request);
    }

    fn log(&self, ending: Ending<'_>) {
        self.outlet.log(ending);
    }

    fn is_full(&self) -> bool {
        self.bytes.load(Relaxed) > MAX_BATCH_REPLY_BYTES
    }
}
