//! An initech fleet in its TUI. The first agent has the keyboard, and echoes it.

use serde_json::{Map, json};

use super::home::Home;
use super::output::{self, ECHOING};
use super::window::Window;
use crate::Result;
use crate::setup::Setup;

pub struct Fleet {
    pub window: Window,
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
        let mut window = Window::open(&home, &setup.program("initech"), &[])?;
        window.wait_for("ready")?;
        Ok(Self { window, _home: home })
    }
}
