//! The headers that must agree with a request's body.

use axum::http::{HeaderMap, HeaderName};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::header;
use crate::protocol::revision::{self, Era, VERSION_KEY};
use crate::protocol::{Fault, Request};

static VERSION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");

/// The request's era, if its headers are right for it.
pub fn check(headers: &HeaderMap, request: &Request) -> Result<Era, Fault> {
    let stated = header(headers, &VERSION_HEADER);
    let in_body = request.meta(VERSION_KEY).and_then(|version| version.as_str());
    if request.method == "initialize" && in_body.is_none() {
        return Ok(Era::Handshake);
    }
    if request.id.is_none() {
        return check_version(headers).map(|()| Era::Handshake);
    }
    if let Some(version) = in_body {
        expect(headers, "MCP-Protocol-Version", version)?;
    }
    stated.map_or(Ok(()), revision::check_supported)?;
    let era = Era::of(request)?;
    match era {
        Era::Handshake if stated == Some(revision::STATELESS) => {
            Err(revision::missing(VERSION_KEY))
        }
        Era::Handshake => Ok(era),
        Era::Stateless => {
            expect(headers, "Mcp-Method", &request.method)?;
            let named = match &*request.method {
                "tools/call" | "prompts/get" => request.name.as_str(),
                "resources/read" => request.params["uri"].as_str(),
                _ => None,
            };
            if let Some(name) = named {
                expect(headers, "Mcp-Name", name)?;
            }
            Ok(era)
        }
    }
}

pub fn check_version(headers: &HeaderMap) -> Result<(), Fault> {
    header(headers, &VERSION_HEADER).map_or(Ok(()), revision::check_supported)
}

fn expect(headers: &HeaderMap, name: &str, in_body: &str) -> Result<(), Fault> {
    let agrees = header(headers, name).is_some_and(|sent| {
        match sent.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
            Some(encoded) => {
                STANDARD.decode(encoded).is_ok_and(|bytes| bytes == in_body.as_bytes())
            }
            None => sent.trim() == in_body,
        }
    });
    agrees.then_some(()).ok_or_else(|| {
        Fault::new(
            Fault::HEADER_MISMATCH,
            format!("Send a {name} header that equals the body's value."),
        )
    })
}

pub fn accepts_events(headers: &HeaderMap) -> bool {
    let mut accepted = headers.get_all("accept").iter().filter_map(|value| value.to_str().ok());
    accepted.any(|value| value.contains("text/event-stream"))
}
