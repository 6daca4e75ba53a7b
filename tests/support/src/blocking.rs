//! The client for timing a server. It reads and writes on the caller's thread, and has no deadline,
//! so that its own time does not hide the server's.
//!
//! The benchmark includes this file by its path, to spare a release build of the crate's other
//! dependencies. It must therefore use only `std` and `serde_json`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The `params` of `initialize`.
pub(crate) fn greeting(revision: &str) -> Value {
    json!({
        "protocolVersion": revision,
        "capabilities": {},
        "clientInfo": {"name": "specsmith-testing", "version": "1"},
    })
}

pub struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    line: String,
    id: u64,
}

impl Client {
    /// Starts a program that reads and writes lines.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = spawned
            .map_err(|error| format!("Cannot start {:?}: {error}", command.get_program()))?;
        let output = BufReader::with_capacity(64 << 10, server.stdout.take().ok_or("No stdout")?);
        Ok(Self { server, output, line: String::new(), id: 0 })
    }

    /// Starts a server and initializes it.
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut client = Self::spawn(command)?;
        // The peers in the benchmark all know this revision.
        client.request("initialize", &greeting("2025-06-18"))?;
        client.send("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")?;
        Ok(client)
    }

    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    /// The text of a call that must succeed.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let mut result =
            self.request("tools/call", &json!({"name": tool, "arguments": arguments}))?;
        if result["isError"] == true {
            return Err(format!("{tool} failed: {}", result["content"]).into());
        }
        match result.pointer_mut("/content/0/text").map(Value::take) {
            Some(Value::String(text)) => Ok(text),
            _ => Err(format!("{tool} gave no text: {result}").into()),
        }
    }

    /// The `result` of a request. Notifications that come first are skipped.
    pub fn request(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.id += 1;
        let id = self.id;
        let line =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#);
        self.send(&(line + "\n"))?;
        loop {
            let mut message: Value = serde_json::from_str(self.receive()?)?;
            if message["id"] == id && message["method"].is_null() {
                return match &message["error"] {
                    Value::Null => Ok(message["result"].take()),
                    error => Err(format!("{method} was refused: {error}").into()),
                };
            }
        }
    }

    /// Writes text that ends in a newline.
    pub fn send(&mut self, line: &str) -> Result<()> {
        Ok(self.server.stdin.as_mut().ok_or("No stdin")?.write_all(line.as_bytes())?)
    }

    /// The next line, unparsed.
    pub fn receive(&mut self) -> Result<&str> {
        self.line.clear();
        match self.output.read_line(&mut self.line)? {
            0 => Err("The server ended without an answer.".into()),
            _ => Ok(&self.line),
        }
    }
}

impl Drop for Client {
    /// Closes the server's input, as a client does, and kills it if it lingers.
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let deadline = Instant::now() + Duration::from_secs(1);
        while matches!(self.server.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _already_ended = self.server.kill();
        let _status = self.server.wait();
    }
}
