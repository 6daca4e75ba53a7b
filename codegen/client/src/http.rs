//! A server behind Streamable HTTP. A reply is one JSON body, or a stream of events.

use std::io::{self, BufRead, BufReader, Read, Take};
use std::net::IpAddr;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode, Uri};
use ureq::{Agent, Body, BodyReader, Proxy};

use crate::conversation::Transport;
use crate::{Error, MAX_MESSAGE_LENGTH};

const SESSION: &str = "mcp-session-id";
const END_SESSION_TIMEOUT: Duration = Duration::from_secs(2);
/// The least wait before a closed stream is resumed. The server may ask for more, with `retry`.
const MIN_RETRY: Duration = Duration::from_millis(100);

pub(crate) struct Endpoint {
    agent: Agent,
    url: Uri,
    headers: HeaderMap,
    deadline: Instant,
    /// The reply to the latest request.
    reply: Option<Reply>,
}

struct Reply {
    status: StatusCode,
    is_stream: bool,
    body: Take<BufReader<BodyReader<'static>>>,
    /// The id of the latest whole event, after which the stream can be resumed.
    last_event: Option<HeaderValue>,
    retry: Duration,
}

impl Endpoint {
    pub fn new(url: &str, headers: &[String], deadline: Instant) -> Result<Self, Error> {
        let is_web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
        let url = url.parse().ok().filter(is_web).ok_or_else(|| {
            Error::new("that is not a URL. Write one such as http://127.0.0.1:8000/mcp.")
        })?;
        let headers = headers.iter().map(|line| header(line)).collect::<Option<_>>();
        // The header is not quoted, since it may hold a token.
        let headers = headers
            .ok_or_else(|| Error::new("a header is malformed. Write --header 'Name: value'."))?;
        Ok(Self { agent: agent(&url), url, headers, deadline, reply: None })
    }

    pub fn end_session(mut self) {
        if self.headers.contains_key(SESSION) {
            self.deadline = Instant::now() + END_SESSION_TIMEOUT;
            let _optional = self.exchange(Method::DELETE, None, String::new());
        }
    }

    fn exchange(
        &self,
        verb: Method,
        own_header: Option<(HeaderName, HeaderValue)>,
        body: String,
    ) -> Result<Response<Body>, Error> {
        let left =
            self.deadline.checked_duration_since(Instant::now()).ok_or_else(Error::timeout)?;
        let mut request = Request::new(body);
        (*request.method_mut(), *request.uri_mut()) = (verb, self.url.clone());
        let headers = request.headers_mut();
        headers.insert("content-type", HeaderValue::from_static("application/json"));
        headers.insert("accept", HeaderValue::from_static("application/json, text/event-stream"));
        headers.extend(own_header);
        headers.extend(self.headers.clone());
        let request = self.agent.configure_request(request).timeout_global(Some(left)).build();
        self.agent.run(request).map_err(unreachable)
    }

    /// Asks for the rest of a stream that the server closed before it answered.
    fn resume(&self, closed: Reply, last_event: HeaderValue) -> Result<Reply, Error> {
        if closed.retry >= self.deadline.saturating_duration_since(Instant::now()) {
            return Err(Error::timeout());
        }
        std::thread::sleep(closed.retry);
        let from = (HeaderName::from_static("last-event-id"), last_event.clone());
        let mut reply = Reply::new(self.exchange(Method::GET, Some(from), String::new())?);
        reply.body.set_limit(closed.body.limit());
        Ok(Reply { last_event: Some(last_event), retry: closed.retry, ..reply })
    }
}

impl Transport for Endpoint {
    fn send(&mut self, message: &Value, revision: Option<&str>) -> Result<(), Error> {
        if let Some(revision) = revision.and_then(|revision| revision.parse().ok()) {
            self.headers.insert("mcp-protocol-version", revision);
        }
        let method = message["method"].as_str();
        let named = method.and_then(|method| header(&format!("mcp-method: {method}")));
        let response = self.exchange(Method::POST, named, message.to_string())?;
        if let Some(session) = response.headers().get(SESSION) {
            self.headers.insert(SESSION, session.clone());
        }
        if method.is_some() && message.get("id").is_some() {
            self.reply = Some(Reply::new(response));
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Value, Error> {
        let mut reply = self.reply.take().ok_or_else(|| unanswered(StatusCode::OK))?;
        loop {
            if matches!(reply.status.as_u16(), 300..=399 | 401 | 403) {
                return Err(unanswered(reply.status));
            }
            let outcome = reply.next_message();
            match (outcome, reply.last_event.clone().filter(|_| reply.is_stream)) {
                (Ok(Some(message)), _) => {
                    self.reply = Some(reply);
                    return Ok(message);
                }
                _ if reply.body.limit() == 0 => return Err(Error::too_long()),
                (_, Some(last_event)) => reply = self.resume(reply, last_event)?,
                (Ok(None), None) => return Err(unanswered(reply.status)),
                (Err(error), None) => return Err(unreachable(error.into())),
            }
        }
    }
}

impl Reply {
    fn new(response: Response<Body>) -> Self {
        let (head, body) = response.into_parts();
        Self {
            status: head.status,
            is_stream: body.mime_type() == Some("text/event-stream"),
            body: BufReader::new(body.into_reader()).take(MAX_MESSAGE_LENGTH as u64),
            last_event: None,
            retry: MIN_RETRY,
        }
    }

    fn next_message(&mut self) -> io::Result<Option<Value>> {
        let (mut data, mut id) = (Vec::new(), None);
        if !self.is_stream {
            self.body.read_to_end(&mut data)?;
            return Ok(serde_json::from_slice(&data).ok());
        }
        for line in self.body.by_ref().split(b'\n') {
            let line = line?;
            if let Some(part) = line.strip_prefix(b"data:") {
                data.extend_from_slice(part);
            } else if let Some(part) = line.strip_prefix(b"id:") {
                id = HeaderValue::from_bytes(part.trim_ascii()).ok();
            } else if let Some(part) = line.strip_prefix(b"retry:")
                && let Ok(milliseconds) = String::from_utf8_lossy(part).trim().parse()
            {
                self.retry = Duration::from_millis(milliseconds).max(MIN_RETRY);
            } else if line.trim_ascii().is_empty() {
                self.last_event = id.take().or(self.last_event.take());
                if let Ok(message) = serde_json::from_slice(&std::mem::take(&mut data)) {
                    return Ok(Some(message));
                }
            }
        }
        Ok(None)
    }
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

/// Redirects are not followed, so that a header goes only where its user sent it.
fn agent(url: &Uri) -> Agent {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    Agent::config_builder()
        .tls_config(specsmith_http::tls::ureq_config())
        .proxy(Proxy::try_from_env().filter(|_| !is_local))
        .max_redirects(0)
        .http_status_as_error(false)
        .build()
        .new_agent()
}

fn unreachable(error: ureq::Error) -> Error {
    match error {
        ureq::Error::Timeout(_) => Error::timeout(),
        _ => Error::new(format!(
            "cannot reach the server: {error}. Check the URL, and that it runs."
        )),
    }
}

fn unanswered(status: StatusCode) -> Error {
    let advice = match status.as_u16() {
        300..=399 => "Give the URL that it redirects to.",
        401 | 403 => "Give it a token with --header 'Authorization: Bearer TOKEN'.",
        _ => "Check that the URL is its Streamable HTTP endpoint, which often ends in /mcp.",
    };
    let mut error = Error::new(format!("the server sent {status} and no MCP reply. {advice}"));
    error.is_refusal = status == StatusCode::BAD_REQUEST;
    error
}
