//! Clients that may be killed at any moment.

use std::process::Command;
use std::sync::Mutex;

use specsmith_testing::{Process, Value, json};

use super::processes::kill;
use super::{Answer, Words};

/// The running clients of one kind.
pub struct Clients {
    words: Words,
    /// An id leaves before its process is reaped, so it never names another's.
    ids: Mutex<Vec<u32>>,
}

/// An MCP server on stdio, started again whenever it has died.
pub struct Mcp<'a> {
    clients: &'a Clients,
    command: Command,
    process: Option<Process>,
}

impl Clients {
    pub fn new(words: Words) -> Self {
        Self { words, ids: Mutex::default() }
    }

    /// Gives whether there was one.
    pub fn kill_one(&self) -> bool {
        let mut ids = self.ids.lock().unwrap();
        fastrand::shuffle(&mut ids);
        ids.pop().inspect(|id| kill(*id)).is_some()
    }

    #[track_caller]
    pub fn run(&self, command: &mut Command) -> Answer {
        let process = self.start(command);
        let printed: String = std::iter::from_fn(|| process.next_line()).collect();
        self.forget(&process);
        let finished = process.finish();
        match finished.code {
            Some(0) => Answer::Done(printed),
            Some(1) => self.words.judge(printed + &finished.stderr),
            None => Answer::Unknown(printed),
            Some(_) => panic!("{command:?} broke: {finished:?}"),
        }
    }

    pub fn mcp(&self, command: Command) -> Mcp<'_> {
        Mcp { clients: self, command, process: None }
    }

    fn start(&self, command: &mut Command) -> Process {
        let process = Process::spawn(command);
        self.ids.lock().unwrap().push(process.id());
        process
    }

    fn forget(&self, process: &Process) {
        self.ids.lock().unwrap().retain(|id| *id != process.id());
    }
}

impl Mcp<'_> {
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        let Some(result) = self.try_call(json!({"name": tool, "arguments": arguments})) else {
            let process = self.process.take().unwrap();
            self.clients.forget(&process);
            let finished = process.finish();
            assert_eq!(finished.code, None, "the server ended by itself: {finished:?}");
            return Answer::Unknown(String::new());
        };
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { self.clients.words.judge(text) } else { Answer::Done(text) }
    }

    fn try_call(&mut self, call: Value) -> Option<Value> {
        if self.process.is_none() {
            let process = self.process.insert(self.clients.start(&mut self.command));
            let about = json!({"name": "faults", "version": "1"});
            let hello =
                json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about});
            ask(process, "initialize", hello)?;
            process.send_line(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        }
        ask(self.process.as_ref()?, "tools/call", call)
    }
}

impl Drop for Mcp<'_> {
    fn drop(&mut self) {
        self.process.iter().for_each(|process| self.clients.forget(process));
    }
}

fn ask(process: &Process, method: &str, params: Value) -> Option<Value> {
    process.send_line(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
    let line = process.next_line().filter(|line| line.ends_with('\n'))?;
    let result = serde_json::from_str::<Value>(&line).unwrap()["result"].take();
    assert!(result.is_object(), "{method} was answered with {line}");
    Some(result)
}
