//! `/mcp`: POST carries messages, GET holds a session's stream, DELETE ends a session.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use specsmith_http::Peer;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::exchange::{CancelOnDrop, Exchange, UNREAD_EVENTS};
use super::{Endpoint, header, headers};
use crate::protocol::revision::{CLIENT_KEY, Era};
use crate::protocol::{Connection, Fault, MAX_MESSAGE_LENGTH, Message, Request, needs_stream};

const SESSION_HEADER: &str = "mcp-session-id";
const BODY_TIME: Duration = Duration::from_secs(60);
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub async fn receive(State(endpoint): State<Endpoint>, parts: Parts, body: Body) -> Response {
    let (peer, started) = (Peer::of(&parts.headers, &parts.extensions), Instant::now());
    let message = match read_message(body).await {
        Ok(message) => message,
        Err((status, fault)) => return refuse(&parts, status, &Value::Null, fault),
    };
    let (mut era, mut opens_session, mut wants_stream) = (Era::Handshake, false, false);
    for request in message.requests() {
        match headers::check(&parts.headers, request) {
            Ok(its_era) => era = its_era,
            Err(fault) => {
                let id = request.id.as_ref().unwrap_or(&Value::Null);
                return refuse(&parts, StatusCode::BAD_REQUEST, id, fault);
            }
        }
    }
    let expects_answer = message.requests().any(|request| request.id.is_some());
    let session = session_id(&endpoint, &parts);
    if let Message::Single(Ok(Some(request))) = &message {
        opens_session =
            request.method == "initialize" && era == Era::Handshake && !endpoint.is_stateless;
        wants_stream = request.id.is_some()
            && (request.meta("progressToken").is_some()
                || needs_stream(endpoint.service.spec(), request, era));
        if session.is_none() && !opens_session {
            endpoint.clients.lock().note_sessionless(client_name(&parts, &peer, request));
        }
    }

    let (connection, while_connected) =
        match session.filter(|_| !opens_session && era == Era::Handshake) {
            Some(id) => match endpoint.clients.lock().visit(id) {
                Some(session) => (session.connection.clone(), None),
                None => return unknown_session(&parts),
            },
            None => {
                let connection = Connection::new(endpoint.service.clone(), endpoint.queue.clone());
                (connection.clone(), Some(CancelOnDrop(connection)))
            }
        };
    let is_streamed = wants_stream && headers::accepts_events(&parts.headers);
    let (sender, mut messages) = mpsc::channel(UNREAD_EVENTS);
    let is_remote = !endpoint.trusts_callers;
    connection.receive(message, &Exchange { sender, is_streamed, is_remote, peer, started });

    // A refusal is known at once, and needs its own status.
    let first = messages.try_recv().ok();
    if is_streamed && !matches!(first, Some((_, Some(_), _))) {
        let rest = stream::poll_fn(move |task| {
            let _held = &while_connected;
            messages.poll_recv(task)
        });
        let all = stream::iter(first).chain(rest);
        return events(kept_alive(all.map(|(message, _, delivery)| {
            delivery.confirm();
            event(&message)
        })));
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
    if body.size_hint().lower() > MAX_MESSAGE_LENGTH as u64 {
        return Err(too_long());
    }
    let bytes = timeout(BODY_TIME, to_bytes(body, MAX_MESSAGE_LENGTH)).await.map_err(|_| {
        let fault =
            Fault::new(Fault::INVALID_REQUEST, "The body took over a minute. Send it again.");
        (StatusCode::REQUEST_TIMEOUT, fault)
    })?;
    Ok(Message::parse(&bytes.map_err(|_| too_long())?))
}

pub async fn listen(State(endpoint): State<Endpoint>, parts: Parts) -> Response {
    let Some(id) = session_id(&endpoint, &parts).map(str::to_owned) else {
        return post_only(&parts);
    };
    if let Err(fault) = headers::check_version(&parts.headers) {
        return refuse(&parts, StatusCode::BAD_REQUEST, &Value::Null, fault);
    }
    let (sender, mut changes) = mpsc::channel(UNREAD_EVENTS);
    let Some(ended) = endpoint.clients.lock().visit(&id).map(|session| {
        session.connection.send_changes_with(move |message| _ = sender.try_send(event(&message)));
        session.ended.clone()
    }) else {
        return unknown_session(&parts);
    };
    let beats = stream::unfold(tokio::time::interval(KEEP_ALIVE), |mut clock| async move {
        clock.tick().await;
        Some((":\n\n".to_owned(), clock))
    });
    let beats = stream::select(beats, stream::poll_fn(move |task| changes.poll_recv(task)));
    let beats = beats.take_until(endpoint.queue.stop.clone().cancelled_owned());
    let beats = beats.inspect(move |_| _ = endpoint.clients.lock().visit(&id));
    events(beats.take_until(ended.cancelled_owned()))
}

pub async fn end_session(State(endpoint): State<Endpoint>, parts: Parts) -> Response {
    let Some(id) = session_id(&endpoint, &parts) else { return post_only(&parts) };
    if let Err(fault) = headers::check_version(&parts.headers) {
        return refuse(&parts, StatusCode::BAD_REQUEST, &Value::Null, fault);
    }
    let Some(session) = endpoint.clients.lock().close(id) else { return unknown_session(&parts) };
    session.connection.cancel_all();
    StatusCode::OK.into_response()
}

/// A stateless endpoint ignores a session's id, which a client may have from before a restart.
fn session_id<'a>(endpoint: &Endpoint, parts: &'a Parts) -> Option<&'a str> {
    header(&parts.headers, SESSION_HEADER).filter(|_| !endpoint.is_stateless)
}

/// Tells apart, as well as can be, clients that hold no session.
fn client_name(parts: &Parts, peer: &Peer, request: &Request) -> String {
    let peer = peer.address.map(|address| address.ip());
    let stated = request.meta(CLIENT_KEY).and_then(|client| client["name"].as_str());
    let name = stated.or_else(|| header(&parts.headers, "user-agent")).unwrap_or_default();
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

fn json(status: StatusCode, message: String) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], message).into_response()
}

fn event(message: &str) -> String {
    format!("event: message\ndata: {message}\n\n")
}

/// Adds a comment whenever the stream has been quiet, or a proxy would close it.
fn kept_alive(events: impl Stream<Item = String>) -> impl Stream<Item = String> {
    stream::unfold(Box::pin(events), |mut events| async move {
        let next = timeout(KEEP_ALIVE, events.next()).await;
        Some((next.unwrap_or_else(|_| Some(":\n\n".to_owned()))?, events))
    })
}

fn events(events: impl Stream<Item = String> + Send + 'static) -> Response {
    let headers = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")];
    // Or nginx would hold the events back.
    let unbuffered = [("x-accel-buffering", "no")];
    (headers, unbuffered, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response()
}

fn refuse(parts: &Parts, status: StatusCode, id: &Value, fault: Fault) -> Response {
    Peer::of(&parts.headers, &parts.extensions).log_refusal(Some(status), Some(fault.code));
    json(status, fault.response(id))
}

fn unknown_session(parts: &Parts) -> Response {
    let fault = Fault::new(Fault::INVALID_REQUEST, "That session has ended. Initialize again.");
    refuse(parts, StatusCode::NOT_FOUND, &Value::Null, fault)
}

fn post_only(parts: &Parts) -> Response {
    let status = StatusCode::METHOD_NOT_ALLOWED;
    Peer::of(&parts.headers, &parts.extensions).log_refusal(Some(status), None);
    let words = "POST a JSON-RPC message here. GET and DELETE need an Mcp-Session-Id.\n";
    (status, [(ALLOW, "POST")], words).into_response()
}
