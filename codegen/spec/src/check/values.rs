//! Checks defaults and examples against their types. Unlike a call, they are never repaired.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::time::Duration;

use regex::Regex;
use serde_json::{Number, Value};
use specsmith_yaml::{Kind, Node, Report};

use super::keys::{Keys, suggestion};
use super::pattern::{self, Mistake};
use crate::{Bounds, Field, Type};

pub const A_DURATION: &str = "a duration with its unit, such as 500ms or 6months, up to 100years";
/// The runtime's limit, in years of 365.25 days.
const LONGEST_DURATION: Duration = Duration::from_hours(100 * 8766);

/// Holds the spec's compiled patterns.
#[derive(Default)]
pub struct Values(HashMap<String, Regex>);

impl Values {
    /// Reads a string's `pattern`.
    pub fn pattern(&mut self, keys: Keys, report: &mut Report) -> Option<String> {
        let node = keys.get("pattern")?;
        let pattern = super::keys::text(node, "`pattern`", report)?;
        if !self.0.contains_key(pattern) {
            let compiled = pattern::compile(pattern).map_err(|Mistake { reason, fix }| {
                report.error(node.at, format_args!("`pattern` does not compile: {reason}"), fix);
            });
            self.0.insert(pattern.to_owned(), compiled.ok()?);
        }
        Some(pattern.to_owned())
    }

    /// `what` names the value in a message.
    pub fn check(&self, node: &Node, ty: &Type, what: &str, report: &mut Report) {
        let expected = match (ty.resolved(), &node.kind) {
            (Type::Any, _) => None,
            (Type::Union(union), _) => {
                match union.choices.iter().find(|choice| is_of_kind(node, choice)) {
                    Some(choice) => return self.check(node, choice, what, report),
                    None => Some("a value of one of the types in `anyOf`".to_owned()),
                }
            }
            (Type::Object(object), Kind::Map(_)) => {
                return self.check_object(node, &object.fields, what, report);
            }
            (Type::Map(values), Kind::Map(entries)) => {
                for (key, entry) in entries.iter() {
                    self.check(&entry.value, values, &format!("`{key}`"), report);
                }
                None
            }
            (Type::Array { items, length, unique }, Kind::List(list)) => {
                let what = format!("an item of {what}");
                list.iter().for_each(|item| self.check(item, items, &what, report));
                let mut seen = HashSet::new();
                if *unique && !list.iter().all(|item| seen.insert(comparable(item.to_json()))) {
                    Some("a list without repeats".to_owned())
                } else {
                    beyond(list.len() as u64, length, |&n| n)
                        .map(|limit| format!("a list of {limit} items"))
                }
            }
            (Type::Array { .. }, _) => Some("a list".to_owned()),
            (Type::Object(_) | Type::Map(_), _) => Some("a mapping".to_owned()),
            (scalar, _) => self.expected(node.scalar().unwrap_or(&Value::Null), scalar),
        };
        if let Some(expected) = expected {
            let message = format_args!("{what} cannot be {node}");
            report.error(node.at, message, format_args!("write {expected}"));
        }
    }

    pub fn check_object(&self, node: &Node, fields: &[Field], what: &str, report: &mut Report) {
        let Some(keys) = Keys::of(node, what, "name: value", report) else { return };
        let keys = keys.exact();
        let mut unknown: HashSet<_> = keys.names().collect();
        for field in fields {
            let name = field.name.as_str();
            unknown.remove(name);
            match keys.entry(name) {
                Some(entry) if field.nullable && entry.value.is_null() => {}
                Some(entry) => self.check(&entry.value, &field.ty, &format!("`{name}`"), report),
                None if field.required => {
                    let message = format_args!("{what} lacks `{name}`, which is required");
                    report.error(node.at, message, format_args!("add `{name}`"));
                }
                None => {}
            }
        }
        for (key, entry) in keys.iter().filter(|(key, _)| unknown.contains(key)) {
            let fix = suggestion(key, fields.iter().map(|field| field.name.as_str()));
            report.error(entry.at, format_args!("{what} has `{key}`, which is not declared"), fix);
        }
    }

    /// What `value` should have been, if it does not fit.
    fn expected(&self, value: &Value, ty: &Type) -> Option<String> {
        let text = value.as_str();
        match ty {
            Type::String { length, pattern } => {
                let Some(text) = text else { return Some("text, in quotes".to_owned()) };
                let pattern = pattern.as_ref().and_then(|pattern| self.0.get_key_value(pattern));
                match pattern.filter(|(_, compiled)| !compiled.is_match(text)) {
                    Some((pattern, _)) => Some(format!("text that matches {pattern}")),
                    None => beyond(text.chars().count() as u64, length, |&n| n)
                        .map(|limit| format!("{limit} characters")),
                }
            }
            Type::Integer(range) => {
                let fits = value.is_i64() || (range.is_unsigned() && value.is_u64());
                match value.as_number().and_then(Number::as_i128).filter(|_| fits) {
                    Some(number) => beyond(number, range, |&limit| limit.into()),
                    None => Some("a whole number".to_owned()),
                }
            }
            Type::Number(range) if value.is_number() => {
                beyond(value.as_f64(), range, Number::as_f64)
            }
            Type::Number(_) => Some("a number".to_owned()),
            Type::Boolean if !value.is_boolean() => Some("true or false".to_owned()),
            Type::Duration(range) => match text.and_then(duration) {
                None => Some(A_DURATION.to_owned()),
                length => beyond(length, range, |limit| duration(limit)),
            },
            Type::Enum(choices)
                if !choices.values.iter().any(|choice| Some(choice.as_str()) == text) =>
            {
                Some(format!("one of: {}", choices.values.join(", ")))
            }
            _ => None,
        }
    }
}

fn is_of_kind(node: &Node, ty: &Type) -> bool {
    matches!(
        (&node.kind, ty.json_kind()),
        (Kind::Map(_), Some("object"))
            | (Kind::List(_), Some("array"))
            | (Kind::Scalar(Value::String(_)), Some("string"))
            | (Kind::Scalar(Value::Bool(_)), Some("boolean"))
            | (Kind::Scalar(Value::Number(_)), Some("integer" | "number"))
    )
}

/// In JSON Schema, `1` and `1.0` are one value.
fn comparable(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(comparable).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, field)| (name, comparable(field))).collect()
        }
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0);
            whole.and_then(|whole| Number::from_i128(whole as i128)).unwrap_or(number).into()
        }
        other => other,
    }
}

/// A bare `0` is refused like any other number without a unit. So is `5M`, which is months here
/// and minutes in a call.
pub fn duration(text: &str) -> Option<Duration> {
    let parse = |text: &str| humantime::parse_duration(text).ok();
    let is_certain = text != "0" && parse(text) == parse(&text.to_lowercase());
    parse(text).filter(|length| is_certain && *length <= LONGEST_DURATION)
}

/// The limit that `size` breaks, in words.
fn beyond<T: Display, Size: PartialOrd>(
    size: Size,
    bounds: &Bounds<T>,
    measure: impl Fn(&T) -> Size,
) -> Option<String> {
    match (&bounds.minimum, &bounds.maximum) {
        (Some(minimum), _) if size < measure(minimum) => Some(format!("at least {minimum}")),
        (_, Some(maximum)) if size > measure(maximum) => Some(format!("at most {maximum}")),
        _ => None,
    }
}
