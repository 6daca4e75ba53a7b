//! `upstreams`: the HTTP APIs that a server calls.

use std::time::Duration;

use serde_json::Value;
use specsmith_yaml::{Entry, Kind, Node, Report};

use super::keys::{self, Keys, suggestion};
use super::tools::Tools;
use super::values::duration;
use crate::{CLIENT_HEADERS, Field, Type, Upstream, is_header_name, placeholders};

const KEYS: &[&str] = &["url", "headers", "query", "basic_auth", "timeout"];
/// Clients give up on a call after about a minute, so our own timeout error should reach them
/// first.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_TIMEOUT: Duration = Duration::from_hours(1);

impl Tools<'_> {
    pub fn upstreams(
        &mut self,
        spec: Keys,
        settings: &[Field],
        report: &mut Report,
    ) -> Vec<Upstream> {
        let written = spec.mapping("upstreams", "shop: {url: \"{shop_url}\"}", report);
        if written.names().next().is_some() {
            let at = spec.offset_of("upstreams");
            self.types.rust_names.claim("Upstreams", "upstreams", at, report);
            for method in ["upstreams", "from_settings"] {
                self.methods.claim(method, "upstreams", at, report);
            }
        }
        written.iter().map(|(name, entry)| upstream(name, entry, settings, report)).collect()
    }
}

fn upstream(name: &str, entry: &Entry, settings: &[Field], report: &mut Report) -> Upstream {
    keys::name(name, entry.at, report);
    let what = format_args!("the upstream `{name}`");
    let keys = Keys::of(&entry.value, what, "url: \"{shop_url}\"", report).inspect(|keys| {
        keys.allow(KEYS, "an upstream", report);
        keys.require("url", "\"{shop_url}\"", report);
    });
    let keys = keys.unwrap_or(Keys::empty(entry.at));
    let mut templates = Templates { settings, used: Vec::new() };
    let read_timeout = |value: &Value| {
        duration(value.as_str()?)
            .filter(|time| (Duration::from_millis(1)..=MAX_TIMEOUT).contains(time))
    };
    let timeout = keys.scalar("timeout", "a duration up to 1h, such as 30s", read_timeout, report);
    Upstream {
        name: name.to_owned(),
        url: keys.get("url").and_then(|node| templates.url(node, report)).unwrap_or_default(),
        headers: templates.pairs(keys, "headers", report),
        query: templates.pairs(keys, "query", report),
        basic_auth: keys
            .get("basic_auth")
            .and_then(|node| templates.credential(node, "basic_auth", report)),
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        settings: templates.used,
    }
}

/// Reads the texts of one upstream, in which `{name}` stands for a setting.
struct Templates<'a> {
    settings: &'a [Field],
    used: Vec<String>,
}

impl<'a> Templates<'a> {
    fn url(&mut self, node: &Node, report: &mut Report) -> Option<String> {
        let (text, named) = self.read(node, "url", report)?;
        if named.is_empty() {
            let fix = "declare a setting with the address as its `default`, and write its name \
                       here, as in \"{shop_url}\"";
            report.error(node.at, "`url` names no setting", fix);
        }
        for setting in named.iter().filter(|field| !field.required && field.default.is_none()) {
            let message = format_args!("`url` needs `{}`, which may not be set", setting.name);
            report.error(node.at, message, "give that setting a `default`, or `required: true`");
        }
        Some(text)
    }

    /// The entries of `headers` or `query`. A list gives a name several values to choose from.
    fn pairs(&mut self, keys: Keys, key: &str, report: &mut Report) -> Vec<(String, String)> {
        let mut pairs = Vec::new();
        for (name, entry) in keys.mapping(key, "X-Api-Key: \"{api_key}\"", report).iter() {
            if key == "headers" {
                check_header_name(name, entry.at, report);
            }
            let nodes = match &entry.value.kind {
                Kind::List(items) => items.as_slice(),
                _ => std::slice::from_ref(&entry.value),
            };
            for node in nodes {
                let text = match name.eq_ignore_ascii_case("authorization") {
                    true => self.credential(node, name, report),
                    false => self.read(node, name, report).map(|(text, _)| text),
                };
                pairs.extend(text.map(|text| (name.to_owned(), text)));
            }
        }
        pairs
    }

    /// Reads a credential, which must use a secret setting. Only secret settings are masked when an
    /// upstream echoes them in a reply.
    fn credential(&mut self, node: &Node, key: &str, report: &mut Report) -> Option<String> {
        let (text, named) = self.read(node, key, report)?;
        if !named.iter().any(|setting| setting.secret) {
            let fix = "take the credential from a setting that has `secret: true`";
            report.error(node.at, format_args!("`{key}` names no secret setting"), fix);
        }
        Some(text)
    }

    /// The text, and the settings that it names.
    fn read(
        &mut self,
        node: &Node,
        key: &str,
        report: &mut Report,
    ) -> Option<(String, Vec<&'a Field>)> {
        let text = keys::text(node, &format!("`{key}`"), report)?.trim();
        let Some(names) = placeholders(text).filter(|_| !text.contains(char::is_control)) else {
            let fix = "write one line, with each setting as `{name}`";
            report.error(node.at, format_args!("`{key}` cannot be {node}"), fix);
            return None;
        };
        let named = names.into_iter().map(|name| self.setting(name, node.at, report));
        Some((text.to_owned(), named.collect::<Option<_>>()?))
    }

    fn setting(&mut self, name: &str, at: usize, report: &mut Report) -> Option<&'a Field> {
        let Some(setting) = self.settings.iter().find(|setting| setting.name == name) else {
            let message = format_args!("`{name}` is not among the spec's `settings`");
            match self.settings {
                [] => report.error(at, message, "declare it under `settings`"),
                all => {
                    report.error(at, message, suggestion(name, all.iter().map(|one| &*one.name)))
                }
            }
            return None;
        };
        let ty = setting.ty.resolved();
        if !matches!(ty, Type::String { .. } | Type::Enum(_) | Type::Integer(_) | Type::Boolean) {
            let fix = "make it a string, an enum, an integer or a boolean";
            report.error(at, format_args!("the setting `{name}` cannot be part of a text"), fix);
        }
        if !self.used.contains(&setting.name) {
            self.used.push(setting.name.clone());
        }
        Some(setting)
    }
}

pub fn check_header_name(name: &str, at: usize, report: &mut Report) {
    if !is_header_name(name) {
        let message = format_args!("`{name}` cannot be the name of a header");
        report.error(at, message, "use ASCII letters, digits and `-`");
    } else if CLIENT_HEADERS.iter().any(|header| header.eq_ignore_ascii_case(name)) {
        let fix = "remove it; a tool's `content_type` gives the type of its body";
        report.error(at, format_args!("the HTTP client writes the header `{name}`"), fix);
    }
}
