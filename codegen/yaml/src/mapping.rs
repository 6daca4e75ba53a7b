//! Reads the keys of a mapping, however people spell them.

use std::collections::HashSet;
use std::mem;

use crate::{Entries, Entry, Kind, Node, Report};

const MERGE_KEY: &str = "<<";

/// A mapping's keys. One with an empty value counts as absent, except to [`Mapping::entry`].
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    pub at: usize,
    entries: Option<&'a Entries>,
    /// A format's own keys match in any [`plain_key`] spelling. Names that a person chose do not.
    is_exact: bool,
}

/// A key as it is compared: in lower case, with `_` for `-` and for a space.
pub fn plain_key(key: &str) -> String {
    plain_letters(key).collect()
}

fn plain_letters(key: &str) -> impl Iterator<Item = char> {
    let plain = |letter| if matches!(letter, '-' | ' ') { '_' } else { letter };
    key.trim().chars().map(move |letter| plain(letter.to_ascii_lowercase()))
}

/// Whether two keys differ only in their spelling.
pub fn is_same_key(left: &str, right: &str) -> bool {
    plain_letters(left).eq(plain_letters(right))
}

impl<'a> Mapping<'a> {
    /// The keys of `node`, which are none unless it is a mapping.
    pub fn within(node: &'a Node) -> Self {
        let entries = if let Kind::Map(entries) = &node.kind { Some(&**entries) } else { None };
        Self { at: node.at, entries, is_exact: false }
    }

    pub fn empty(at: usize) -> Self {
        Self { at, entries: None, is_exact: false }
    }

    /// For a mapping whose keys are names that a person chose.
    pub fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    pub fn iter(self) -> impl Iterator<Item = (&'a str, &'a Entry)> + Clone {
        self.entries.into_iter().flatten().map(|(key, entry)| (key.as_str(), entry))
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> + Clone {
        self.iter().map(|(key, _)| key)
    }

    pub fn entry(self, key: &str) -> Option<&'a Entry> {
        let in_any_spelling = || self.iter().find(|(name, _)| is_same_key(name, key));
        self.entries?.get(key).or_else(|| Some((!self.is_exact).then(in_any_spelling)??.1))
    }

    pub fn get(self, key: &str) -> Option<&'a Node> {
        self.entry(key).map(|entry| &entry.value).filter(|node| !node.is_null())
    }

    /// The offset of `key`, or of the mapping if it has no such key.
    pub fn offset_of(self, key: &str) -> usize {
        self.entry(key).map_or(self.at, |entry| entry.at)
    }

    /// Returns the entries whose keys are not `known`, and reports a known key that is given twice.
    pub fn unknown(self, known: &[&str], report: &mut Report) -> Vec<(&'a str, &'a Entry)> {
        let mut unknown = Vec::new();
        for (key, entry) in self.iter().filter(|(key, _)| !known.contains(key)) {
            let Some(meant) = known.iter().find(|name| is_same_key(name, key)) else {
                unknown.push((key, entry));
                continue;
            };
            if let Some(read) = self.entry(meant).filter(|read| !std::ptr::eq(*read, entry)) {
                let fix = format!("remove this one, or the one on line {}", report.line(read.at));
                report.error(entry.at, format_args!("`{meant}` is given twice"), fix);
            }
        }
        unknown
    }
}

impl Node {
    /// Replaces each `<<` with the keys that it names. A mapping's own keys win, and then the
    /// earlier source's. A `<<` that names anything but mappings stays, for the caller to refuse.
    pub fn apply_merges(&mut self) {
        let entries = match &mut self.kind {
            Kind::Scalar(_) => return,
            Kind::List(items) => return items.iter_mut().for_each(Self::apply_merges),
            Kind::Map(entries) => entries,
        };
        entries.values_mut().for_each(|entry| entry.value.apply_merges());
        let Some(Entry { value: merged, .. }) = entries.get_mut(MERGE_KEY) else { return };
        let sources = match merged {
            Self { kind: Kind::List(sources), .. } => sources.as_mut_slice(),
            source => std::slice::from_mut(source),
        };
        if !sources.iter().all(|source| source.is_null() || matches!(source.kind, Kind::Map(_))) {
            return;
        }
        let take = |source: &mut Self| match &mut source.kind {
            Kind::Map(entries) => mem::take(&mut **entries),
            _ => Entries::new(),
        };
        let taken: Vec<_> = sources.iter_mut().flat_map(take).collect();
        entries.shift_remove(MERGE_KEY);
        let mut seen: HashSet<_> = entries.keys().map(|key| plain_key(key)).collect();
        entries.extend(taken.into_iter().filter(|(key, _)| seen.insert(plain_key(key))));
    }
}
