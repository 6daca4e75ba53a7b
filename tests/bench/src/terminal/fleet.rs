//! An initech fleet in its TUI. The first agent has the keyboard, and echoes it.

use std::process::Stdio;

use serde_json::{Map, json};

use super::home::{Home, Running, wait_until};
use super::output::{self, ECHOING};
use super::window::Window;
use crate::Result;
use crate::process::family;
use crate::setup::Setup;

pub struct Fleet {
    pub window: Window,
    /// `initech serve`. It is stopped, with its agents, before the home goes.
    daemon: Running,
    _home: Home,
}

impl Fleet {
    /// The second agent floods its pane if asked to. The others wait.
    pub fn start(setup: &Setup, agents: usize, floods: bool) -> Result<Self> {
        let home = Home::new()?;
        let flood = output::endless(&home.write("flood", &output::plain(3_000_000))?);
        let roles: Map<_, _> = (0..agents)
            .map(|number| {
                let script = match number {
                    0 => ECHOING,
                    1 if floods => &flood,
                    _ => "echo waiting; exec cat",
                };
                (format!("a{number}"), json!({"command": ["sh", "-c", script]}))
            })
            .collect();
        let config = json!({"roles": roles.keys().collect::<Vec<_>>(), "role_overrides": roles});
        home.write("initech.yaml", &config.to_string())?;
        let mut serve = home.command(setup.program("initech"));
        let daemon =
            Running(serve.arg("serve").stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        wait_until("the fleet", || Ok(home.path().join(".initech/daemon.sock").exists()))?;
        let mut window = Window::open(&home, &setup.program("initech"), &[])?;
        window.wait_for("ready")?;
        Ok(Self { window, daemon, _home: home })
    }

    /// The window, the daemon and all that runs under it.
    pub fn processes(&self) -> Result<Vec<u32>> {
        Ok([vec![self.window.program.0.id()], family(self.daemon.0.id())?].concat())
    }
}
