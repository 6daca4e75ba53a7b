//! Which keys exist, however they are spelled, and what becomes of the others.

use std::collections::{BTreeMap, HashSet};

use specsmith_yaml::{Entry, Kind, Node};

use super::reader::Reader;

/// The keys of one level of the file.
pub(super) struct Level {
    known: &'static [&'static str],
    /// The Go program's, which are no misspelling of ours.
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
    ],
    foreign: &[],
};

/// Guesses that are far from the key in letters, but mean it.
const SYNONYMS: [(&str, &[&str]); 4] = [
    ("mcp_bind", &["bind", "mcp_host", "mcp_addr", "mcp_address", "mcp_listen", "mcp_ip"]),
    ("mcp_port", &["port"]),
    ("command", &["cmd", "claude_command"]),
    ("agent_type", &["type"]),
];

/// A key as it is compared: in lower case, with `_` for `-`.
pub(super) fn plain(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', ' '], "_")
}

impl Reader<'_> {
    /// The known keys of a mapping. The rest are refused, or noted with `prefix` before them.
    pub(super) fn keys<'n>(
        &mut self,
        what: &str,
        node: &'n Node,
        level: &Level,
        prefix: &str,
    ) -> BTreeMap<&'static str, &'n Node> {
        let mut found = BTreeMap::<_, &Entry>::new();
        for (key, entry) in self.entries(what, node) {
            let name = plain(key);
            match level.known.iter().find(|known| **known == name) {
                Some(known) => {
                    if let Some(first) = found.insert(*known, entry) {
                        let line = self.report.line(first.at);
                        let fix = format!("remove this one, or the one on line {line}");
                        self.report.error(entry.at, format!("`{known}` is given twice"), fix);
                    }
                }
                None => self.stray(key, entry, level, prefix),
            }
        }
        found.into_iter().map(|(key, entry)| (key, &entry.value)).collect()
    }

    /// A mapping's entries, with those that it takes from others through `<<`.
    pub(super) fn entries<'n>(&mut self, what: &str, node: &'n Node) -> Vec<(&'n str, &'n Entry)> {
        let Kind::Map(entries) = &node.kind else {
            if !node.is_null() {
                let fix = "write `key: value` lines, with a space after each colon";
                self.report.error(node.at, format!("{what} must hold keys and values"), fix);
            }
            return Vec::new();
        };
        let own = entries.iter().filter(|(key, _)| *key != "<<");
        let mut all: Vec<_> = own.map(|(key, entry)| (key.as_str(), entry)).collect();
        let mut seen: HashSet<_> = all.iter().map(|(key, _)| plain(key)).collect();
        let sources = entries.get("<<").map_or(&[][..], |merged| match &merged.value.kind {
            Kind::List(sources) => sources,
            _ => std::slice::from_ref(&merged.value),
        });
        for source in sources {
            let taken = self.entries("what `<<` names", source);
            all.extend(taken.into_iter().filter(|(key, _)| seen.insert(plain(key))));
        }
        all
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

    /// An MCP setting that is lost under another key would leave the port open to the network.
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
        if self.foreign.contains(&name) || name.len() > 64 {
            return None;
        }
        let synonym = SYNONYMS.iter().find(|(_, guesses)| guesses.contains(&name));
        let distances = self.known.iter().map(|&key| (strsim::osa_distance(name, key), key));
        let close = distances.filter(|(distance, key)| *distance <= 1 + usize::from(key.len() > 7));
        let synonym = synonym.map(|(key, _)| *key).filter(|key| self.known.contains(key));
        synonym.or(close.min().map(|(_, key)| key))
    }
}
