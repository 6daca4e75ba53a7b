//! The requests that list a server's tools, with or without a handshake, over any transport.

use std::collections::{HashSet, VecDeque};

use serde_json::{Value, json};

use crate::{Error, MAX_MESSAGE_LENGTH};

const NEWEST_HANDSHAKE: &str = "2025-11-25";
const STATELESS: &str = "2026-07-28";
const MAX_QUOTED: usize = 400;

/// A server's description of itself, unchanged.
pub struct Listing {
    /// Its `serverInfo`.
    pub server: Value,
    pub capabilities: Value,
    pub instructions: Value,
    /// The entries of every page of `tools/list`.
    pub tools: Vec<Value>,
    pub resources: Vec<Value>,
    pub templates: Vec<Value>,
    pub prompts: Vec<Value>,
    /// The errors for lists that the server announced and then refused to give.
    pub refusals: Vec<Error>,
}

pub(crate) trait Transport {
    /// `revision` is absent until one is agreed.
    fn send(&mut self, message: &Value, revision: Option<&str>) -> Result<(), Error>;
    fn receive(&mut self) -> Result<Value, Error>;
}

pub(crate) fn list(transport: &mut dyn Transport) -> Result<Listing, Error> {
    let mut conversation =
        Conversation { transport, revision: None, last_id: 0, batch: VecDeque::new() };
    // The handshake goes first, because an old server may stall on a method that it does not know.
    let (server, greeting) = match conversation.handshake() {
        Err(first) if first.is_refusal => {
            conversation.discover().map_err(|second| first.and(second))
        }
        greeting => greeting,
    }?;
    let [capabilities, instructions] =
        ["capabilities", "instructions"].map(|key| greeting[key].clone());
    let offers = |what: &str| capabilities[what].is_object();
    let mut refusals = Vec::new();
    let mut list = |what: &str, method: &str, key: &str| match conversation.entries(method, key) {
        // Many servers have only one of the two lists of resources.
        Err(error) if error.is_unknown_method && what == "resources" => Ok(Vec::new()),
        Err(error) if error.is_refusal && what != "tools" => {
            refusals.push(error);
            Ok(Vec::new())
        }
        entries => entries,
    };
    let has_tools = offers("tools") || !(offers("resources") || offers("prompts"));
    let mut list_if = |is_offered: bool, what, method, key| match is_offered {
        true => list(what, method, key),
        false => Ok(Vec::new()),
    };
    let tools = list_if(has_tools, "tools", "tools/list", "tools")?;
    let resources = list_if(offers("resources"), "resources", "resources/list", "resources")?;
    let templates =
        list_if(offers("resources"), "resources", "resources/templates/list", "resourceTemplates")?;
    let prompts = list_if(offers("prompts"), "prompts", "prompts/list", "prompts")?;
    Ok(Listing {
        server,
        capabilities,
        instructions,
        tools,
        resources,
        templates,
        prompts,
        refusals,
    })
}

struct Conversation<'a> {
    transport: &'a mut dyn Transport,
    revision: Option<String>,
    last_id: u64,
    /// The unread messages of a batch, which a server may send in revision 2025-03-26.
    batch: VecDeque<Value>,
}

impl Conversation<'_> {
    /// Returns the server's info and the whole result, as `discover` does.
    fn handshake(&mut self) -> Result<(Value, Value), Error> {
        let params = json!({"protocolVersion": NEWEST_HANDSHAKE, "capabilities": {}, "clientInfo": client()});
        let result = self.request("initialize", params)?;
        self.revision = Some(result["protocolVersion"].as_str().unwrap_or(NEWEST_HANDSHAKE).into());
        self.send(json!({"method": "notifications/initialized"}))?;
        Ok((result["serverInfo"].clone(), result))
    }

    fn discover(&mut self) -> Result<(Value, Value), Error> {
        self.revision = Some(STATELESS.into());
        let result = self.request("server/discover", json!({}))?;
        let server = &result["_meta"]["io.modelcontextprotocol/serverInfo"];
        Ok((server.clone(), result))
    }

    /// The entries under `key` of every page. Each cursor is followed once, and an entry that two
    /// pages have is kept once.
    fn entries(&mut self, method: &str, key: &str) -> Result<Vec<Value>, Error> {
        let (mut entries, mut known, mut cursors) = (Vec::new(), HashSet::new(), HashSet::new());
        let (mut params, mut bytes) = (json!({}), 0);
        loop {
            // Some servers end their list with an empty cursor, which they then refuse.
            let may_be_over = params["cursor"] == "";
            let page = match self.request(method, params) {
                Err(error) if error.is_refusal && may_be_over => return Ok(entries),
                page => page?,
            };
            bytes += page.to_string().len();
            if bytes > MAX_MESSAGE_LENGTH {
                return Err(Error::too_long());
            }
            let listed = page[key].as_array().ok_or_else(|| {
                Error::new(format!(
                    "the reply to {method} has no `{key}`. Check that it is an MCP server."
                ))
            })?;
            entries.extend(listed.iter().filter(|entry| known.insert(entry.to_string())).cloned());
            match page["nextCursor"].as_str() {
                Some(cursor) if cursors.insert(cursor.to_owned()) => {
                    params = json!({"cursor": cursor})
                }
                _ => return Ok(entries),
            }
        }
    }

    fn request(&mut self, method: &str, mut params: Value) -> Result<Value, Error> {
        if self.is_stateless() {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client(),
            });
        }
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}))?;
        loop {
            let message = self.receive()?;
            let id = &message["id"];
            if let Some(asked) = message["method"].as_str() {
                self.answer(id, asked)?;
            } else if message["error"].is_object() && (*id == self.last_id || !id.is_number()) {
                let reason = message["error"]["message"].as_str().unwrap_or("no reason given");
                let reason: String = reason.chars().take(MAX_QUOTED).collect();
                let mut error = Error::refusal(format!("the server refused {method}: {reason}"));
                error.is_unknown_method = message["error"]["code"] == -32601;
                return Err(error);
            } else if *id == self.last_id {
                return Ok(message["result"].clone());
            }
        }
    }

    fn receive(&mut self) -> Result<Value, Error> {
        loop {
            match self.batch.pop_front().map_or_else(|| self.transport.receive(), Ok)? {
                Value::Array(batch) => self.batch.extend(batch),
                message => return Ok(message),
            }
        }
    }

    fn is_stateless(&self) -> bool {
        self.revision.as_deref() == Some(STATELESS)
    }

    /// A server may wait for the answer to its own request before it goes on.
    fn answer(&mut self, id: &Value, method: &str) -> Result<(), Error> {
        match method {
            _ if id.is_null() => Ok(()),
            "ping" => self.send(json!({"id": id, "result": {}})),
            _ => {
                self.send(json!({"id": id, "error": {"code": -32601, "message": "Unknown method"}}))
            }
        }
    }

    fn send(&mut self, mut message: Value) -> Result<(), Error> {
        message["jsonrpc"] = "2.0".into();
        self.transport.send(&message, self.revision.as_deref())
    }
}

fn client() -> Value {
    json!({"name": "specsmith", "version": env!("CARGO_PKG_VERSION")})
}
