use std::borrow::BorrowMut;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::http::Endpoint;
use crate::inbox::Inbox;
use crate::{Outcome, Process, blocking};

/// The newest revision that has a handshake.
const REVISION: &str = "2025-11-25";

/// An MCP client whose handshake is done. Threads can share it.
pub struct Client {
    transport: Transport,
    inbox: Arc<Inbox>,
    next_id: AtomicU64,
    greeting: Value,
    handshake: Value,
}

enum Transport {
    Stdio(Process),
    Http(Endpoint),
}

/// A tool call that has been sent.
pub struct Pending<'a> {
    client: &'a Client,
    id: u64,
    request: String,
}

impl Client {
    /// Starts `command` and speaks to it on stdio. The process is killed on drop.
    #[track_caller]
    pub fn stdio(mut command: impl BorrowMut<Command>) -> Self {
        Self::greet(Process::spawn(command.borrow_mut()), greeting()).finish_handshake()
    }

    /// Like [`stdio`](Self::stdio), as a client that can put a server's questions to a person.
    #[track_caller]
    pub fn stdio_with_person(mut command: impl BorrowMut<Command>) -> Self {
        let mut greeting = greeting();
        greeting["capabilities"]["elicitation"] = json!({"form": {}});
        Self::greet(Process::spawn(command.borrow_mut()), greeting).finish_handshake()
    }

    /// Speaks to a server that may be killed at any moment. If that happens during the handshake,
    /// the first [`try_call`](Self::try_call) says so.
    #[track_caller]
    pub fn over(process: Process) -> Self {
        let mut client = Self::greet(process, greeting());
        if let Ok(response) = client.inbox.wait(0) {
            client.accept_handshake(response);
        }
        client
    }

    #[track_caller]
    fn greet(mut process: Process, greeting: Value) -> Self {
        let lines = process.take_output();
        let client = Self { greeting: greeting.clone(), ..Self::new(Transport::Stdio(process)) };
        let inbox = Arc::clone(&client.inbox);
        thread::spawn(move || {
            lines.iter().for_each(|line| inbox.receive(&line));
            inbox.close("closed its output".into());
        });
        client.send(Some(0), "initialize", greeting);
        client
    }

    /// Connects to a Streamable HTTP endpoint, such as `http://127.0.0.1:8787/mcp`.
    #[track_caller]
    pub fn http(url: &str, token: &str) -> Self {
        let mut endpoint = Endpoint {
            url: url.to_owned(),
            headers: vec![("Authorization", format!("Bearer {token}"))],
        };
        let mut client = Self::new(Transport::Http(endpoint.clone()));
        let hello = message(Some(0), "initialize", greeting());
        match endpoint.post(&hello, |text| client.inbox.receive(text)) {
            Ok(session) => endpoint.headers.extend(session.map(|id| ("Mcp-Session-Id", id))),
            Err(why) => client.fail(&format!("refused the handshake: {why}")),
        }
        endpoint.headers.push(("MCP-Protocol-Version", REVISION.into()));
        client.transport = Transport::Http(endpoint);
        client.finish_handshake()
    }

    /// The result of `initialize`.
    pub fn handshake(&self) -> &Value {
        &self.handshake
    }

    /// The `params` of `initialize`.
    pub(crate) fn greeting(&self) -> &Value {
        &self.greeting
    }

    /// Calls a tool. A JSON-RPC error panics; [`request`](Self::request) shows those.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Outcome {
        self.start(tool, arguments).wait()
    }

    /// Like [`call`](Self::call), but if no answer comes it gives the reason instead of panicking.
    #[track_caller]
    pub fn try_call(&self, tool: &str, arguments: Value) -> Result<Outcome, String> {
        let pending = self.start(tool, arguments);
        let response = self.inbox.wait(pending.id)?;
        Ok(pending.outcome(response))
    }

    /// Calls a tool without waiting for its reply.
    #[track_caller]
    pub fn start(&self, tool: &str, arguments: Value) -> Pending<'_> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let request = format!("{tool} {arguments}");
        self.send(Some(id), "tools/call", json!({"name": tool, "arguments": arguments}));
        Pending { client: self, id, request }
    }

    /// Sends any request, and gives the whole response, with its `result` or `error`.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.send(Some(id), method, params);
        self.response(id, method)
    }

    #[track_caller]
    pub fn notify(&self, method: &str, params: Value) {
        self.send(None, method, params);
    }

    /// Every message so far that answered no request, such as progress.
    pub fn notifications(&self) -> Vec<Value> {
        self.inbox.notifications()
    }

    /// A stdio client's server: to read its stderr, close its input or wait for it.
    #[track_caller]
    pub fn process(&mut self) -> &mut Process {
        match &mut self.transport {
            Transport::Stdio(process) => process,
            Transport::Http(_) => panic!("an HTTP client has no process"),
        }
    }

    fn new(transport: Transport) -> Self {
        Self {
            transport,
            inbox: Arc::default(),
            next_id: AtomicU64::new(1),
            greeting: greeting(),
            handshake: Value::Null,
        }
    }

    #[track_caller]
    fn finish_handshake(mut self) -> Self {
        let response = self.response(0, "initialize");
        self.accept_handshake(response);
        self
    }

    #[track_caller]
    fn accept_handshake(&mut self, response: Value) {
        self.handshake = self.result(response, "initialize");
        self.notify("notifications/initialized", json!({}));
    }

    #[track_caller]
    fn send(&self, id: Option<u64>, method: &str, params: Value) {
        let message = message(id, method, params);
        match (&self.transport, id) {
            (Transport::Stdio(process), _) => process.send_line(message),
            (Transport::Http(endpoint), None) => {
                if let Err(why) = endpoint.post(&message, |text| self.inbox.receive(text)) {
                    self.fail(&format!("refused {method}: {why}"));
                }
            }
            (Transport::Http(endpoint), Some(id)) => {
                let (endpoint, inbox) = (endpoint.clone(), Arc::clone(&self.inbox));
                thread::spawn(move || {
                    if let Err(why) = endpoint.post(&message, |text| inbox.receive(text)) {
                        inbox.settle(id, Err(format!("failed: {why}")));
                    }
                });
            }
        }
    }

    #[track_caller]
    fn response(&self, id: u64, request: &str) -> Value {
        match self.inbox.wait(id) {
            Ok(response) => response,
            Err(why) => self.fail(&format!("was sent {request}, and {why}")),
        }
    }

    #[track_caller]
    fn result(&self, mut response: Value, request: &str) -> Value {
        match response.get_mut("result") {
            Some(result) => result.take(),
            None => self.fail(&format!("answered {request} with {response}")),
        }
    }

    #[track_caller]
    fn fail(&self, what: &str) -> ! {
        match &self.transport {
            Transport::Stdio(process) => process.fail(what),
            Transport::Http(endpoint) => panic!("{} {what}", endpoint.url),
        }
    }
}

impl Pending<'_> {
    #[track_caller]
    pub fn wait(self) -> Outcome {
        let response = self.client.response(self.id, &self.request);
        self.outcome(response)
    }

    #[track_caller]
    fn outcome(self, response: Value) -> Outcome {
        let result = self.client.result(response, &self.request);
        Outcome::from_result(self.request, result)
    }

    /// Waits for the call's next question, and gives its `params` and the response that was sent.
    /// `None` declines it.
    #[track_caller]
    pub fn answer(&self, content: Option<Value>) -> (Value, Value) {
        let (client, request) = (self.client, &self.request);
        let (Some(question), Transport::Stdio(process)) =
            (client.inbox.question(self.id), &client.transport)
        else {
            client.fail(&format!("was sent {request}, and asked no question"));
        };
        let result = content.map_or(
            json!({"action": "decline"}),
            |content| json!({"action": "accept", "content": content}),
        );
        process.send_line(json!({"jsonrpc": "2.0", "id": question["id"], "result": result}));
        (question["params"].clone(), result)
    }

    pub fn is_answered(&self) -> bool {
        self.client.inbox.has_reply(self.id)
    }

    #[track_caller]
    pub fn cancel(&self) {
        self.client.notify("notifications/cancelled", json!({"requestId": self.id}));
    }
}

fn greeting() -> Value {
    blocking::greeting(REVISION)
}

fn message(id: Option<u64>, method: &str, params: Value) -> Value {
    match id {
        Some(id) => json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}),
        None => json!({"jsonrpc": "2.0", "method": method, "params": params}),
    }
}
