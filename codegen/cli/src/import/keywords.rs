//! Helpers for the top-level keywords of one schema.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

pub type Keywords = Map<String, Value>;

/// For each JSON type, the constraint keywords that a spec supports.
const LIMITS: &[(&str, &[&str])] = &[
    ("string", &["minLength", "maxLength", "pattern"]),
    ("integer", &["minimum", "maximum"]),
    ("number", &["minimum", "maximum"]),
    ("array", &["minItems", "maxItems", "uniqueItems"]),
];
const CONTAINER_KEYWORDS: &[&str] = &["items", "properties", "required", "additionalProperties"];

pub fn mapping(value: Option<Value>) -> Keywords {
    if let Some(Value::Object(mapping)) = value { mapping } else { Keywords::new() }
}

pub fn list(value: Option<Value>) -> Vec<Value> {
    if let Some(Value::Array(list)) = value { list } else { Vec::new() }
}

pub fn of_type(word: &str) -> Keywords {
    Keywords::from_iter([("type".into(), word.into())])
}

/// Shortens a schema that has only a `type` to the name of that type.
pub fn shortest(schema: Keywords) -> Value {
    schema.get("type").filter(|_| schema.len() == 1).cloned().unwrap_or_else(|| schema.into())
}

/// Whether the keyword is only metadata, and so says nothing about which values fit.
pub fn is_metadata(key: &str) -> bool {
    ["title", "$schema", "$id", "$comment", "$defs", "definitions", "discriminator"].contains(&key)
        || key.starts_with("x-")
}

pub fn is_map(keywords: &Keywords) -> bool {
    let is_empty = |key| keywords.get(key).is_none_or(|set| *set == json!({}) || *set == json!([]));
    is_empty("properties")
        && is_empty("required")
        && keywords.get("additionalProperties") != Some(&false.into())
}

/// Adds the keywords of `inner`, and gives back those that clash.
pub fn merge(keywords: &mut Keywords, inner: Value) -> Keywords {
    let mut clashes = mapping(Some(inner));
    clashes.retain(|key, value| {
        *keywords.entry(key).or_insert_with(|| value.clone()) != *value && key != "description"
    });
    clashes
}

/// Removes and returns a union's alternatives, whether it is written as `anyOf`, `oneOf`, a list of
/// types or an enum that includes null.
pub fn take_choices(keywords: &mut Keywords) -> Option<Vec<Value>> {
    // A `type` beside the choices is redundant if each choice has the same one.
    let choices = keywords.get("anyOf").or(keywords.get("oneOf")).and_then(Value::as_array);
    if let Some((choices, kind)) = choices.zip(keywords.get("type"))
        && !keywords.contains_key("properties")
        && choices.iter().all(|choice| {
            choice["type"] == *kind || ["$ref", "const"].iter().any(|key| choice.get(key).is_some())
        })
    {
        keywords.shift_remove("type");
    }
    if !keywords.contains_key("type")
        && let Some(choices) =
            keywords.shift_remove("anyOf").or_else(|| keywords.shift_remove("oneOf"))
    {
        return Some(list(Some(choices)));
    }
    if !keywords.contains_key("type")
        && let Some(Value::Array(values)) = keywords.get_mut("enum")
        && values.contains(&Value::Null)
    {
        values.retain(|value| !value.is_null());
        return Some(vec![std::mem::take(keywords).into(), of_type("null").into()]);
    }
    keywords.get("type")?.as_array()?;
    let mut kinds = list(keywords.shift_remove("type"));
    // Each type needs a copy of the schema, so keep at most seven, the number of JSON Schema types.
    let mut seen = HashSet::new();
    kinds.retain(|kind| seen.len() < 7 && seen.insert(kind.clone()));
    if let Some(Value::Array(values)) = keywords.get_mut("enum") {
        kinds.retain(|kind| kind != "null" || values.contains(&Value::Null));
        values.retain(|value| !value.is_null());
    }
    let shared = std::mem::take(keywords);
    let choices = kinds.into_iter().map(|kind| {
        let mut choice = shared.clone();
        choice.retain(|key, _| applies(key, kind.as_str().unwrap_or_default()));
        choice.insert("type".into(), kind);
        choice.into()
    });
    Some(choices.collect())
}

fn applies(key: &str, kind: &str) -> bool {
    if CONTAINER_KEYWORDS.contains(&key) {
        return kind == if key == "items" { "array" } else { "object" };
    }
    let mut owners = LIMITS.iter().filter(|(_, keys)| keys.contains(&key)).peekable();
    owners.peek().is_none() || owners.any(|(owner, _)| *owner == kind)
}

/// The values of an `enum` or a `const`, if all are texts or all are integers.
pub fn take_values(keywords: &mut Keywords) -> Option<Value> {
    let (key, values) = match keywords.get("const") {
        Some(only) => ("const", json!([only])),
        None => ("enum", keywords.get("enum")?.clone()),
    };
    let all = |is_of_kind: fn(&Value) -> bool| {
        values.as_array().is_some_and(|all| all.iter().all(is_of_kind))
    };
    let fits = match keywords.get("type").and_then(Value::as_str) {
        Some("string") => all(Value::is_string),
        Some("integer" | "number") => all(Value::is_i64),
        Some(_) => false,
        None => all(Value::is_string) || all(Value::is_i64),
    };
    fits.then(|| {
        if keywords.get("enum") == Some(&values) {
            keywords.shift_remove("enum");
        }
        keywords.retain(|other, _| other != key && other != "type");
        values
    })
}

/// Turns a `format` into a type such as `date` if the string has no other limit. Otherwise it stays
/// a `format`, if specs support that format.
pub fn take_format(keywords: &mut Keywords, schema: &mut Keywords) {
    let is_bare = schema.len() == 1;
    let found = ["format", "contentEncoding"].into_iter().find_map(|keyword| {
        let entry = match (keyword, keywords.get(keyword)?.as_str()?) {
            ("format", "date") if is_bare => ("type", "date"),
            ("format", "date-time") if is_bare => ("type", "datetime"),
            (_, "base64" | "byte") if is_bare => ("type", "bytes"),
            ("format", name @ ("uri" | "uuid" | "email" | "date" | "date-time")) => {
                ("format", name)
            }
            _ => return None,
        };
        Some((keyword, entry.0, Value::from(entry.1)))
    });
    if let Some((keyword, key, value)) = found {
        keywords.shift_remove(keyword);
        schema.insert(key.into(), value);
    }
}

pub fn take_limits(keywords: &mut Keywords, kind: &str) -> Keywords {
    if kind == "integer" {
        include_bound(keywords, "exclusiveMinimum", "minimum", 1);
        include_bound(keywords, "exclusiveMaximum", "maximum", -1);
    }
    let keys = LIMITS.iter().filter(|(owner, _)| *owner == kind).flat_map(|(_, keys)| *keys);
    keys.filter_map(|&key| keywords.shift_remove_entry(key)).collect()
}

fn include_bound(keywords: &mut Keywords, exclusive: &str, inclusive: &str, step: i64) {
    if let Some(bound) = keywords.get(exclusive).and_then(|bound| bound.as_i64()?.checked_add(step))
    {
        let other = keywords.get(inclusive).map_or(Some(bound), Value::as_i64);
        let Some(other) = other else { return };
        let tighter = if step > 0 { bound.max(other) } else { bound.min(other) };
        keywords.shift_remove(exclusive);
        keywords.insert(inclusive.into(), tighter.into());
    }
}
