use std::collections::HashMap;

use regex::{Captures, Regex};

use crate::home;

/// Replaces something that differs from run to run.
pub(crate) struct Mask {
    pattern: Regex,
    replacement: Replacement,
}

enum Replacement {
    Template(String),
    /// Each different match gets its own number, so a reader can follow it.
    Numbered(String),
}

impl Mask {
    #[track_caller]
    pub fn new(pattern: &str, template: &str) -> Self {
        Self { pattern: compile(pattern), replacement: Replacement::Template(template.into()) }
    }

    #[track_caller]
    pub fn numbered(pattern: &str, label: &str) -> Self {
        Self { pattern: compile(pattern), replacement: Replacement::Numbered(label.into()) }
    }

    /// Masks the string or number of JSON fields whose name matches. A null stays, and the JSON
    /// stays valid.
    pub fn field(name: &str) -> Self {
        let pattern =
            format!(r#""(?<name>{name})"(?<colon>: ?)(?:"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*)"#);
        Self::new(&pattern, r#""${name}"${colon}"[${name}]""#)
    }

    /// What varies for any server.
    pub fn standard() -> Vec<Self> {
        let root = regex::escape(&home::temporary_root().to_string_lossy());
        vec![
            Self::new(&format!(r"{root}/{}[[:alnum:]]{{6}}", home::PREFIX), "[home]"),
            Self::new(&format!(r"{root}/\.tmp[[:alnum:]]{{6}}"), "[tmp]"),
            Self::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", "[time]"),
            Self::new(r"(127\.0\.0\.1|localhost|\[::1\]):\d{5}\b", "${1}:[port]"),
            Self::numbered(r"[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}", "uuid"),
            Self::field(r"pid|uptime(_seconds)?|(memory|rss)(_bytes|_[km]i?b)?"),
        ]
    }

    /// Masks the texts of one scenario, which share their numbering.
    pub fn apply<'a>(&self, texts: impl Iterator<Item = &'a mut String>) {
        let mut seen = HashMap::new();
        for text in texts {
            let masked = match &self.replacement {
                Replacement::Template(template) => self.pattern.replace_all(text, template),
                Replacement::Numbered(label) => self.pattern.replace_all(text, |id: &Captures| {
                    let next = seen.len() + 1;
                    format!("[{label}-{}]", seen.entry(id[0].to_owned()).or_insert(next))
                }),
            };
            *text = masked.into_owned();
        }
    }
}

#[track_caller]
fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a mask's pattern is a regex")
}
