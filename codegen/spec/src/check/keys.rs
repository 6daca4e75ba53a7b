//! Reads the values of a spec's keys, and reports those of the wrong shape.

use std::fmt::{self, Display};
use std::ops::Deref;

use serde_json::Value;
use specsmith_yaml::{Kind, Mapping, Node, Report, is_same_key};

use crate::names::nearest;
use crate::pasted;

const MAX_NAME_LENGTH: usize = 64;

/// A mapping of a spec.
#[derive(Clone, Copy)]
pub struct Keys<'a>(Mapping<'a>);

impl<'a> Deref for Keys<'a> {
    type Target = Mapping<'a>;

    fn deref(&self) -> &Mapping<'a> {
        &self.0
    }
}

impl<'a> Keys<'a> {
    /// `what` names the mapping in a message, and `sample` shows one of its lines.
    pub fn of(
        node: &'a Node,
        what: impl Display,
        sample: &str,
        report: &mut Report,
    ) -> Option<Self> {
        match &node.kind {
            Kind::Map(_) => Some(Self::within(node)),
            _ => {
                let message = format_args!("{what} must be a mapping, but is {node}");
                report.error(node.at, message, format_args!("give it keys, such as `{sample}`"));
                None
            }
        }
    }

    pub fn empty(at: usize) -> Self {
        Self(Mapping::empty(at))
    }

    /// The keys of `node`, which are none unless it is a mapping.
    pub fn within(node: &'a Node) -> Self {
        Self(Mapping::within(node))
    }

    /// Matches keys exactly, for a mapping whose keys are names that the spec's author chose.
    pub fn exact(self) -> Self {
        Self(self.0.exact())
    }

    /// Reports every key that is not `known`.
    pub fn allow(self, known: &[&str], what: impl Display, report: &mut Report) {
        // A key that is indented with no-break spaces would otherwise be read at the wrong level.
        self.iter().for_each(|(key, entry)| _ = pasted::is_padded(key, entry.at, report));
        for (key, entry) in self.unknown(known, report) {
            let fix = fmt::from_fn(|formatter| match key {
                "properties" if known.contains(&"fields") => write!(formatter, "write `fields`"),
                "parameters" | "inputSchema" if known.contains(&"input") => {
                    write!(formatter, "write `input`")
                }
                "<<" => write!(formatter, "share fields through `types` or `parameters`"),
                _ if entry.value.is_null() && nearest(key, known.iter().copied()).is_none() => {
                    write!(
                        formatter,
                        "if this is the rest of a text that has a comma, put the whole text in quotes"
                    )
                }
                _ => suggestion(key, known.iter().copied()).fmt(formatter),
            });
            report.error(entry.at, format_args!("`{key}` is not a key of {what}"), fix);
        }
    }

    /// Reports `key` as missing, unless it is there or [`Keys::allow`] reports it as misspelt.
    pub fn require(self, key: &str, sample: &str, report: &mut Report) {
        let is_typo = |name: &str| !is_same_key(name, key) && nearest(name, [key]).is_some();
        let misspelt = || self.names().any(is_typo);
        if self.get(key).is_none() && !misspelt() {
            let fix = format_args!("add it, such as `{key}: {sample}`");
            report.error(self.offset_of(key), format_args!("`{key}` is missing"), fix);
        }
    }

    pub fn mapping(self, key: &str, sample: &str, report: &mut Report) -> Keys<'a> {
        let found =
            self.get(key).and_then(|node| Self::of(node, format_args!("`{key}`"), sample, report));
        found.map_or(Self::empty(self.offset_of(key)), Self::exact)
    }

    pub fn list(self, key: &str, report: &mut Report) -> &'a [Node] {
        match self.get(key) {
            None => &[],
            Some(Node { kind: Kind::List(items), .. }) => items,
            Some(node) => {
                let message = format_args!("`{key}` must be a list, but is {node}");
                report.error(node.at, message, format_args!("write `{key}: [first, second]`"));
                &[]
            }
        }
    }

    /// A list of strings, each with its offset.
    pub fn texts(self, key: &str, report: &mut Report) -> Vec<(&'a str, usize)> {
        let items = self.list(key, report).iter();
        let what = format!("an item of `{key}`");
        let read = |item: &'a Node| {
            let text = text(item, &what, report)?;
            (!pasted::is_padded(text, item.at, report)).then_some((text, item.at))
        };
        items.filter_map(read).collect()
    }

    pub fn text(self, key: &str, report: &mut Report) -> Option<String> {
        Some(text(self.get(key)?, &format!("`{key}`"), report)?.trim().to_owned())
    }

    pub fn flag(self, key: &str, report: &mut Report) -> Option<bool> {
        self.scalar(key, "true or false", Value::as_bool, report)
    }

    /// A value that `read` accepts, which `expected` describes.
    pub fn scalar<T>(
        self,
        key: &str,
        expected: &str,
        read: impl Fn(&Value) -> Option<T>,
        report: &mut Report,
    ) -> Option<T> {
        let node = self.get(key)?;
        let unquoted = || read(&node.as_str()?.parse::<Value>().ok()?);
        let value = node.scalar().and_then(&read).or_else(unquoted);
        if value.is_none() {
            let message = format_args!("`{key}` cannot be {node}");
            report.error(node.at, message, format_args!("write {expected}"));
        }
        value
    }

    /// Reads one of `choices`. The first is the default.
    pub fn choice<T: Copy>(self, key: &str, choices: &[(&str, T)], report: &mut Report) -> T {
        let word = self.text(key, report);
        let chosen = word
            .as_ref()
            .and_then(|word| choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)));
        if let (Some(word), Some(node), None) = (&word, self.get(key), chosen) {
            let fix = suggestion(word, choices.iter().map(|(name, _)| *name));
            report.error(node.at, format_args!("`{key}` cannot be `{word}`"), fix);
        }
        chosen.unwrap_or(&choices[0]).1
    }
}

pub fn text<'a>(node: &'a Node, what: &str, report: &mut Report) -> Option<&'a str> {
    let text = node.as_str().filter(|text| !text.trim().is_empty());
    if text.is_none() {
        let fix = if node.as_str().is_some() { "fill it in" } else { "put it in quotes" };
        report.error(node.at, format_args!("{what} must be text, but is {node}"), fix);
    }
    text
}

/// Whether `name` suits every client, a command line and Rust. Reports it if not.
pub fn name(name: &str, at: usize, report: &mut Report) -> bool {
    let valid = is_name(name);
    if !valid {
        let fix = format_args!(
            "start with a letter, and use at most {MAX_NAME_LENGTH} ASCII letters, digits, `_` and `-`"
        );
        report.error(at, format_args!("`{name}` cannot be a name"), fix);
    }
    valid
}

/// Like [`name`], for a permission. That is also an OAuth scope, such as `notes:read`.
pub fn scope(scope: &str, at: usize, report: &mut Report) -> bool {
    let plain = scope.replace([':', '.', '/'], "_");
    name(if is_name(&plain) { &plain } else { scope }, at, report)
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME_LENGTH
        && name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// The fix for an unknown name. The search runs only if the fix is shown.
pub fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> impl Display {
    fmt::from_fn(move |formatter| match nearest(name, known.clone()) {
        Some(meant) => write!(formatter, "did you mean `{meant}`?"),
        None if known.clone().next().is_none() => write!(formatter, "there are none; remove it"),
        None if let Some(odd) = name.chars().find(|character| !character.is_ascii()) => write!(
            formatter,
            "`{odd}` (U+{:04X}) is not ASCII; type one of: {}",
            u32::from(odd),
            known.clone().collect::<Vec<_>>().join(", ")
        ),
        None => write!(formatter, "use one of: {}", known.clone().collect::<Vec<_>>().join(", ")),
    })
}
