//! What an upstream answered.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, LINK};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use specsmith_mcp::generated::masked;
use specsmith_mcp::{Bytes, Error, Reply, Result};

/// The pictures that MCP's clients show to a model.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// An upstream's successful reply. `T` is the tool's `output`, or any JSON if it declares none.
pub struct Response<T = Value> {
    pub(crate) status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
    output: PhantomData<fn() -> T>,
}

impl<T> Response<T> {
    /// The HTTP status, such as 201.
    pub fn status(&self) -> u16 {
        self.status.as_u16()
    }

    /// The first header of this name, in any case, if it is ASCII text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as it came.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body as UTF-8, with U+FFFD for any bytes that are not.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The body as the tool's `output`. Fields that the spec does not declare are ignored.
    pub fn json(&self) -> Result<T>
    where
        T: DeserializeOwned,
    {
        serde_json::from_slice(&self.body).map_err(|error| {
            let status = self.status;
            let message =
                format!("The upstream answered {status}, but not with the expected JSON: {error}.");
            Error::with_code("upstream_failed", message)
        })
    }

    /// The reply that the tool itself gives: the whole body as text, as a picture, or as base64.
    /// For an empty body it is the status, as in `{"status":204}`.
    pub fn into_reply(self) -> Reply {
        let media_type = essence(self.header("content-type").unwrap_or_default());
        if self.body.is_empty() {
            let mut outcome = json!({"status": self.status()});
            if let Some(location) = self.header("location") {
                outcome["location"] = location.into();
            }
            Reply::text(outcome.to_string())
        } else if IMAGE_TYPES.contains(&media_type.as_str()) {
            let about = json!({"content_type": media_type, "bytes": self.body.len()});
            Reply::text(about.to_string()).with_image(media_type, &self.body)
        } else if str::from_utf8(&self.body).is_ok() {
            Reply::text(self.text())
        } else {
            let base64 = Bytes::from(without_secrets(&self.body));
            Reply::text(json!({"content_type": media_type, "base64": base64}).to_string())
        }
    }

    /// The `Link` header that names a next page, if the body is only one page of a list.
    pub(crate) fn link_to_next_page(&self) -> Option<&str> {
        let mut links = self.headers.get_all(LINK).iter().filter_map(|link| link.to_str().ok());
        links.find(|link| link.replace(['"', ' '], "").to_ascii_lowercase().contains(";rel=next"))
    }
}

impl Response {
    pub(crate) fn new(status: StatusCode, headers: HeaderMap, body: Vec<u8>) -> Self {
        Self { status, headers, body, output: PhantomData }
    }

    pub(crate) fn with_type<T>(self) -> Response<T> {
        let Self { status, headers, body, .. } = self;
        Response { status, headers, body, output: PhantomData }
    }
}

impl<T> fmt::Debug for Response<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Response({}, {} bytes)", self.status, self.body.len())
    }
}

/// Masks the text among the bytes before they are encoded, so that the base64 stays valid.
fn without_secrets(bytes: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        kept.extend_from_slice(masked(chunk.valid()).as_bytes());
        kept.extend_from_slice(chunk.invalid());
    }
    kept
}

/// A media type without its parameters, in lower case.
fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.ends_with("/json") || essence.ends_with("+json")
}
