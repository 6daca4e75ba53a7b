//! Checks a value against a schema that the generator wrote.
//!
//! This is not a validator for any JSON Schema. It knows the keywords that the generator writes,
//! and relies on the shapes in which it writes them: the choices of an `anyOf` differ in their JSON
//! kind, and an `allOf` lists the variants of a tagged union. A general validator must be compiled
//! before a server's first call, and its tables slow every start. The `jsonschema` crate is this
//! module's oracle in `codegen/fixture`.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::{Map, Number, Value};

use super::narrowing::{followed, narrowed};
use super::problems::{Path, Problems};
use super::{Patterns, duration, formats, schema_within};
use crate::keywords::Keywords;

/// Finds what is wrong with `value`.
pub(super) fn validate(value: &Value, root: &Value, patterns: &Patterns) -> Problems {
    let mut validation = Validation { root, patterns, problems: Problems::default() };
    validation.visit(value, root, &Path::Root);
    validation.problems
}

struct Validation<'a> {
    root: &'a Value,
    patterns: &'a Patterns,
    problems: Problems,
}

impl Validation<'_> {
    fn visit(&mut self, value: &Value, schema: &Value, path: &Path) {
        if self.problems.is_full() {
            return;
        }
        // A message describes the schema as it is written, with every choice of a union.
        let written = followed(schema, self.root);
        let own = narrowed(value, written, self.root);
        let Some(keywords) = own.as_object() else { return };
        if let Some(bounds) = own.find("x-duration") {
            return duration::check(value, own, bounds, path, &mut self.problems);
        }
        if !keywords.iter().all(|(keyword, limit)| self.holds(keyword, limit, value)) {
            self.problems.add_violation(path, value, written, own);
        }
        match value {
            Value::Object(fields) => self.visit_fields(fields, own, path),
            Value::Array(items) if let Some(schema) = own.find("items") => {
                for (index, item) in items.iter().enumerate() {
                    self.visit(item, schema, &Path::Item(path, index));
                }
            }
            _ => {}
        }
    }

    fn visit_fields(&mut self, fields: &Map<String, Value>, schema: &Value, path: &Path) {
        let (declared, others) = (schema.at("properties"), schema.at("additionalProperties"));
        let mut unknown = Vec::new();
        for (name, value) in fields {
            match declared.find(name).unwrap_or(others) {
                Value::Bool(false) => unknown.push(name),
                field => self.visit(value, field, &Path::Field(path, name)),
            }
        }
        for name in unknown {
            self.problems.add_unknown(&Path::Field(path, name), name, schema);
        }
        let required = schema.at("required").as_array().into_iter().flatten();
        for name in required.filter_map(Value::as_str).filter(|name| fields.find(name).is_none()) {
            self.problems.add_missing(&Path::Field(path, name), schema_within(schema, name));
        }
    }

    /// Whether `value` meets one keyword. Keywords about its fields and items are checked apart.
    fn holds(&self, keyword: &str, limit: &Value, value: &Value) -> bool {
        let count = || limit.as_u64().unwrap_or_default();
        let word = || limit.as_str().unwrap_or_default();
        let order = |number| limit.as_number().map(|limit| compare(number, limit));
        match (keyword, value) {
            ("type", _) => has_type(value, word()),
            // `narrowed` would have chosen one, if any were of this value's kind.
            ("anyOf", _) => false,
            ("enum", _) => limit.as_array().is_some_and(|choices| is_among(value, choices)),
            ("minimum", Value::Number(number)) => order(number) != Some(Ordering::Less),
            ("maximum", Value::Number(number)) => order(number) != Some(Ordering::Greater),
            ("minLength", Value::String(text)) => text.chars().count() as u64 >= count(),
            ("maxLength", Value::String(text)) => {
                text.len() as u64 <= count() || text.chars().count() as u64 <= count()
            }
            ("pattern", Value::String(text)) => self.patterns.is_match(word(), text),
            ("format", Value::String(text)) => formats::has_format(text, word()),
            ("minItems", Value::Array(items)) => items.len() as u64 >= count(),
            ("maxItems", Value::Array(items)) => items.len() as u64 <= count(),
            ("uniqueItems", Value::Array(items)) => {
                let mut seen = HashSet::with_capacity(items.len());
                items.iter().all(|item| seen.insert(normalized(item)))
            }
            _ => true,
        }
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            name == "number" || (name == "integer" && number.as_f64().is_some_and(is_whole))
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

pub(super) fn is_whole(number: f64) -> bool {
    // From 2^52 on, a float has no fraction. `fract` would link the system's maths library.
    number.abs() >= (1u64 << 52) as f64 || number as i64 as f64 == number
}

fn is_among(value: &Value, choices: &[Value]) -> bool {
    if value.is_f64() { choices.contains(&normalized(value)) } else { choices.contains(value) }
}

/// Compares exactly, although a float cannot hold every 64-bit integer.
fn compare(left: &Number, right: &Number) -> Ordering {
    let float = |number: &Number| number.as_f64().unwrap_or_default();
    let whole = |number: &Number| number.as_i128().unwrap_or_else(|| float(number) as i128);
    // Rounding keeps the order of two numbers, but can make different integers equal.
    let rounded = float(left).partial_cmp(&float(right)).unwrap_or(Ordering::Equal);
    rounded.then_with(|| whole(left).cmp(&whole(right)))
}

/// Writes whole numbers in one way, because `1` and `1.0` are equal in JSON Schema.
fn normalized(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(normalized).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), normalized(field))).collect()
        }
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| is_whole(*float));
            let whole = whole.and_then(|whole| Number::from_i128(whole as i128));
            whole.map_or_else(|| value.clone(), Value::Number)
        }
        _ => value.clone(),
    }
}
