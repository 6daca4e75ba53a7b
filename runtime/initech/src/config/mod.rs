//! Finds `initech.yaml`, checks that it can be trusted, and parses it.

mod bindings;
mod document;
mod file;
mod keys;
mod reader;
mod role;
mod values;
mod worktrees;

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use specsmith_mcp::Result;

pub use self::bindings::{Action, Bindings};
pub use self::file::{FILE_NAME, locate, state_folder};
use self::role::RoleSettings;
pub use self::role::{AgentType, Role, SubmitKey};
pub use self::values::is_usable_token;
pub use self::worktrees::{WorktreePlan, Worktrees};

/// A project's checked settings.
#[derive(Clone, Debug)]
pub struct Config {
    pub path: PathBuf,
    pub project: String,
    pub root: PathBuf,
    pub roles: Vec<Role>,
    pub mcp: Option<McpSettings>,
    pub bindings: Bindings,
    /// Whether initech raises desktop notifications.
    pub notify: bool,
    /// The command that notifies the user of an event while no window is open.
    pub notify_command: Option<Vec<String>>,
    /// Notices about settings that have no effect, which the person is shown once.
    pub notices: Vec<String>,
    role_settings: RoleSettings,
}

#[derive(Clone)]
pub struct McpSettings {
    pub bind: IpAddr,
    pub port: u16,
    /// The file's token, which `INITECH_MCP_TOKEN` overrides.
    pub token: Option<String>,
}

impl Config {
    /// Reads the nearest `initech.yaml` in `from` or a folder above it.
    pub fn find(from: &Path) -> Result<Self> {
        let path = locate(from)?;
        file::read(&path).and_then(|text| document::read(&path, &text)).map_err(file::unusable)
    }

    pub fn state_folder(&self) -> PathBuf {
        state_folder(&self.path)
    }

    /// An agent called `name` that runs as `role` is configured, or with the defaults.
    pub fn role(&self, role: &str, name: &str) -> Role {
        self.role_settings.role(role, name, &self.root)
    }
}

impl fmt::Debug for McpSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "McpSettings({}, {})", self.bind, self.port)
    }
}
