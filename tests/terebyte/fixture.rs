//! Computers with terebyte on them: a member's, an agent's and a relay's.

use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use specsmith_testing::{Client, Finished, Home, Process, Value, json, run};

pub const TEREBYTE: &str = env!("CARGO_BIN_EXE_terebyte");
/// The terms of the usual door.
pub const FULL: &[&str] = &["--allow", "read,add,change", "--until", "1d"];
pub const REVIEWED: &[&str] = &["--allow", "read,add,change", "--until", "1d", "--review"];

/// A new home. Unless a relay is given, it uses its own local one, which stops when this is
/// dropped.
pub struct Computer {
    pub home: Home,
}

impl Computer {
    pub fn new() -> Self {
        Self { home: Home::new() }
    }

    /// A computer whose commands use the relay at `url`.
    pub fn on(url: &str) -> Self {
        Self { home: Home::new().env("TEREBYTE_RELAY", url) }
    }

    /// A member's computer with one empty room.
    pub fn with_room(room: &str) -> Self {
        let computer = Self::new();
        computer.member(&["create", room]);
        computer
    }

    /// The folder `~/.terebyte`.
    pub fn state(&self) -> PathBuf {
        self.home.path().join(".terebyte")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.command(TEREBYTE);
        command.args(arguments);
        command
    }

    pub fn member_command(&self, arguments: &[&str]) -> Command {
        self.command(&[&["member"], arguments].concat())
    }

    /// Runs `terebyte member …`, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn member(&self, arguments: &[&str]) -> String {
        succeeded(run(&mut self.member_command(arguments)))
    }

    #[track_caller]
    pub fn member_json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.member(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// Runs `terebyte member …`, which must be refused, and returns the reason.
    #[track_caller]
    pub fn member_refused(&self, arguments: &[&str]) -> String {
        refused(run(&mut self.member_command(arguments)))
    }

    /// Saves a file in a room as the member, over whatever is there.
    #[track_caller]
    pub fn put(&self, room: &str, path: &str, contents: impl AsRef<[u8]>) {
        let local = self.home.write("outgoing", contents);
        self.member(&["put", room, local.to_str().unwrap(), "--to", path, "--force"]);
    }

    /// A text file in a room, as the member sees it.
    #[track_caller]
    pub fn get(&self, room: &str, path: &str) -> String {
        self.member(&["get", room, path])
    }

    /// Starts `terebyte pair`, and waits for its code.
    #[track_caller]
    pub fn start_pairing(&self, name: &str) -> Pairing {
        Pairing::start(&mut self.command(&["pair", "--name", name]))
    }

    /// Pairs an agent on this same computer, and connects to its MCP server.
    #[track_caller]
    pub fn agent(&self, name: &str, room: &str, terms: &[&str]) -> Client {
        self.admit(self, name, room, terms);
        self.client(name)
    }

    /// Gives a door to the agent `name` on the computer `agent`, and describes the door.
    #[track_caller]
    pub fn admit(&self, agent: &Self, name: &str, room: &str, terms: &[&str]) -> Value {
        let pairing = agent.start_pairing(name);
        let mut granted =
            self.member_json(&[&["grant", &pairing.code, "--room", room], terms].concat());
        succeeded(pairing.process.finish());
        granted["door"].take()
    }

    /// A new `terebyte mcp`, as one of this computer's agents.
    #[track_caller]
    pub fn client(&self, name: &str) -> Client {
        Client::stdio(self.command(&["mcp"]).env("TEREBYTE_AGENT", name))
    }
}

impl Drop for Computer {
    fn drop(&mut self) {
        let _stopped = self.command(&["stop"]).output();
    }
}

/// An agent that waits for the member to type its code.
pub struct Pairing {
    pub code: String,
    pub process: Process,
}

impl Pairing {
    /// Runs a command that pairs, and waits for its code.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let process = Process::spawn(command);
        let pattern = Regex::new("[0-9A-Z]{3}-[0-9A-Z]{3}-[0-9A-Z]{3}").unwrap();
        loop {
            if let Some(code) = pattern.find(&process.read_line()) {
                return Self { code: code.as_str().to_owned(), process };
            }
        }
    }
}

/// `terebyte relay` on a free loopback port, for several computers. Killed on drop.
pub struct Relay {
    pub url: String,
    pub process: Process,
    pub home: Home,
}

impl Relay {
    #[track_caller]
    pub fn start() -> Self {
        Self::start_in(Home::new(), "127.0.0.1:0")
    }

    /// Kills the relay, calls `meanwhile` with its home, and starts it again at the same address.
    #[track_caller]
    pub fn restart(self, meanwhile: impl FnOnce(&Home)) -> Self {
        drop(self.process);
        meanwhile(&self.home);
        Self::start_in(self.home, self.url.trim_start_matches("http://"))
    }

    #[track_caller]
    pub fn start_in(home: Home, address: &str) -> Self {
        let process = Process::spawn(home.command(TEREBYTE).args(["relay", "--listen", address]));
        let pattern = Regex::new(r"http://127\.0\.0\.1:\d+").unwrap();
        let url = pattern.find(&process.read_line()).unwrap().as_str().to_owned();
        Self { url, process, home }
    }
}

/// Replaces text in a file through an agent, and returns the reply.
#[track_caller]
pub fn edit(agent: &Client, path: &str, old: &str, new: &str) -> String {
    let arguments = json!({"path": path, "old_text": old, "new_text": new});
    agent.call("files_edit", arguments).ok().text().to_owned()
}

#[track_caller]
pub fn succeeded(finished: Finished) -> String {
    assert_eq!(finished.code, Some(0), "{finished:#?}");
    finished.stdout
}

#[track_caller]
pub fn refused(finished: Finished) -> String {
    assert_eq!(finished.code, Some(1), "{finished:#?}");
    finished.stderr
}
