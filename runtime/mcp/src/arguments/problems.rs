//! The messages that say what is wrong with a call's arguments.

use std::fmt::{self, Display};

use serde_json::Value;

use super::expectation::describe;
use super::nearest;

const MAX_PROBLEMS: usize = 20;
const MAX_QUOTED: usize = 64;

/// Where a value lies within the arguments. It is shown as `points.0.x`.
pub(super) enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

impl Display for Path<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Field(Self::Root, name) => write!(out, "{name}"),
            Self::Item(Self::Root, index) => write!(out, "{index}"),
            Self::Field(parent, name) => write!(out, "{parent}.{name}"),
            Self::Item(parent, index) => write!(out, "{parent}.{index}"),
        }
    }
}

/// One sentence for each bad parameter.
#[derive(Default)]
pub(super) struct Problems {
    /// Each parameter's path, and the rest of its sentence.
    found: Vec<(String, String)>,
    has_more: bool,
}

impl Problems {
    /// Whether further problems would go unreported.
    pub fn is_full(&self) -> bool {
        self.has_more
    }

    /// `own` is the part of the schema `written` that applies to this value.
    pub fn add_violation(&mut self, path: &Path, value: &Value, written: &Value, own: &Value) {
        let choices = own["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let meant = value.as_str().and_then(|sent| nearest(sent, choices));
        self.add_mismatch(path, value, written, meant.map(str::to_owned));
    }

    pub fn add_missing(&mut self, path: &Path, schema: &Value) {
        self.add(path, || format!("is required, and must be {}.", describe(schema)));
    }

    /// `object` is the schema that does not declare `name`.
    pub fn add_unknown(&mut self, path: &Path, name: &str, object: &Value) {
        self.add(path, || unknown(name, object));
    }

    pub fn add_mismatch(
        &mut self,
        path: &Path,
        value: &Value,
        schema: &Value,
        meant: Option<String>,
    ) {
        self.add(path, || {
            let hint = meant.map(|meant| format!(" Did you mean {meant:?}?")).unwrap_or_default();
            if schema["x-secret"] == true {
                return format!("must be {}.", describe(schema));
            }
            format!("must be {}, not {}.{hint}", describe(schema), summary(value))
        });
    }

    fn add(&mut self, path: &Path, predicate: impl FnOnce() -> String) {
        let subject: String = path.to_string().chars().take(2 * MAX_QUOTED).collect();
        if self.found.iter().any(|(earlier, _)| *earlier == subject) {
            return;
        }
        match self.found.len() {
            MAX_PROBLEMS => self.has_more = true,
            _ => self.found.push((subject, predicate())),
        }
    }

    /// `whole` is the name to use for a problem with the top-level value.
    pub fn into_sentences(self, whole: &str) -> Option<String> {
        let mut sentences: Vec<_> = self
            .found
            .iter()
            .map(|(subject, predicate)| {
                format!("`{}` {predicate}", if subject.is_empty() { whole } else { subject })
            })
            .collect();
        if self.has_more {
            sentences.push(format!("These are the first {MAX_PROBLEMS} problems."));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

fn unknown(name: &str, schema: &Value) -> String {
    let declared = schema["properties"].as_object().into_iter().flatten();
    let known: Vec<_> = declared.map(|(name, _)| name.as_str()).collect();
    match nearest(name, known.iter().copied()) {
        Some(meant) => format!("is not a parameter. Did you mean `{meant}`?"),
        None if known.is_empty() => "is not a parameter; there are none.".to_owned(),
        None => format!("is not a parameter; there are: {}.", known.join(", ")),
    }
}

fn summary(value: &Value) -> String {
    match value {
        Value::String(text) if text.len() > MAX_QUOTED => {
            format!("a string of {} characters", text.chars().count())
        }
        Value::Array(items) if items.len() == 1 => "an array of 1 item".to_owned(),
        Value::Array(items) => format!("an array of {} items", items.len()),
        Value::Object(_) => "an object".to_owned(),
        small => small.to_string(),
    }
}
