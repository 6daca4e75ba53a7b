//! The checked model of the HTTP APIs that a server calls, and of the requests that its tools make.

use std::time::Duration;

/// The methods that a tool's `http` may name.
pub const HTTP_METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "DELETE", "POST", "PUT", "PATCH"];
/// The `content_type` of a request that names none.
pub const JSON_TYPE: &str = "application/json";
/// The `content_type` of an HTML form.
pub const FORM_TYPE: &str = "application/x-www-form-urlencoded";
/// The headers that the HTTP client sets itself, which a spec may not set.
pub const CLIENT_HEADERS: [&str; 6] =
    ["host", "connection", "content-length", "content-type", "transfer-encoding", "upgrade"];

/// An entry of `upstreams`. In each of its texts, `{name}` stands for a setting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Upstream {
    pub name: String,
    pub url: String,
    /// Names and values. If a name repeats, the first value whose settings are given is sent.
    pub headers: Vec<(String, String)>,
    pub query: Vec<(String, String)>,
    /// `user:password`, sent unless `headers` gives an `Authorization`.
    pub basic_auth: Option<String>,
    /// The deadline of one call, including its retries.
    pub timeout: Duration,
    /// The settings that its texts name.
    pub settings: Vec<String>,
}

/// A tool's `http`: the request that takes the place of a handler.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operation {
    /// The name of one of [`Spec::upstreams`](crate::Spec::upstreams).
    pub upstream: String,
    /// One of [`HTTP_METHODS`].
    pub method: &'static str,
    /// Has `{name}` or `{+name}` for a parameter, and may end in a fixed query.
    pub path: String,
    pub content_type: String,
    /// Where each parameter goes, apart from those that only the path has.
    pub bindings: Vec<Binding>,
}

/// Puts one parameter into a request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    pub parameter: String,
    /// Its name in the request.
    pub name: String,
    pub location: Location,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Query,
    Header,
    /// One field of the body.
    Field,
    /// The whole body.
    Body,
}

/// How a list or an object is written in a query or a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Repeat,
    Comma,
    Space,
    Pipe,
    Brackets,
    Json,
}

impl Operation {
    /// Whether HTTP defines its method as one that changes nothing.
    pub fn is_safe(&self) -> bool {
        ["GET", "HEAD", "OPTIONS"].contains(&self.method)
    }
}

/// Whether a parameter that `http` does not mention is a field of the body. If not, it goes in
/// the query.
pub fn has_body_by_default(method: &str) -> bool {
    ["POST", "PUT", "PATCH"].contains(&method)
}

/// Whether a media type is JSON, as `application/merge-patch+json; charset=utf-8` is.
pub fn is_json_type(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    essence.ends_with("/json") || essence.ends_with("+json")
}

/// The names between braces in `template`, or `None` if its braces do not pair up.
pub fn placeholders(template: &str) -> Option<Vec<&str>> {
    let mut parts = template.split('{');
    let before = parts.next().unwrap_or_default();
    let names = parts.map(|part| part.split_once('}').filter(|(_, after)| !after.contains('}')));
    names.map(|pair| Some(pair?.0)).collect::<Option<_>>().filter(|_| !before.contains('}'))
}

/// Whether HTTP allows `name` for a header.
pub fn is_header_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    !name.is_empty() && name.bytes().all(is_allowed)
}
