use std::io::{BufRead, BufReader};

use serde_json::Value;
use ureq::http::{HeaderMap, Request, Response};
use ureq::{Agent, Body};

use crate::DEADLINE;

/// A whole HTTP response.
#[derive(Clone, Debug)]
pub struct HttpReply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

/// Makes one request, through no proxy and following no redirect. Any status is a reply.
#[track_caller]
pub fn http_request(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> HttpReply {
    let reply = send(method, url, headers, body).and_then(|mut response| {
        let body = response.body_mut().with_config().read_to_vec()?;
        Ok(HttpReply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    });
    match reply {
        Ok(reply) => reply,
        Err(error) => panic!("{method} {url} failed: {error}"),
    }
}

impl HttpReply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.body) {
            Ok(value) => value,
            Err(error) => panic!("the body is not JSON ({error}): {self:?}"),
        }
    }
}

/// One client's session with a Streamable HTTP endpoint.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
}

impl Endpoint {
    /// Posts a message and passes on each one that comes back. Gives the session's id, if any.
    pub fn post(&self, message: &Value, take: impl Fn(&str)) -> Result<Option<String>, String> {
        let mut headers = vec![
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        headers.extend(self.headers.iter().map(|(name, value)| (*name, value.as_str())));
        let response = send("POST", &self.url, &headers, &message.to_string());
        let (head, body) = response.map_err(|error| error.to_string())?.into_parts();
        let streams = body.mime_type() == Some("text/event-stream");
        let mut whole = String::new();
        for line in BufReader::new(body.into_reader()).lines() {
            let line = line.map_err(|error| error.to_string())?;
            match line.strip_prefix("data:").map(str::trim) {
                Some(data) if streams && !data.is_empty() => take(data),
                _ if streams => {}
                _ => whole.push_str(&line),
            }
        }
        if !head.status.is_success() {
            return Err(format!("{} {whole}", head.status));
        }
        if !whole.is_empty() {
            take(&whole);
        }
        let session = head.headers.get("Mcp-Session-Id");
        Ok(session.and_then(|id| id.to_str().ok()).map(String::from))
    }
}

fn send(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Result<Response<Body>, ureq::Error> {
    let agent: Agent = Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_global(Some(DEADLINE))
        .build()
        .into();
    let mut request = Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    if body.is_empty() && method != "POST" {
        agent.run(request.body(())?)
    } else {
        agent.run(request.body(body)?)
    }
}
