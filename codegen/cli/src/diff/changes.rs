//! The list of changes, and the comparisons that every part of a spec needs.

use std::fmt::{self, Display};
use std::hash::Hash;

use indexmap::IndexMap;
use serde_json::Value;

const MAX_VALUE: usize = 80;

/// Each change as one line of text.
#[derive(Default)]
pub struct Changes {
    breaking: Vec<String>,
    safe: Vec<String>,
}

impl Changes {
    pub fn add(&mut self, breaks: bool, path: &str, what: impl Display) {
        let line = format!("{path}: {what}").replace(char::is_control, "\u{fffd}");
        if breaks { &mut self.breaking } else { &mut self.safe }.push(line);
    }

    /// Records a change to a setting, if the values differ. Null means that it is not set.
    pub fn setting(&mut self, breaks: bool, path: &str, key: &str, old: &Value, new: &Value) {
        if old != new {
            let what = format_args!("{key} changed from {} to {}", shown(old), shown(new));
            self.add(breaks, path, what);
        }
    }

    /// Records a safe change to descriptive text, without showing the text, which may be long.
    pub fn text_change<T: PartialEq>(&mut self, path: &str, key: &str, old: T, new: T) {
        if old != new {
            self.add(false, path, format_args!("{key} changed"));
        }
    }

    pub fn breaking(&self) -> usize {
        self.breaking.len()
    }
}

impl Display for Changes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.breaking.is_empty() && self.safe.is_empty() {
            return formatter.write_str("no changes");
        }
        write!(formatter, "{} breaking, {} safe", self.breaking.len(), self.safe.len())?;
        for (verdict, lines) in [("breaking", &self.breaking), ("safe", &self.safe)] {
            lines.iter().try_for_each(|line| write!(formatter, "\n  {verdict:8}  {line}"))?;
        }
        Ok(())
    }
}

pub fn shown(value: &Value) -> String {
    let text = if value.is_null() { "none".to_owned() } else { value.to_string() };
    match text.char_indices().nth(MAX_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Whether a named item is in the old spec, the new one or both.
pub enum Paired<T> {
    Removed,
    Added(T),
    Kept(T, T),
}

/// Pairs items by name: the old ones in their order, then those that were added.
pub fn pair_by_name<Name: Eq + Hash, T: Copy, Items: IntoIterator<Item = (Name, T)>>(
    old: Items,
    new: Items,
) -> impl Iterator<Item = (Name, Paired<T>)> {
    let mut sides: IndexMap<Name, (Option<T>, Option<T>)> = IndexMap::new();
    old.into_iter().for_each(|(name, item)| sides.entry(name).or_default().0 = Some(item));
    new.into_iter().for_each(|(name, item)| sides.entry(name).or_default().1 = Some(item));
    sides.into_iter().map(|(name, sides)| match sides {
        (_, None) => (name, Paired::Removed),
        (None, Some(new)) => (name, Paired::Added(new)),
        (Some(old), Some(new)) => (name, Paired::Kept(old, new)),
    })
}
