//! Checks defaults and examples against their types. Unlike a call, they are never repaired.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::{Number, Value};
use specsmith_yaml::{Kind, Node, Report};

use super::keys::{Keys, suggestion};
use super::pattern::{self, Mistake};
use crate::{Bounds, Choice, Field, Tagged, Type};

pub const DURATION_HINT: &str =
    "a duration with its unit, such as 500ms or 6months, up to 100years";
/// The runtime's limit, in years of 365.25 days.
const MAX_DURATION: Duration = Duration::from_hours(100 * 8766);

/// Each `format` of a string, with how to write it.
pub const FORMATS: [(&str, &str); 5] = [
    ("uri", "a URI, such as https://example.com/a"),
    ("uuid", "a UUID, such as 123e4567-e89b-42d3-a456-426614174000"),
    ("email", "an e-mail address"),
    ("date", "a date, such as 2026-03-31"),
    ("date-time", "a time with its offset, such as 2026-03-31T09:00:00Z"),
];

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
            (Type::Nullable(_), _) if node.is_null() => None,
            (Type::Nullable(inner), _) => return self.check(node, inner, what, report),
            (Type::Recursive(recursion), _) => match recursion.target() {
                Some(target) => return self.check(node, &target.ty, what, report),
                // Filling in such a default would never end.
                None => Some(format!("no `{}` in a default within that type", recursion.name)),
            },
            (Type::Tagged(tagged), Kind::Map(_)) => {
                return self.check_variant(node, tagged, what, report);
            }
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
                    violated_limit(list.len() as u64, length, |&n| n)
                        .map(|limit| format!("a list of {limit} items"))
                }
            }
            (Type::Array { .. }, _) => Some("a list".to_owned()),
            (Type::Object(_) | Type::Map(_) | Type::Tagged(_), _) => Some("a mapping".to_owned()),
            (scalar, _) => self.expected(node.scalar().unwrap_or(&Value::Null), scalar),
        };
        if let Some(expected) = expected {
            let message = format_args!("{what} cannot be {node}");
            report.error(node.at, message, format_args!("write {expected}"));
        }
    }

    pub fn check_object(&self, node: &Node, fields: &[Field], what: &str, report: &mut Report) {
        let Some(keys) = Keys::of(node, what, "name: value", report) else { return };
        self.check_fields(keys.exact(), fields, None, what, report);
    }

    fn check_variant(&self, node: &Node, tagged: &Tagged, what: &str, report: &mut Report) {
        let (keys, tag) = (Keys::within(node).exact(), tagged.tag.as_str());
        let name = keys.get(tag).and_then(Node::as_str);
        match tagged.variants.iter().find(|variant| Some(&*variant.name) == name) {
            Some(variant) => self.check_fields(keys, &variant.fields, Some(tag), what, report),
            None => {
                let names = tagged.variants.iter().map(|variant| variant.name.as_str());
                let message = format_args!("{what} needs a `{tag}` that names a variant");
                report.error(
                    keys.offset_of(tag),
                    message,
                    suggestion(name.unwrap_or_default(), names),
                );
            }
        }
    }

    fn check_fields(
        &self,
        keys: Keys,
        fields: &[Field],
        tag: Option<&str>,
        what: &str,
        report: &mut Report,
    ) {
        let mut unknown: HashSet<_> = keys.names().filter(|&name| Some(name) != tag).collect();
        for field in fields {
            let name = field.name.as_str();
            unknown.remove(name);
            match keys.entry(name) {
                Some(entry) if (field.nullable || field.clearable) && entry.value.is_null() => {}
                Some(entry) => self.check(&entry.value, &field.ty, &format!("`{name}`"), report),
                None if field.required => {
                    let message = format_args!("{what} lacks `{name}`, which is required");
                    report.error(keys.at, message, format_args!("add `{name}`"));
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
            Type::Date => unless_in_format(text, "date"),
            Type::DateTime => unless_in_format(text, "date-time"),
            Type::Bytes => {
                (!text.is_some_and(|text| has_format(text, "base64"))).then(|| "base64".to_owned())
            }
            Type::String { length, pattern, format } => {
                let Some(text) = text else { return Some("text, in quotes".to_owned()) };
                if let Some(words) = format.and_then(|name| unless_in_format(Some(text), name)) {
                    return Some(words);
                }
                let pattern = pattern.as_ref().and_then(|pattern| self.0.get_key_value(pattern));
                match pattern.filter(|(_, compiled)| !compiled.is_match(text)) {
                    Some((pattern, _)) => Some(format!("text that matches {pattern}")),
                    None => violated_limit(text.chars().count() as u64, length, |&n| n)
                        .map(|limit| format!("{limit} characters")),
                }
            }
            Type::Integer(range) => {
                let fits = value.is_i64() || (range.is_unsigned() && value.is_u64());
                match value.as_number().and_then(Number::as_i128).filter(|_| fits) {
                    Some(number) => violated_limit(number, range, |&limit| limit.into()),
                    None => Some("a whole number".to_owned()),
                }
            }
            Type::Number(range) if value.is_number() => {
                violated_limit(value.as_f64(), range, Number::as_f64)
            }
            Type::Number(_) => Some("a number".to_owned()),
            Type::Boolean if !value.is_boolean() => Some("true or false".to_owned()),
            Type::Duration(range) => match text.and_then(duration) {
                None => Some(DURATION_HINT.to_owned()),
                length => violated_limit(length, range, |limit| duration(limit)),
            },
            Type::Enum(choices) if !choices.values().any(|choice| choice == value) => {
                let texts: Vec<_> = choices.choices.iter().map(Choice::text).collect();
                Some(format!("one of: {}", texts.join(", ")))
            }
            _ => None,
        }
    }
}

fn unless_in_format(text: Option<&str>, format: &str) -> Option<String> {
    let (_, words) = FORMATS.into_iter().find(|(name, _)| *name == format)?;
    (!text.is_some_and(|text| has_format(text, format))).then(|| words.to_owned())
}

/// Catches common mistakes in a default or an example. The runtime does the full checks, because
/// doing them here would make every build script compile their libraries.
fn has_format(text: &str, format: &str) -> bool {
    const DATE: &str = r"[0-9]{4}-[0-9]{2}-[0-9]{2}";
    const CLOCK: &str = "([01][0-9]|2[0-3]):[0-5][0-9]";
    static SHAPES: LazyLock<HashMap<&str, Regex>> = LazyLock::new(|| {
        let shapes = [
            ("uri", r"[a-zA-Z][a-zA-Z0-9+.-]*:[!#-;=?-\[\]_a-z~]*".to_owned()),
            ("uuid", "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}".to_owned()),
            ("email", r"[^@\s]+@[^@\s]+".to_owned()),
            ("date", DATE.to_owned()),
            ("date-time", format!(r"{DATE}T{CLOCK}:[0-5][0-9](\.[0-9]{{1,9}})?(Z|[+-]{CLOCK})")),
            ("base64", "([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?".to_owned()),
        ];
        let compile = |shape| Regex::new(&format!("^(?:{shape})$")).expect("a fixed pattern");
        shapes.into_iter().map(|(name, shape)| (name, compile(shape))).collect()
    });
    // humantime starts at 1970, and the calendar repeats every 400 years.
    let is_a_day = || {
        let year = 2000 + text[..4].parse::<u16>().unwrap_or_default() % 400;
        humantime::parse_rfc3339(&format!("{year}{}T00:00:00Z", &text[4..10])).is_ok()
    };
    SHAPES[format].is_match(text) && (!format.starts_with("date") || is_a_day())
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

/// Normalizes numbers for comparison, because JSON Schema treats `1` and `1.0` as equal.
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

/// Parses a duration. A bare `0` is refused like any other number without a unit. `5M` is refused
/// too, because it would mean months here but minutes in a call.
pub fn duration(text: &str) -> Option<Duration> {
    let parse = |text: &str| humantime::parse_duration(text).ok();
    let is_certain = text != "0" && parse(text) == parse(&text.to_lowercase());
    parse(text).filter(|length| is_certain && *length <= MAX_DURATION)
}

/// The limit that `size` breaks, in words.
fn violated_limit<T: Display, Size: PartialOrd>(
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
