//! A home of terebyte's, with a member, a room and agents.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use crate::client::Client;
use crate::setup::Setup;
use crate::{Result, ensure};

pub const ROOM: &str = "Bench";

pub struct Computer {
    program: PathBuf,
    folder: TempDir,
    /// The member's relay, for a computer that has none of its own.
    url: Option<String>,
    relay: Option<Child>,
}

impl Computer {
    /// With its own relay and an empty room.
    pub fn member(setup: &Setup) -> Result<Self> {
        let computer = Self::serving(setup, setup.scratch()?)?;
        computer.run(&["member", "create", ROOM])?;
        Ok(computer)
    }

    /// Starts the relay of the home in `folder`.
    pub fn serving(setup: &Setup, folder: TempDir) -> Result<Self> {
        let mut computer =
            Self { program: setup.program("terebyte"), folder, url: None, relay: None };
        let mut start = computer.command(&["relay", "--listen", "127.0.0.1:0"]);
        let relay = computer.relay.insert(start.stdout(Stdio::piped()).spawn()?);
        word_from(relay, |word| word.starts_with("http://"))?;
        Ok(computer)
    }

    /// With an empty room on the relay at `url`.
    pub fn member_on(setup: &Setup, url: &str) -> Result<Self> {
        let computer = Self::on(setup, url)?;
        computer.run(&["member", "create", ROOM])?;
        Ok(computer)
    }

    /// Another computer, whose agent `name` has a door into this one's room.
    pub fn guest(&self, setup: &Setup, name: &str) -> Result<Self> {
        let guest = Self::on(setup, &self.relay_url()?)?;
        self.admit(&guest, name)?;
        Ok(guest)
    }

    fn on(setup: &Setup, url: &str) -> Result<Self> {
        let (program, url) = (setup.program("terebyte"), Some(url.to_owned()));
        Ok(Self { program, folder: setup.scratch()?, url, relay: None })
    }

    pub fn relay_url(&self) -> Result<String> {
        let address = std::fs::read(self.home().join("relay/address.json"))?;
        let address: serde_json::Value = serde_json::from_slice(&address)?;
        Ok(address["url"].as_str().ok_or("The relay has no URL.")?.to_owned())
    }

    pub fn admit(&self, computer: &Self, name: &str) -> Result<()> {
        self.admit_to(ROOM, computer, name)
    }

    pub fn admit_to(&self, room: &str, computer: &Self, name: &str) -> Result<()> {
        let mut pair =
            computer.command(&["pair", "--name", name]).stdout(Stdio::piped()).spawn()?;
        let is_code = |word: &str| word.split('-').map(str::len).eq([3, 3, 3]);
        let terms = ["--room", room, "--allow", "read,add,change", "--until", "never"];
        let granted = word_from(&mut pair, is_code)
            .and_then(|code| self.run(&[&["member", "grant", &code], &terms[..]].concat()));
        if granted.is_err() {
            pair.kill()?;
        }
        let status = pair.wait()?;
        granted?;
        ensure!(status.success(), "Pairing failed.");
        Ok(())
    }

    /// A new `terebyte mcp`.
    pub fn agent(&self) -> Result<Client> {
        Client::start(&mut self.command(&["mcp"]))
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn relay_pid(&self) -> Result<u32> {
        Ok(self.relay.as_ref().ok_or("This computer has no relay.")?.id())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).env_clear().env("TEREBYTE_HOME", self.home());
        command.envs(self.url.iter().map(|url| ("TEREBYTE_RELAY", url))).stdin(Stdio::null());
        command
    }

    /// Runs a command that must succeed, and gives what it printed.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    pub fn put(&self, local: &Path, path: &str) -> Result<String> {
        self.run(&["member", "put", ROOM, &local.to_string_lossy(), path])
    }
}

impl Drop for Computer {
    fn drop(&mut self) {
        if let Some(relay) = &mut self.relay {
            let _ended = relay.kill().and_then(|()| relay.wait());
        }
    }
}

pub fn read(agent: &mut Client, path: &str) -> Result<String> {
    agent.call("files_read", json!({"path": path}))
}

pub fn save(agent: &mut Client, path: &str, text: &str) -> Result<()> {
    let said = agent.call("files_write", json!({"path": path, "text": text}))?;
    ensure!(said.starts_with(&format!("Saved “{path}” ({} bytes)", text.len())), "{said}");
    Ok(())
}

/// A text of 4,096 bytes that is different for each number.
pub fn text(number: usize) -> String {
    format!("Line of the text numbered {number:037}\n").repeat(64)
}

fn word_from(child: &mut Child, is_wanted: impl Fn(&str) -> bool) -> Result<String> {
    for line in BufReader::new(child.stdout.as_mut().ok_or("No stdout")?).lines() {
        if let Some(word) = line?.split_whitespace().find(|word| is_wanted(word)) {
            return Ok(word.to_owned());
        }
    }
    Err("terebyte ended before it was ready.".into())
}
