//! The environment variables that initech gives each agent, and the one that it keeps from them.

pub const AGENT: &str = "INITECH_AGENT";
/// Is set only in a supervisor's pane.
pub const SUPERVISOR: &str = "INITECH_SUPERVISOR";
pub const SOCKET: &str = "INITECH_SOCKET";
/// The folder of `initech.yaml`, from which a command can start a daemon that has crashed.
pub const PROJECT: &str = "INITECH_PROJECT";
/// The briefing, for wrapper scripts and for programs with no flag for it.
pub const INSTRUCTIONS: &str = "INITECH_INSTRUCTIONS";
/// Removed from every agent's environment.
pub const TOKEN: &str = "INITECH_MCP_TOKEN";
