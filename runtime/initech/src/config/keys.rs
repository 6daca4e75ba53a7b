//! The known keys of `initech.yaml`, and how misspelled or unknown keys are reported.

use std::collections::BTreeMap;

use specsmith_spelling::nearest;
pub(super) use specsmith_yaml::plain_key as plain;
use specsmith_yaml::{Entry, Kind, Mapping, Node};

use super::reader::Reader;

/// The keys of one level of the file.
pub(super) struct Level {
    known: &'static [&'static str],
    /// Keys of the Go program named initech, which must not be reported as misspellings of our
    /// keys.
    foreign: &'static [&'static str],
}

pub(super) const TOP: Level = Level {
    known: &[
        "format",
        "project",
        "root",
        "roles",
        "claude_command",
        "claude_args",
        "role_overrides",
        "mcp_port",
        "mcp_bind",
        "mcp_token",
        "keys",
        "notify",
        "notify_command",
        "worktrees",
    ],
    foreign: &["repos", "web_port", "token"],
};

pub(super) const ROLE: Level = Level {
    known: &[
        "command",
        "claude_args",
        "dir",
        "agent_type",
        "submit_key",
        "no_bracketed_paste",
        "supervisor",
        "alternate_screen",
        "instructions",
        "worktrees",
    ],
    foreign: &[],
};

/// Other names that people guess for a key, which a spelling check would not match.
const SYNONYMS: [(&str, &[&str]); 4] = [
    ("mcp_bind", &["bind", "mcp_host", "mcp_addr", "mcp_address", "mcp_listen", "mcp_ip"]),
    ("mcp_port", &["port"]),
    ("command", &["cmd", "claude_command"]),
    ("agent_type", &["type"]),
];

impl Reader<'_> {
    /// Returns the known keys of a mapping. Any other key is either an error or is listed, with
    /// `prefix` before it, as having no effect.
    pub(super) fn keys<'n>(
        &mut self,
        what: &str,
        node: &'n Node,
        level: &Level,
        prefix: &str,
    ) -> BTreeMap<&'static str, &'n Node> {
        let mapping = self.mapping(what, node);
        for (key, entry) in mapping.unknown(level.known, &mut self.report) {
            self.stray(key, entry, level, prefix);
        }
        level.known.iter().filter_map(|&key| Some((key, &mapping.entry(key)?.value))).collect()
    }

    /// The entries of a mapping whose keys are names.
    pub(super) fn entries<'n>(&mut self, what: &str, node: &'n Node) -> Vec<(&'n str, &'n Entry)> {
        self.mapping(what, node).iter().filter(|(key, _)| *key != "<<").collect()
    }

    fn mapping<'n>(&mut self, what: &str, node: &'n Node) -> Mapping<'n> {
        let mapping = Mapping::within(node);
        let mut refuse = |at, what| {
            let fix = "write `key: value` lines, with a space after each colon";
            self.report.error(at, format!("{what} must hold keys and values"), fix);
        };
        if !matches!(node.kind, Kind::Map(_)) && !node.is_null() {
            refuse(node.at, what);
        }
        // Every `<<` that names mappings has been merged already.
        if let Some(source) = mapping.get("<<") {
            refuse(source.at, "what `<<` names");
        }
        mapping
    }

    fn stray(&mut self, key: &str, entry: &Entry, level: &Level, prefix: &str) {
        let name = plain(key);
        if let Some(meant) = level.near(&name) {
            let fix = format!("did you mean `{meant}`?");
            self.report.error(entry.at, format!("there is no key `{key}`"), fix);
        } else if name == "mcp" {
            let fix = "write `mcp_port`, `mcp_bind` and `mcp_token`, not indented";
            self.report.error(entry.at, "there is no key `mcp`", fix);
        } else if !self.refuse_if_misplaced(key, entry) {
            self.without_effect.push(format!("{prefix}{key}"));
        }
    }

    /// Reports an MCP setting that is nested under another key, and returns whether there was one.
    /// Ignoring such a setting could leave the port open to the network.
    pub(super) fn refuse_if_misplaced(&mut self, key: &str, entry: &Entry) -> bool {
        let name = plain(key);
        if name.starts_with("mcp_") && TOP.known.contains(&name.as_str()) {
            let message = format!("`{name}` belongs at the top level");
            self.report.error(entry.at, message, "remove the spaces before it");
            return true;
        }
        // A mapping with an anchor may be merged into the top level, where its keys do count.
        let Kind::Map(inner) = &entry.value.kind else { return false };
        !self.source(entry.at).contains('&')
            && inner.iter().any(|(key, entry)| self.refuse_if_misplaced(key, entry))
    }
}

impl Level {
    fn near(&self, name: &str) -> Option<&'static str> {
        if self.foreign.contains(&name) {
            return None;
        }
        let synonym = SYNONYMS.iter().find(|(_, guesses)| guesses.contains(&name));
        let synonym = synonym.map(|(key, _)| *key).filter(|key| self.known.contains(key));
        synonym.or_else(|| nearest(name, self.known.iter().copied()))
    }
}
