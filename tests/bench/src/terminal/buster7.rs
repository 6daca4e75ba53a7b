//! A buster7 daemon of the benchmark's own, with an MCP client.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use super::home::{Home, Running};
use super::output::LAST_LINE;
use super::window::Window;
use crate::client::Client;
use crate::setup::Setup;
use crate::{Result, ensure};

pub struct Buster7 {
    pub client: Client,
    daemon: Running,
    program: PathBuf,
    home: Home,
}

impl Buster7 {
    /// Its sessions are shells named `t0`, `t1` and so on.
    pub fn start(setup: &Setup, sessions: usize) -> Result<Self> {
        let (home, program) = (Home::new()?, setup.program("b7"));
        let daemon = serve(&home, &program)?;
        let mut client = Client::start(home.command(&program).arg("mcp"))?;
        for number in 0..sessions {
            client.call("new_session", json!({"name": format!("t{number}")}))?;
        }
        Ok(Self { client, daemon, program, home })
    }

    pub fn kill_and_replace_daemon(&mut self) -> Result<()> {
        self.daemon.0.kill()?;
        self.daemon.0.wait()?;
        // Dropping the old handle would signal a process id that is free again.
        std::mem::forget(std::mem::replace(&mut self.daemon, serve(&self.home, &self.program)?));
        Ok(())
    }

    pub fn pid(&self) -> u32 {
        self.daemon.0.id()
    }

    pub fn call_for_json(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        Ok(serde_json::from_str(&self.client.call(tool, arguments)?)?)
    }

    /// Runs a command that must succeed, and gives its output.
    pub fn run(&mut self, session: &str, command: &str) -> Result<String> {
        let input = json!({"session": session, "text": command, "wait": "done"});
        let reply = self.call_for_json("send_input", input)?;
        ensure!(reply["exit_code"] == 0, "{command} gave {:.300}", reply.to_string());
        Ok(reply["output"].as_str().unwrap_or_default().to_owned())
    }

    pub fn cat(&mut self, session: &str, file: &Path) -> Result<()> {
        let output = self.run(session, &format!("cat '{}'", file.display()))?;
        ensure!(output.trim_end().ends_with(LAST_LINE), "The output's last line is missing.");
        Ok(())
    }

    pub fn screen(&mut self, session: &str) -> Result<String> {
        self.client.call("read_screen", json!({"session": session}))
    }

    /// Returns once the window shows `text`.
    pub fn attach(&self, session: &str, text: &str) -> Result<Window> {
        let mut window = Window::open(&self.home, &self.program, &["attach", session])?;
        window.wait_for(text)?;
        Ok(window)
    }
}

/// Returns once the daemon listens.
fn serve(home: &Home, program: &Path) -> Result<Running> {
    let mut serve = home.command(program);
    serve.args(["serve", "--listen", "127.0.0.1:0"]);
    let mut daemon = Running(serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
    let banner = daemon.0.stdout.as_mut().ok_or("No stdout")?;
    ensure!(BufReader::new(banner).read_line(&mut String::new())? > 0, "b7 serve failed.");
    Ok(daemon)
}
