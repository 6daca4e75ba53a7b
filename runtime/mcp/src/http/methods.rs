//! `/mcp`: POST carries messages, GET holds a session's stream, DELETE ends a session.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{self, State};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{FutureExt, Stream, StreamExt, stream};
use serde_json::Value;
use specsmith_http::Address;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::admission::{self, Sender};
use super::exchange::{CancelOnDrop, Exchange, MAX_UNREAD_EVENTS, Replies};
use super::{Endpoint, header, headers, rate};
use crate::protocol::revision::{CLIENT_KEY, Era};
use crate::protocol::{Connection, Fault, MAX_MESSAGE_LENGTH, Message, Request, needs_stream};

const SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");
/// A body that takes longer to arrive is answered with 408.
const MAX_BODY_TIME: Duration = Duration::from_secs(60);
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub async fn handle(State(endpoint): State<Arc<Endpoint>>, request: extract::Request) -> Response {
    let address = Address::of(request.extensions());
    respond(&endpoint, request, address).await
}

pub async fn respond(
    endpoint: &Endpoint,
    request: extract::Request,
    address: Option<Address>,
) -> Response {
    let (started, (parts, body)) = (Instant::now(), request.into_parts());
    let method = parts.method.clone();
    match (admission::admit(endpoint, parts, address).await, method) {
        (Err(refusal), _) => *refusal,
        (Ok(from), Method::POST) => receive(endpoint, from, body, started).await,
        (Ok(from), Method::GET) => listen(endpoint.clone(), from),
        (Ok(from), Method::DELETE) => end_session(endpoint, &from),
        (Ok(from), _) => post_only(&from),
    }
}

async fn receive(endpoint: &Endpoint, from: Sender, body: Body, started: Instant) -> Response {
    let message = match read_message(body).await {
        Ok(message) => message,
        Err((status, fault)) => return refuse(&from, status, &Value::Null, fault),
    };
    if let Some(refusal) = rate::refusal(endpoint, &from, &message) {
        return refusal;
    }
    let (mut era, mut opens_session, mut wants_stream) = (Era::Handshake, false, false);
    for request in message.requests() {
        match headers::check(&from.headers, request) {
            Ok(its_era) => era = its_era,
            Err(fault) => {
                let id = request.id.as_ref().unwrap_or(&Value::Null);
                return refuse(&from, StatusCode::BAD_REQUEST, id, fault);
            }
        }
    }
    let expects_answer = message.requests().any(|request| request.id.is_some());
    let session = session_id(endpoint, &from);
    let mut expiry = None;
    if let Message::Single(Ok(Some(request))) = &message {
        opens_session =
            request.method == "initialize" && era == Era::Handshake && !endpoint.is_stateless;
        wants_stream = request.id.is_some()
            && (request.meta("progressToken").is_some()
                || needs_stream(endpoint.service.spec(), request, era));
        // A call that began in time may finish, but a subscription ends with its token.
        expiry = from.user.clone().filter(|_| request.method == "subscriptions/listen");
        if session.is_none() && !opens_session && !endpoint.is_stateless {
            endpoint.clients.lock().note_sessionless(client_name(&from, request));
        }
    }

    let (connection, while_connected) =
        match session.filter(|_| !opens_session && era == Era::Handshake) {
            Some(id) => match endpoint.clients.lock().visit(id, from.subject()) {
                Some(session) => (session.connection.clone(), None),
                None => return unknown_session(&from),
            },
            None => {
                let connection = Connection::new(endpoint.service.clone(), endpoint.queue.clone());
                (connection.clone(), Some(CancelOnDrop(connection)))
            }
        };
    let exchange = |replies, starts_inline| {
        let (peer, user, headers) = (from.peer.clone(), from.user.clone(), from.headers.clone());
        let is_remote = !endpoint.trusts_callers;
        Exchange { replies, starts_inline, is_remote, peer, user, headers, started }
    };
    let answer = if wants_stream && headers::accepts_events(&from.headers) {
        let (sender, mut messages) = mpsc::channel(MAX_UNREAD_EVENTS);
        connection.receive(message, &exchange(Replies::Stream(sender), false));
        // A refusal is known at once, and needs its own status.
        let first = messages.try_recv().ok();
        if !matches!(first, Some((_, Some(_), _))) {
            let rest = stream::poll_fn(move |task| {
                let _held = &while_connected;
                messages.poll_recv(task)
            });
            let all = stream::iter(first).chain(rest).take_until(admission::expired(expiry));
            return events(kept_alive(all.map(|(message, _, delivery)| {
                delivery.confirm();
                event(&message)
            })));
        }
        first
    } else {
        // With more threads, this task must stay free to notice that the client has hung up.
        let starts_inline = endpoint.is_stateless
            && Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread;
        let (sender, answer) = oneshot::channel();
        let replies = Replies::Json(Arc::new(Some(sender).into()));
        connection.receive(message, &exchange(replies, starts_inline));
        answer.await.ok()
    };
    let (message, code, delivery) = match answer {
        Some(answer) => answer,
        // The call was cancelled. A request must get JSON or a stream, so it gets an empty stream.
        None if expects_answer => return events(stream::empty()),
        None => return StatusCode::ACCEPTED.into_response(),
    };
    delivery.confirm();
    if code == Some(Fault::FORBIDDEN) {
        return admission::insufficient_scope(endpoint, &from, message);
    }
    let session = opens_session.then(|| endpoint.clients.lock().open(connection, from.subject()));
    // hyper parses the next request into the map of this response, so one map can serve them all.
    let mut headers = Arc::into_inner(from.headers).unwrap_or_default();
    headers.clear();
    headers.extend(session.and_then(|id| id.parse().ok()).map(|id| (SESSION_HEADER, id)));
    json_with(status_of(code, era), headers, message)
}

async fn read_message(body: Body) -> Result<Message, (StatusCode, Fault)> {
    let too_long = || (StatusCode::PAYLOAD_TOO_LARGE, Fault::too_long());
    if body.size_hint().lower() > MAX_MESSAGE_LENGTH as u64 {
        return Err(too_long());
    }
    // A small body has usually arrived with its headers, and needs no timer and no buffer.
    let mut chunks = body.into_data_stream().fuse();
    let first = chunks.next().now_or_never().flatten();
    if let Some(Ok(bytes)) = &first
        && chunks.get_ref().is_end_stream()
        && bytes.len() <= MAX_MESSAGE_LENGTH
    {
        return Ok(Message::parse(bytes));
    }
    let body = Body::from_stream(stream::iter(first).chain(chunks));
    let bytes = timeout(MAX_BODY_TIME, to_bytes(body, MAX_MESSAGE_LENGTH)).await.map_err(|_| {
        let fault =
            Fault::new(Fault::INVALID_REQUEST, "The body took over a minute. Send it again.");
        (StatusCode::REQUEST_TIMEOUT, fault)
    })?;
    Ok(Message::parse(&bytes.map_err(|_| too_long())?))
}

fn listen(endpoint: Endpoint, from: Sender) -> Response {
    let Some(id) = session_id(&endpoint, &from).map(str::to_owned) else {
        return post_only(&from);
    };
    if let Err(fault) = headers::check_version(&from.headers) {
        return refuse(&from, StatusCode::BAD_REQUEST, &Value::Null, fault);
    }
    let (sender, mut changes) = mpsc::channel(MAX_UNREAD_EVENTS);
    let Some(ended) = endpoint.clients.lock().visit(&id, from.subject()).map(|session| {
        session.connection.send_changes_with(move |message| _ = sender.try_send(event(&message)));
        session.ended.clone()
    }) else {
        return unknown_session(&from);
    };
    let beats = stream::unfold(tokio::time::interval(KEEP_ALIVE), |mut clock| async move {
        clock.tick().await;
        Some((":\n\n".to_owned(), clock))
    });
    let beats = stream::select(beats, stream::poll_fn(move |task| changes.poll_recv(task)));
    let beats = beats.take_until(endpoint.queue.stop.clone().cancelled_owned());
    let beats = beats.take_until(admission::expired(from.user.clone()));
    let beats = beats.inspect(move |_| _ = endpoint.clients.lock().visit(&id, from.subject()));
    events(beats.take_until(ended.cancelled_owned()))
}

fn end_session(endpoint: &Endpoint, from: &Sender) -> Response {
    let Some(id) = session_id(endpoint, from) else { return post_only(from) };
    if let Err(fault) = headers::check_version(&from.headers) {
        return refuse(from, StatusCode::BAD_REQUEST, &Value::Null, fault);
    }
    let Some(session) = endpoint.clients.lock().close(id, from.subject()) else {
        return unknown_session(from);
    };
    session.connection.cancel_all();
    StatusCode::OK.into_response()
}

/// A stateless endpoint ignores a session's id, which a client may have from before a restart.
fn session_id<'a>(endpoint: &Endpoint, from: &'a Sender) -> Option<&'a str> {
    if endpoint.is_stateless { None } else { header(&from.headers, SESSION_HEADER) }
}

/// A name by which to count a client that has no session. Two clients may share one.
fn client_name(from: &Sender, request: &Request) -> String {
    let peer = from.peer.address.as_ref().map(|address| address.socket.ip());
    let stated = request.meta(CLIENT_KEY).and_then(|client| client["name"].as_str());
    let name = stated.or_else(|| header(&from.headers, "user-agent")).unwrap_or_default();
    format!("{peer:?} {name:.100}")
}

fn status_of(code: Option<i32>, era: Era) -> StatusCode {
    match (code, era) {
        (Some(Fault::PARSE | Fault::INVALID_REQUEST), _) => StatusCode::BAD_REQUEST,
        (Some(Fault::BUSY), _) => StatusCode::TOO_MANY_REQUESTS,
        (Some(Fault::STOPPING), _) => StatusCode::SERVICE_UNAVAILABLE,
        (Some(Fault::UNKNOWN_METHOD), Era::Stateless) => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    }
}

pub fn json(status: StatusCode, message: String) -> Response {
    json_with(status, HeaderMap::new(), message)
}

fn json_with(status: StatusCode, mut headers: HeaderMap, message: String) -> Response {
    headers.insert(CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    let mut response = Response::new(Body::from(message));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

fn event(message: &str) -> String {
    format!("event: message\ndata: {message}\n\n")
}

/// Adds a comment whenever the stream has been quiet, so that a proxy does not close it.
fn kept_alive(events: impl Stream<Item = String>) -> impl Stream<Item = String> {
    stream::unfold(Box::pin(events), |mut events| async move {
        let next = timeout(KEEP_ALIVE, events.next()).await;
        Some((next.unwrap_or_else(|_| Some(":\n\n".to_owned()))?, events))
    })
}

fn events(events: impl Stream<Item = String> + Send + 'static) -> Response {
    let headers = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")];
    // Without this header, nginx buffers the events.
    let unbuffered = [("x-accel-buffering", "no")];
    (headers, unbuffered, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response()
}

pub fn refuse(from: &Sender, status: StatusCode, id: &Value, fault: Fault) -> Response {
    from.peer.log_refusal(Some(status), Some(fault.code));
    json(status, fault.response(id))
}

fn unknown_session(from: &Sender) -> Response {
    let fault = Fault::new(Fault::INVALID_REQUEST, "That session has ended. Initialize again.");
    refuse(from, StatusCode::NOT_FOUND, &Value::Null, fault)
}

fn post_only(from: &Sender) -> Response {
    let status = StatusCode::METHOD_NOT_ALLOWED;
    from.peer.log_refusal(Some(status), None);
    let words = "POST a JSON-RPC message here. GET and DELETE need an Mcp-Session-Id.\n";
    (status, [(ALLOW, "POST")], words).into_response()
}
