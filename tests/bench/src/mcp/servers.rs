//! The servers that are compared, and the call that each is timed on.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::client::Client;
use crate::setup::Setup;
use crate::{Result, ensure};

const ECHO: &str = "echo";

pub struct Servers {
    pub b7: Server,
    pub terebyte: Server,
    pub generated: Server,
    pub bare: Server,
    pub rmcp: Server,
    pub typescript: Server,
    pub fastmcp: Server,
    _home: TempDir,
}

pub struct Server {
    pub name: &'static str,
    pub tool: &'static str,
    program: PathBuf,
    argument: Option<PathBuf>,
    home: PathBuf,
}

impl Servers {
    pub fn new(setup: &Setup) -> Result<Self> {
        let home = setup.scratch()?;
        let server = |name, tool, program, argument| {
            let home = home.path().to_owned();
            Server { name, tool, program, argument, home }
        };
        let ours =
            |name, tool, program| server(name, tool, setup.program(program), Some("mcp".into()));
        let script = setup.installed("typescript-sdk/echo.mjs");
        let python = setup.installed("fastmcp/bin/python");
        let python_script = setup.repository().join("tests/bench/peers/echo.py");
        Ok(Self {
            b7: ours("`b7 mcp`", "list_sessions", "b7"),
            terebyte: ours("`terebyte mcp`", "rooms_list", "terebyte"),
            generated: ours("generated echo", ECHO, "generated-echo"),
            bare: server("bare loop", ECHO, setup.program("bare-echo"), None),
            rmcp: server("rmcp", ECHO, setup.installed("rmcp/release/rmcp-echo"), None),
            typescript: server("TypeScript SDK", ECHO, "node".into(), Some(script)),
            fastmcp: server("FastMCP", ECHO, python, Some(python_script)),
            _home: home,
        })
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        let _none_ran = self.b7.command().arg("stop").output();
    }
}

impl Server {
    pub fn start(&self) -> Result<Client> {
        Client::start(self.command().args(&self.argument))
    }

    /// Calls an echo server or `b7 mcp`, and checks the answer.
    pub fn call(&self, client: &mut Client, number: usize) -> Result<()> {
        let (arguments, expected) = if self.tool == ECHO {
            let text = format!("This is call {number}.");
            (json!({"text": text}), text)
        } else {
            (json!({}), r#"{"sessions":[]}"#.to_owned())
        };
        let answer = client.call(self.tool, arguments)?;
        ensure!(answer == expected, "{answer:?} is not {expected:?}.");
        Ok(())
    }

    /// Leaves out the user's own settings, which could name a real daemon or relay.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env("HOME", &self.home);
        for (name, _) in std::env::vars_os() {
            if ["B7_", "TEREBYTE_"].iter().any(|ours| name.to_string_lossy().starts_with(ours)) {
                command.env_remove(name);
            }
        }
        command
    }
}
