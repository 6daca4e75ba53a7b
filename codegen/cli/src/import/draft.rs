//! A draft of a spec, and the notes on what it could not express.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde_json::Value;

const MAX_NOTE: usize = 300;

/// The keys that lead from the top of the spec to a place in it.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Draft {
    pub spec: Value,
    pub notes: Vec<Note>,
    /// Maps the JSON text of each recursive schema to its name under `types`.
    pub type_names: HashMap<String, String>,
    /// The tools whose input has each of those types.
    pub type_users: HashMap<String, Vec<String>>,
}

/// One thing that the source has and the spec could not express.
pub struct Note {
    pub path: Path,
    text: String,
}

impl Draft {
    pub fn note(&mut self, path: &[String], text: impl Into<String>) {
        self.notes.push(Note { path: path.to_vec(), text: text.into() });
    }

    pub fn get(&self, path: &[String]) -> Option<&Value> {
        path.iter().try_fold(&self.spec, |value, key| value.get(key))
    }

    pub fn get_mut(&mut self, path: &[String]) -> Option<&mut Value> {
        path.iter().try_fold(&mut self.spec, |value, key| value.get_mut(key))
    }

    /// How many tools it has, and how many of them have no note on their name or input.
    pub fn count_tools(&self) -> (usize, usize) {
        let inexact = self.notes.iter().flat_map(|note| match &note.path[..] {
            [section, name, ..] if section == "types" => {
                self.type_users.get(name).map_or(&[][..], Vec::as_slice)
            }
            [section, tool, rest @ ..]
                if section == "tools" && rest.first().is_none_or(|part| part == "input") =>
            {
                std::slice::from_ref(tool)
            }
            _ => &[],
        });
        let inexact: HashSet<_> = inexact.collect();
        let names = self.spec["tools"].as_object().into_iter().flat_map(|tools| tools.keys());
        (names.clone().count(), names.filter(|name| !inexact.contains(name)).count())
    }
}

impl Note {
    /// The note's text, after the part of its path that follows the first `depth` keys.
    pub fn relative_to(&self, depth: usize) -> String {
        match self.path.get(depth..).unwrap_or_default() {
            [] => shortened(&self.text),
            rest => format!("{}: {}", shortened(&rest.join(".")), shortened(&self.text)),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            &self.relative_to(usize::from(self.path.len() > 1 && self.path[0] == "tools")),
        )
    }
}

pub fn within(path: &[String], key: &str) -> Path {
    [path, &[key.to_owned()]].concat()
}

/// Whether a terminal or a YAML reader would treat the character as a control character.
pub fn is_special(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub fn printable(line: &str) -> String {
    line.replace(is_special, " ")
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_NOTE) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}
