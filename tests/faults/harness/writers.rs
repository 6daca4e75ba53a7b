//! Clients that may be killed at any moment.

use std::process::Command;
use std::sync::Mutex;

use specsmith_testing::{Client, Process, Value};

use super::processes::kill;
use super::{Answer, Words};

/// The running clients of one kind.
pub struct Clients {
    words: Words,
    /// An id is removed before its process is reaped, so it never names another process.
    ids: Mutex<Vec<u32>>,
}

/// An MCP server on stdio, started again whenever it has died.
pub struct Mcp<'a> {
    clients: &'a Clients,
    command: Command,
    client: Option<Client>,
}

impl Clients {
    pub fn new(words: Words) -> Self {
        Self { words, ids: Mutex::default() }
    }

    /// Returns false if none was running.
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
        Mcp { clients: self, command, client: None }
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
        let start = || Client::over(self.clients.start(&mut self.command));
        let mut client = self.client.take().unwrap_or_else(start);
        match client.try_call(tool, arguments) {
            Ok(outcome) => {
                self.client = Some(client);
                let text = outcome.text().to_owned();
                if outcome.is_error { self.clients.words.judge(text) } else { Answer::Done(text) }
            }
            Err(why) => {
                let server = client.process();
                self.clients.forget(server);
                server.close_input();
                let was_killed = server.wait().code().is_none();
                assert!(was_killed, "the server {why}, and was not killed: {}", server.stderr());
                Answer::Unknown(String::new())
            }
        }
    }
}

impl Drop for Mcp<'_> {
    fn drop(&mut self) {
        if let Some(client) = &mut self.client {
            self.clients.forget(client.process());
        }
    }
}
