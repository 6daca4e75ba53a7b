//! The values of keys, in the forms that people write them. An empty value counts as missing.

use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};

use specsmith_yaml::{Kind, Node};

use super::bindings::{self, Bindings};
use super::keys::plain;
use super::reader::Reader;

const MAX_TOKEN_LENGTH: usize = 1024;

/// Whether a client could send this in a header.
pub fn is_usable_token(token: &str) -> bool {
    token.len() <= MAX_TOKEN_LENGTH && token.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

impl Reader<'_> {
    pub(super) fn text<'n>(&mut self, key: &str, node: &'n Node) -> Option<&'n str> {
        if node.scalar().is_none() {
            let fix = format!("write it after `{key}: `, in quotes if it holds brackets or `: `");
            self.report.error(node.at, format!("`{key}` must be one value, not {node}"), fix);
        }
        node.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// A list of words, or one string that is split as a shell would.
    pub(super) fn words(&mut self, key: &str, node: &Node) -> Option<Vec<String>> {
        let Kind::List(items) = &node.kind else {
            let words = shlex::split(self.text(key, node)?);
            if words.is_none() {
                let fix = "close it, or write a list such as [claude, --continue]";
                self.report.error(node.at, format!("a quote in `{key}` is left open"), fix);
            }
            return words;
        };
        let words = items.iter().filter_map(|item| {
            if item.as_str().is_none() {
                let message = format!("each item of `{key}` must be text, but one is {item}");
                self.report.error(item.at, message, "put it in quotes, or remove it");
            }
            item.as_str().map(str::to_owned)
        });
        Some(words.collect())
    }

    pub(super) fn command(&mut self, key: &str, node: &Node) -> Option<Vec<String>> {
        let mut words = self.words(key, node)?;
        let program = words.first_mut()?;
        *program = self.expand(program, node)?.to_string_lossy().into_owned();
        Some(words)
    }

    pub(super) fn folder(&mut self, key: &str, node: &Node) -> Option<PathBuf> {
        // YAML reads a lone `~` as null.
        let is_home = node.is_null() && self.source(node.at).starts_with('~');
        let text = if is_home { "~" } else { self.text(key, node)? };
        self.expand(text, node)
    }

    fn expand(&mut self, text: &str, node: &Node) -> Option<PathBuf> {
        let Ok(rest) = Path::new(text).strip_prefix("~") else { return Some(text.into()) };
        let home = std::env::home_dir();
        if home.is_none() {
            self.report.error(node.at, "this user has no home folder", "write the full path");
        }
        Some(home?.join(rest))
    }

    pub(super) fn choice<T: Copy>(
        &mut self,
        key: &str,
        node: &Node,
        choices: &[(&str, T)],
    ) -> Option<T> {
        let letters = |text: &str| plain(text).replace(['_', '+'], "");
        let given = letters(self.text(key, node)?);
        let found = choices.iter().find(|(name, _)| letters(name) == given);
        if found.is_none() {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            let fix = format!("write one of: {}", names.join(", "));
            self.report.error(node.at, format!("`{key}` cannot be {node}"), fix);
        }
        found.map(|(_, value)| *value)
    }

    /// Each action takes one key, a list of keys, or `none`.
    pub(super) fn bindings(&mut self, node: &Node) -> Bindings {
        let mut chosen = Vec::new();
        for (name, entry) in self.entries("`keys`", node) {
            let Some(action) = bindings::action(&plain(name)) else {
                let fix = format!("write one of: {}", bindings::names().join(", "));
                self.report.error(entry.at, format!("there is no action `{name}`"), fix);
                continue;
            };
            let items = match &entry.value.kind {
                Kind::List(items) => items.as_slice(),
                _ => std::slice::from_ref(&entry.value),
            };
            chosen.push((action, None));
            for item in items {
                let text = self.text(name, item).filter(|text| plain(text) != "none");
                let (message, fix) = match text.map(bindings::key) {
                    None => continue,
                    Some(Ok(key)) if chosen.iter().all(|(_, taken)| *taken != Some(key)) => {
                        chosen.push((action, Some(key)));
                        continue;
                    }
                    Some(Ok(_)) => ("is bound twice", "give each action a key of its own"),
                    Some(Err(_)) => {
                        ("is not a key", "write one such as alt+z, ctrl+g or f2, or `none`")
                    }
                };
                self.report.error(item.at, format!("{item} {message}"), fix);
            }
        }
        Bindings::with(&chosen)
    }

    /// Checks the `format` key. A file without that key has format 1.
    pub(super) fn format(&mut self, node: &Node) {
        if self.text("format", node).is_some_and(|format| format != "1") {
            let message = format!("this file has format {node}, and this initech reads format 1");
            self.report.error(node.at, message, "upgrade initech, or write `format: 1`");
        }
    }

    pub(super) fn port(&mut self, node: &Node) -> Option<u16> {
        let port = self.text("mcp_port", node)?.parse().ok();
        if port.is_none() {
            let fix = "write a number up to 65535, such as 9200, or 0 for no server";
            self.report.error(node.at, format!("{node} is not a port"), fix);
        }
        port.filter(|&port| port != 0)
    }

    pub(super) fn address(&mut self, node: &Node) -> Option<IpAddr> {
        let text = self.text("mcp_bind", node)?;
        if text.eq_ignore_ascii_case("localhost") {
            return Some(Ipv4Addr::LOCALHOST.into());
        }
        let address = text.trim_matches(['[', ']']).parse().ok();
        if address.is_none() {
            let fix = "write 127.0.0.1 for this machine only, 0.0.0.0 for every network, or the \
                       address of one; the port goes in `mcp_port`";
            self.report.error(node.at, format!("{node} is not an IP address"), fix);
        }
        address
    }

    pub(super) fn token(&mut self, node: &Node) -> Option<String> {
        let token = self.text("mcp_token", node)?;
        if token.starts_with("${") || token.starts_with("$INITECH") {
            let fix = "remove this line and set INITECH_MCP_TOKEN";
            self.report.error(node.at, "variables are not expanded in `mcp_token`", fix);
        } else if !is_usable_token(token) {
            let fix = format!("use up to {MAX_TOKEN_LENGTH} ASCII letters, digits and punctuation");
            self.report.error(node.at, "no client could send this token in a header", fix);
        }
        Some(token.to_owned())
    }
}
