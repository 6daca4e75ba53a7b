//! Tells an interface that shows projects, workspaces or the chat when to read them again.

/// Counters that each rise when a tool has changed what they name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revisions {
    pub projects: u64,
    pub workspaces: u64,
    pub chat: u64,
}
