//! `/mcp`: POST carries messages, GET holds a session's stream, DELETE ends a session.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{ConnectInfo, State};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use serde_json::Value;
use specsmith_http::same_local_origin;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::clients::Clients;
use super::{header, headers};
use crate::Service;
use crate::context::Delivery;
use crate::protocol::revision::{CLIENT_KEY, Era};
use crate::protocol::{Connection, Fault, LONGEST_MESSAGE, Message, Outlet, Queue, Request};

const SESSION_HEADER: &str = "mcp-session-id";
const BODY_TIME: Duration = Duration::from_secs(60);
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const UNREAD_EVENTS: usize = 256;

/// A service's MCP endpoint. Put [`require_token`](super::require_token) in front of it.
/// See the [module](super) for an example.
#[derive(Clone)]
pub struct Endpoint {
    service: Arc<dyn Service>,
    queue: Arc<Queue>,
    clients: Arc<Mutex<Clients>>,
}

impl Endpoint {
    /// Its clones share their sessions and their queue of calls.
    pub fn new(service: Arc<dyn Service>) -> Self {
        Self { queue: Queue::new(service.spec().calls), service, clients: Arc::default() }
    }

    /// The endpoint as a tower service, to mount at any path.
    pub fn service<S: Clone + Send + Sync + 'static>(&self) -> MethodRouter<S> {
        let methods = post(receive).get(listen).delete(end_session);
        methods.layer(from_fn(same_local_origin)).with_state(self.clone())
    }

    /// A router that has [`service`](Self::service) at `/mcp`.
    pub fn router(&self) -> Router {
        Router::new().route("/mcp", self.service())
    }

    /// How many clients hold a stream or were heard from in the last five minutes.
    pub fn clients(&self) -> usize {
        self.clients.lock().count()
    }
}

async fn receive(State(endpoint): State<Endpoint>, parts: Parts, body: Body) -> Response {
    let message = match read_message(body).await {
        Ok(message) => message,
        Err((status, fault)) => return refuse(status, &Value::Null, fault),
    };
    let (mut era, mut opens_session, mut wants_progress) = (Era::Handshake, false, false);
    for request in message.requests() {
        match headers::check(&parts.headers, request) {
            Ok(its_era) => era = its_era,
            Err(fault) => {
                let id = request.id.as_ref().unwrap_or(&Value::Null);
                return refuse(StatusCode::BAD_REQUEST, id, fault);
            }
        }
    }
    let expects_answer = message.requests().any(|request| request.id.is_some());
    let session = header(&parts.headers, SESSION_HEADER);
    if let Message::Single(Ok(Some(request))) = &message {
        opens_session = request.method == "initialize" && era == Era::Handshake;
        wants_progress = request.id.is_some() && request.meta("progressToken").is_some();
        if session.is_none() && !opens_session {
            endpoint.clients.lock().note_sessionless(client_name(&parts, request));
        }
    }

    let (connection, while_connected) =
        match session.filter(|_| !opens_session && era == Era::Handshake) {
            Some(id) => match endpoint.clients.lock().visit(id) {
                Some(session) => (session.connection.clone(), None),
                None => return unknown_session(),
            },
            None => {
                let connection = Connection::new(endpoint.service.clone(), endpoint.queue.clone());
                (connection.clone(), Some(CancelOnDrop(connection)))
            }
        };
    let is_streamed = wants_progress && headers::accepts_events(&parts.headers);
    let (sender, mut messages) = mpsc::channel(UNREAD_EVENTS);
    connection.receive(message, &Exchange { sender, is_streamed });

    // A refusal is known at once, and needs its own status.
    let first = messages.try_recv().ok();
    if is_streamed && !matches!(first, Some((_, Some(_), _))) {
        let rest = stream::poll_fn(move |task| {
            let _held = &while_connected;
            messages.poll_recv(task)
        });
        let all = stream::iter(first).chain(rest);
        return events(all.map(|(message, _, delivery)| {
            delivery.confirm();
            format!("event: message\ndata: {message}\n\n")
        }));
    }
    let answer = if first.is_some() { first } else { messages.recv().await };
    let (message, code, delivery) = match answer {
        Some(answer) => answer,
        // It was cancelled, and a request must get JSON or a stream.
        None if expects_answer => return events(stream::empty()),
        None => return StatusCode::ACCEPTED.into_response(),
    };
    delivery.confirm();
    let mut response = json(status_of(code, era), message);
    if opens_session && let Ok(id) = endpoint.clients.lock().open(connection).parse() {
        response.headers_mut().insert(SESSION_HEADER, id);
    }
    response
}

async fn read_message(body: Body) -> Result<Message, (StatusCode, Fault)> {
    let too_long = || (StatusCode::PAYLOAD_TOO_LARGE, Fault::too_long());
    if body.size_hint().lower() > LONGEST_MESSAGE as u64 {
        return Err(too_long());
    }
    let bytes = timeout(BODY_TIME, to_bytes(body, LONGEST_MESSAGE)).await.map_err(|_| {
        let fault =
            Fault::new(Fault::INVALID_REQUEST, "The body took over a minute. Send it again.");
        (StatusCode::REQUEST_TIMEOUT, fault)
    })?;
    Ok(Message::parse(&bytes.map_err(|_| too_long())?))
}

async fn listen(State(endpoint): State<Endpoint>, headers: HeaderMap) -> Response {
    let Some(id) = header(&headers, SESSION_HEADER).map(str::to_owned) else { return post_only() };
    if let Err(fault) = headers::check_version(&headers) {
        return refuse(StatusCode::BAD_REQUEST, &Value::Null, fault);
    }
    let Some(ended) = endpoint.clients.lock().visit(&id).map(|session| session.ended.clone())
    else {
        return unknown_session();
    };
    let beats = stream::unfold(tokio::time::interval(KEEP_ALIVE), |mut clock| async move {
        clock.tick().await;
        Some((":\n\n".to_owned(), clock))
    });
    let beats = beats.inspect(move |_| _ = endpoint.clients.lock().visit(&id));
    events(beats.take_until(ended.cancelled_owned()))
}

async fn end_session(State(endpoint): State<Endpoint>, headers: HeaderMap) -> Response {
    let Some(id) = header(&headers, SESSION_HEADER) else { return post_only() };
    if let Err(fault) = headers::check_version(&headers) {
        return refuse(StatusCode::BAD_REQUEST, &Value::Null, fault);
    }
    let Some(session) = endpoint.clients.lock().close(id) else { return unknown_session() };
    session.connection.cancel_all();
    StatusCode::OK.into_response()
}

/// Tells apart, as well as can be, clients that hold no session.
fn client_name(parts: &Parts, request: &Request) -> String {
    let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
    let stated = request.meta(CLIENT_KEY).and_then(|client| client["name"].as_str());
    let name = stated.or_else(|| header(&parts.headers, "user-agent")).unwrap_or_default();
    format!("{peer:?} {name:.100}")
}

fn status_of(code: Option<i32>, era: Era) -> StatusCode {
    match (code, era) {
        (Some(Fault::PARSE | Fault::INVALID_REQUEST), _) => StatusCode::BAD_REQUEST,
        (Some(Fault::BUSY), _) => StatusCode::TOO_MANY_REQUESTS,
        (Some(Fault::UNKNOWN_METHOD), Era::Stateless) => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    }
}

fn json(status: StatusCode, message: String) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], message).into_response()
}

fn events(events: impl Stream<Item = String> + Send + 'static) -> Response {
    let headers = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")];
    // Or nginx would hold the events back.
    let unbuffered = [("x-accel-buffering", "no")];
    (headers, unbuffered, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response()
}

fn refuse(status: StatusCode, id: &Value, fault: Fault) -> Response {
    json(status, fault.response(id))
}

fn unknown_session() -> Response {
    let fault = Fault::new(Fault::INVALID_REQUEST, "That session has ended. Initialize again.");
    refuse(StatusCode::NOT_FOUND, &Value::Null, fault)
}

fn post_only() -> Response {
    let words = "POST a JSON-RPC message here. GET and DELETE need an Mcp-Session-Id.\n";
    (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")], words).into_response()
}

/// A client without a session cancels by hanging up.
struct CancelOnDrop(Arc<Connection>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel_all();
    }
}

/// The way back to one POST.
#[derive(Clone)]
struct Exchange {
    sender: mpsc::Sender<(String, Option<i32>, Delivery)>,
    is_streamed: bool,
}

impl Outlet for Exchange {
    fn deliver(&self, message: String, code: Option<i32>, delivery: Delivery) {
        let _gone = self.sender.try_send((message, code, delivery));
    }

    fn notify(&self, message: String) {
        // Half the room stays free, so the response always fits.
        if self.is_streamed && self.sender.capacity() > UNREAD_EVENTS / 2 {
            self.respond(message, None);
        }
    }
}
