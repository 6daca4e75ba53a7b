//! JSON-RPC 2.0: reading a request, and writing a response.

use std::fmt::Write;

use serde_json::{Value, json};

use super::MAX_MESSAGE_LENGTH;
use super::envelope::{Envelope, Params};
use crate::keywords::Keywords;

const MAX_BATCH_MESSAGES: usize = 4096;

/// One line or body from a client.
#[allow(clippy::large_enum_variant, reason = "a box would cost every request an allocation")]
pub enum Message {
    Single(Entry),
    Batch(Vec<Entry>),
}

/// A request, nothing (a malformed notification), or a fault with the id to report it under.
pub type Entry = Result<Option<Request>, (Value, Fault)>;

pub struct Request {
    /// Absent from a notification.
    pub id: Option<Value>,
    pub method: String,
    /// `params.name`, or null.
    pub name: Value,
    /// `params.arguments`, or null.
    pub arguments: Value,
    /// The other members of `params`.
    pub params: Value,
    /// Its share of the bytes received.
    pub size: usize,
}

/// A JSON-RPC error.
#[derive(Debug)]
pub struct Fault {
    pub code: i32,
    message: String,
    data: Option<Box<Value>>,
}

impl Message {
    pub fn parse(bytes: &[u8]) -> Self {
        let refuse = |fault| Self::Single(Err((Value::Null, fault)));
        let json = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
        // The usual message is one object, and is read without building a map of its members.
        if let Ok(Ok(envelope)) = str::from_utf8(json).map(serde_json::from_str) {
            return Self::Single(entry(Some(envelope), bytes.len()));
        }
        let entry = |value: Value, size| entry(Envelope::from_value(value), size);
        match serde_json::from_slice(json) {
            Err(error) => refuse(Fault::new(
                Fault::PARSE,
                format!("Not JSON: {error}. Send each message as one line of UTF-8."),
            )),
            Ok(Value::Array(entries)) if !(1..=MAX_BATCH_MESSAGES).contains(&entries.len()) => {
                let words = format!("A batch must hold 1 to {MAX_BATCH_MESSAGES} messages.");
                refuse(Fault::new(Fault::INVALID_REQUEST, words))
            }
            Ok(Value::Array(entries)) => {
                let size = bytes.len() / entries.len();
                Self::Batch(entries.into_iter().map(|value| entry(value, size)).collect())
            }
            Ok(value) => Self::Single(entry(value, bytes.len())),
        }
    }

    /// Its well-formed requests and notifications.
    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        let entries = match self {
            Self::Single(entry) => std::slice::from_ref(entry),
            Self::Batch(entries) => entries,
        };
        entries.iter().flatten().flatten()
    }
}

/// `envelope` is `None` for a value that is not an object.
fn entry(envelope: Option<Envelope>, size: usize) -> Entry {
    let invalid = |id: Option<Value>, words| {
        Err((id.unwrap_or_default(), Fault::new(Fault::INVALID_REQUEST, words)))
    };
    let Some(Envelope { id, is_version_2, method, params, has_bad_params, outcome }) = envelope
    else {
        return invalid(None, "A message must be a JSON object.");
    };
    if method.is_none() && outcome.is_some() {
        let members = outcome.map(|member| *member).into_iter().chain(id.map(|id| ("id", id)));
        let (method, params) = (Request::RESPONSE.to_owned(), members.collect());
        let (name, arguments) = Default::default();
        return Ok(Some(Request { id: None, method, name, arguments, params, size }));
    }
    if id.as_ref().is_some_and(|id| !id.is_string() && !id.is_number()) {
        return invalid(None, "`id` must be a string or a number.");
    }
    if !is_version_2 {
        return invalid(id, "`jsonrpc` must be \"2.0\".");
    }
    let Some(Some(method)) = method else {
        return invalid(id, "`method` must be a string.");
    };
    if has_bad_params {
        let fault = Fault::new(Fault::INVALID_PARAMS, "`params` must be an object.");
        return id.map_or(Ok(None), |id| Err((id, fault)));
    }
    let Params { name, arguments, others } = params.unwrap_or_default();
    Ok(Some(Request { id, method, name, arguments, params: others.into(), size }))
}

impl Request {
    /// A client's response needs no answer, so it travels as a notification of this method.
    pub const RESPONSE: &str = "response";

    pub fn meta(&self, key: &str) -> Option<&Value> {
        self.params.find("_meta")?.find(key)
    }
}

impl Fault {
    pub const PARSE: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const UNKNOWN_METHOD: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL: i32 = -32603;
    pub const UNKNOWN_RESOURCE: i32 = -32002;
    pub const HEADER_MISMATCH: i32 = -32020;
    pub const UNSUPPORTED_VERSION: i32 = -32022;
    /// Our own, so it is outside the range that JSON-RPC and MCP reserve.
    pub const BUSY: i32 = 429;
    /// Our own too. The caller lacks the scope that is named in `data.scope`.
    pub const FORBIDDEN: i32 = 403;
    /// Our own too.
    pub const STOPPING: i32 = 503;

    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub fn too_long() -> Self {
        let limit = MAX_MESSAGE_LENGTH >> 20;
        let words = format!("The message is over {limit} MiB. Send it in smaller parts.");
        Self::new(Self::INVALID_REQUEST, words)
    }

    pub fn stopping() -> Self {
        let words = "The server is stopping, so this call did not run. It is safe to send again.";
        Self::new(Self::STOPPING, words)
    }

    pub fn with_data(self, data: Value) -> Self {
        Self { data: Some(Box::new(data)), ..self }
    }

    pub fn response(self, id: &Value) -> String {
        let mut error = json!({"code": self.code, "message": self.message});
        if let Some(data) = self.data {
            error["data"] = *data;
        }
        format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
    }
}

/// A response whose `result` is already JSON.
pub fn response(id: &Value, result: &str) -> String {
    // It has room for the envelope and a line's end, so a large result is copied only once.
    let mut response = String::with_capacity(result.len() + 128);
    response.push_str(r#"{"jsonrpc":"2.0","id":"#);
    let _infallible = match id {
        Value::Number(number) => write!(response, "{number}"),
        other => write!(response, "{other}"),
    };
    response.push_str(r#","result":"#);
    response.push_str(result);
    response.push('}');
    response
}

/// A client's word, short enough to say back.
pub fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(80).collect::<String>())
}
