//! Enums: a list of texts or of integers, or a mapping from each value to its meaning.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use specsmith_yaml::{Kind, Node, Report};

use super::keys::{self, Keys};
use super::types::Types;
use crate::{Choice, Enum, Type, names, pasted};

struct Written {
    value: Value,
    description: Option<String>,
    at: usize,
}

impl Types<'_> {
    pub fn enumeration(&mut self, keys: Keys, path: &str, report: &mut Report) -> Option<Type> {
        let errors = report.errors();
        let is_integer = is_integer(keys);
        let mut written = read_values(keys, is_integer, report);
        if written.is_empty() && report.errors() == errors {
            report.error(keys.offset_of("enum"), "`enum` is empty", "list at least one value");
        }
        let mut seen = HashSet::new();
        for Written { value, at, .. } in written.iter().filter(|each| !seen.insert(&each.value)) {
            report.error(*at, format_args!("`enum` has {value} twice"), "remove one");
        }
        let has_enum_names = keys.get("enumNames").is_some();
        if has_enum_names && report.errors() == errors {
            add_names(&mut written, keys, report);
        }

        let words: Vec<_> = written.iter().map(|each| words(&each.value)).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let choices = written.into_iter().zip(names::distinct(&words, names::camel));
        let choices = choices
            .map(|(Written { value, description, .. }, rust_name)| Choice {
                value,
                rust_name,
                description,
            })
            .collect();
        let rust_name = self.rust_name(path, keys.at, report);
        let choices = Enum { rust_name, choices, has_enum_names };
        (report.errors() == errors).then(|| Type::Enum(Arc::new(choices)))
    }
}

/// Whether the enum is of integers. `type` decides if it is given; otherwise every value must be an
/// integer.
fn is_integer(keys: Keys) -> bool {
    if let Some(word) = keys.get("type").and_then(Node::as_str) {
        return word.eq_ignore_ascii_case("integer");
    }
    match keys.get("enum").map(|node| &node.kind) {
        Some(Kind::List(items)) => items.iter().all(|item| item.to_json().is_number()),
        Some(Kind::Map(entries)) => entries.keys().all(|key| integer(key).is_some()),
        _ => false,
    }
}

/// Parses an integer only in the form that JSON writes, so `007` and `+1` are not integers.
fn integer(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}

fn read_values(keys: Keys, is_integer: bool, report: &mut Report) -> Vec<Written> {
    let written: Vec<_> = match keys.get("enum").map(|node| &node.kind) {
        Some(Kind::Map(entries)) => {
            let read = |(key, entry): (&String, &specsmith_yaml::Entry)| {
                let number = integer(key).filter(|_| is_integer);
                let meaning = keys::text(&entry.value, &format!("the meaning of `{key}`"), report);
                Written {
                    value: number.map_or_else(|| key.as_str().into(), Value::from),
                    description: meaning.map(|text| text.trim().to_owned()),
                    at: entry.at,
                }
            };
            entries.iter().map(read).collect()
        }
        _ => {
            let read =
                |item: &Node| Written { value: item.to_json(), description: None, at: item.at };
            keys.list("enum", report).iter().map(read).collect()
        }
    };
    let fits = |Written { value, at, .. }: &Written| {
        let (kind, fix) = match (value.as_str(), is_integer) {
            (Some(text), false) => return !pasted::is_padded(text, *at, report),
            (_, true) if value.is_i64() => return true,
            (_, true) => ("an integer", "write a whole number that fits in 64 signed bits"),
            (None, false) => ("text", "put it in quotes"),
        };
        report.error(*at, format_args!("an item of `enum` must be {kind}, but is {value}"), fix);
        false
    };
    written.into_iter().filter(fits).collect()
}

fn add_names(written: &mut [Written], keys: Keys, report: &mut Report) {
    let names = keys.texts("enumNames", report);
    if names.len() != written.len() || written.iter().any(|each| each.description.is_some()) {
        let fix = "write `enum` as a list, with one of `enumNames` for each value";
        report.error(keys.offset_of("enumNames"), "`enumNames` does not match `enum`", fix);
    }
    for (each, (name, _)) in written.iter_mut().zip(names) {
        each.description = Some(name.to_owned());
    }
}

/// The words from which a value's Rust variant gets its name.
fn words(value: &Value) -> String {
    match value.as_str() {
        Some("") => "empty".to_owned(),
        Some(text) => text.to_owned(),
        None => value.to_string().replace('-', "minus "),
    }
}
