//! The regular expressions of a schema's `pattern`s.

use std::collections::BTreeMap;

use parking_lot::RwLock;
use regex::Regex;

/// Compiles each pattern when it is first needed. Matching takes linear time.
#[derive(Debug)]
pub(crate) struct Patterns {
    /// A pointer, so that the linker leaves the compiler and its Unicode tables out of a server
    /// that has no pattern. They would add half a megabyte, and slow each start.
    compile: Option<fn(&str) -> Regex>,
    compiled: RwLock<BTreeMap<String, Regex>>,
}

impl Patterns {
    /// For a schema that has no pattern.
    pub const fn none() -> Self {
        Self { compile: None, compiled: RwLock::new(BTreeMap::new()) }
    }

    pub const fn any() -> Self {
        Self { compile: Some(compile), compiled: RwLock::new(BTreeMap::new()) }
    }

    pub fn is_match(&self, pattern: &str, text: &str) -> bool {
        if let Some(regex) = self.compiled.read().get(pattern) {
            return regex.is_match(text);
        }
        let regex = self.compile.expect("the generator marks a schema that has patterns")(pattern);
        let is_match = regex.is_match(text);
        self.compiled.write().insert(pattern.to_owned(), regex);
        is_match
    }
}

/// A pattern is written in ECMAScript's syntax, in which `\d` and `\w` match only ASCII.
fn compile(pattern: &str) -> Regex {
    let translated = jsonschema_regex::to_rust_regex(pattern).ok();
    let regex = translated.and_then(|pattern| Regex::new(&pattern).ok());
    regex.expect("the generator checks patterns")
}
