//! From a tool's arguments to a request. An argument stays data: it cannot change the host, leave
//! its place in the path, or add a header.

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Url};
use serde_json::{Map, Value};
use specsmith_mcp::{Context, Error, Result};

use crate::encoding::{Pairs, escape, items, joined, text};
use crate::endpoint::Endpoint;
use crate::table::{Binding, Location, Operation, Style, parts};

const FORM_TYPE: &str = "application/x-www-form-urlencoded";

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<String>,
}

impl Request {
    pub fn new(
        operation: &Operation,
        endpoint: &Endpoint,
        arguments: &Value,
        context: &Context,
    ) -> Result<Self> {
        let filler = Filler { operation, arguments };
        let (path, fixed_query) = operation.path.split_once('?').unwrap_or((operation.path, ""));
        let mut url = endpoint.url.clone();
        url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), filler.path(path)?));
        let query = filler.query(fixed_query, endpoint)?;
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));

        let mut headers = endpoint.headers.clone();
        if let Some(Ok(parent)) = context.traceparent().map(HeaderValue::from_str) {
            headers.insert("traceparent", parent);
        }
        filler.add_headers(&mut headers)?;
        let (method, body) = (Method::from_bytes(operation.method.as_bytes())?, filler.body());
        if body.is_some() {
            headers.insert(CONTENT_TYPE, operation.content_type.try_into()?);
        }
        // Some servers answer 411 to a write that does not state its length.
        if body.as_ref().is_none_or(String::is_empty) && !method.is_safe() {
            headers.insert(CONTENT_LENGTH, 0.into());
        }
        Ok(Self { method, url, headers, body })
    }

    /// Points it at `url`, which is on the same origin, and keeps the credentials of its query.
    pub fn redirect(&mut self, mut url: Url, endpoint: &Endpoint) {
        for (name, value) in &endpoint.query {
            if url.query_pairs().all(|(present, _)| present != *name) {
                let before = url.query().map(|query| format!("{query}&")).unwrap_or_default();
                url.set_query(Some(&format!("{before}{}={}", escape(name), escape(value))));
            }
        }
        self.url = url;
    }

    /// Makes it the GET that a 303 asks for.
    pub fn turn_into_get(&mut self) {
        (self.method, self.body) = (Method::GET, None);
        self.headers.remove(CONTENT_TYPE);
        self.headers.remove(CONTENT_LENGTH);
    }
}

impl From<Request> for reqwest::Request {
    fn from(Request { method, url, headers, body }: Request) -> Self {
        let mut request = Self::new(method, url);
        *request.headers_mut() = headers;
        *request.body_mut() = body.map(Into::into);
        request
    }
}

/// Puts the arguments of one call in their places.
struct Filler<'a> {
    operation: &'a Operation,
    arguments: &'a Value,
}

impl<'a> Filler<'a> {
    fn given(&self, location: Location) -> impl Iterator<Item = (&'a Binding, &'a Value)> {
        let arguments = self.arguments;
        let bindings = self.operation.bindings.iter().filter(move |one| one.2 == location);
        bindings.filter_map(move |binding| Some((binding, arguments.get(binding.0)?)))
    }

    fn path(&self, template: &str) -> Result<String> {
        let mut path = String::new();
        for (before, name) in parts(template) {
            path += before;
            if let Some(name) = name {
                path += &self.path_value(name)?;
            }
        }
        Ok(path)
    }

    /// `{+name}` keeps its slashes, and any other placeholder is one segment.
    fn path_value(&self, placeholder: &str) -> Result<String> {
        let name = placeholder.trim_start_matches('+');
        let (value, keeps_slashes) = (&self.arguments[name], name != placeholder);
        let plain = items(value).join(",");
        // Some proxies decode `%2F` before they resolve dots, so escaping is not enough.
        if plain.split(['/', '\\']).any(|segment| [".", ".."].contains(&segment)) {
            return Err(
                self.bad(name, "is part of a path, so it cannot have `.` or `..` as a segment")
            );
        }
        // Without it, the request would be about the whole collection. Reading a root folder is
        // the one use for that.
        let is_root = keeps_slashes && self.operation.is_read_only;
        if plain.trim_matches('/').is_empty() && !is_root {
            return Err(self.bad(name, "is part of a path, so it cannot be empty"));
        }
        Ok(match keeps_slashes {
            true => {
                plain.trim_start_matches('/').split('/').map(escape).collect::<Vec<_>>().join("/")
            }
            false => joined(value, ","),
        })
    }

    fn query(&self, fixed: &str, endpoint: &Endpoint) -> Result<String> {
        let mut pairs = Pairs::default();
        for (&Binding(parameter, name, _, style), value) in self.given(Location::Query) {
            // In this style the caller chooses the names, which must not be those of other values.
            let keys = value.as_object().filter(|_| style == Style::Repeat);
            let mut keys = keys.into_iter().flat_map(Map::keys);
            if let Some(key) = keys.find(|key| *key != name && self.is_taken(key, fixed, endpoint))
            {
                return Err(self.bad(parameter, &format!("cannot have the key `{key}`")));
            }
            pairs.add(name, value, style);
        }
        endpoint.query.iter().for_each(|(name, value)| pairs.add_text(name, value));
        let pairs = pairs.finish();
        let separator = if fixed.is_empty() || pairs.is_empty() { "" } else { "&" };
        Ok(format!("{fixed}{separator}{pairs}"))
    }

    fn is_taken(&self, key: &str, fixed: &str, endpoint: &Endpoint) -> bool {
        endpoint.upstream.query.iter().any(|(name, _)| *name == key)
            || fixed.split('&').any(|pair| pair.split('=').next() == Some(key))
            || self.operation.bindings.iter().any(|one| one.2 == Location::Query && one.1 == key)
    }

    fn add_headers(&self, headers: &mut HeaderMap) -> Result<()> {
        for (&Binding(parameter, name, _, style), value) in self.given(Location::Header) {
            let text =
                if style == Style::Json { value.to_string() } else { items(value).join(",") };
            let value = HeaderValue::try_from(text).map_err(|_| {
                self.bad(parameter, "is sent as a header, so it must be one line of ASCII")
            })?;
            headers.insert(HeaderName::try_from(name)?, value);
        }
        Ok(())
    }

    fn body(&self) -> Option<String> {
        let content_type = self.operation.content_type;
        let mut form = Pairs::default();
        if let Some((binding, value)) = self.given(Location::Body).next() {
            return Some(match value {
                Value::Object(fields) if content_type == FORM_TYPE => {
                    fields.iter().for_each(|(name, field)| form.add(name, field, binding.3));
                    form.finish()
                }
                _ if crate::response::is_json(content_type) => value.to_string(),
                _ => text(value).into(),
            });
        }
        self.operation.bindings.iter().find(|binding| binding.2 == Location::Field)?;
        let fields = self.given(Location::Field);
        if content_type == FORM_TYPE {
            fields.for_each(|(binding, value)| form.add(binding.1, value, binding.3));
            return Some(form.finish());
        }
        Some(
            fields
                .map(|(binding, value)| (binding.1, value.clone()))
                .collect::<Value>()
                .to_string(),
        )
    }

    fn bad(&self, parameter: &str, problem: &str) -> Error {
        let tool = self.operation.tool;
        Error::invalid_arguments(format!("Bad arguments to {tool}: `{parameter}` {problem}."))
    }
}
