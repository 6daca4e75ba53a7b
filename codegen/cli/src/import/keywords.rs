//! The keywords of one schema, without regard to those around or within it.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

pub type Keywords = Map<String, Value>;

/// The keywords that limit one kind of value, and which a spec has too.
const LIMITS: &[(&str, &[&str])] = &[
    ("string", &["minLength", "maxLength", "pattern"]),
    ("integer", &["minimum", "maximum"]),
    ("number", &["minimum", "maximum"]),
    ("array", &["minItems", "maxItems", "uniqueItems"]),
];
const OF_CONTAINERS: &[&str] = &["items", "properties", "required", "additionalProperties"];

pub fn mapping(value: Option<Value>) -> Keywords {
    if let Some(Value::Object(mapping)) = value { mapping } else { Keywords::new() }
}

pub fn list(value: Option<Value>) -> Vec<Value> {
    if let Some(Value::Array(list)) = value { list } else { Vec::new() }
}

pub fn of_type(word: &str) -> Keywords {
    Keywords::from_iter([("type".into(), word.into())])
}

/// Just the type's name, where there is no more to say.
pub fn shortest(schema: Keywords) -> Value {
    schema.get("type").filter(|_| schema.len() == 1).cloned().unwrap_or_else(|| schema.into())
}

/// Whether it only names or files a schema.
pub fn is_label(key: &str) -> bool {
    ["title", "$schema", "$id", "$comment", "$defs", "definitions"].contains(&key)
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

/// The schemas of which a value must fit one, however that is written.
pub fn take_choices(keywords: &mut Keywords) -> Option<Vec<Value>> {
    if !keywords.contains_key("type")
        && let Some(choices) =
            keywords.shift_remove("anyOf").or_else(|| keywords.shift_remove("oneOf"))
    {
        return Some(list(Some(choices)));
    }
    keywords.get("type")?.as_array()?;
    let mut kinds = list(keywords.shift_remove("type"));
    // Each kind copies the schema, and there are only seven.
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
    if OF_CONTAINERS.contains(&key) {
        return kind == if key == "items" { "array" } else { "object" };
    }
    let mut owners = LIMITS.iter().filter(|(_, keys)| keys.contains(&key)).peekable();
    owners.peek().is_none() || owners.any(|(owner, _)| *owner == kind)
}

/// The values of an `enum` or a `const`, if all are texts.
pub fn take_texts(keywords: &mut Keywords) -> Option<Value> {
    let (key, values) = match keywords.get("const") {
        Some(only) => ("const", json!([only])),
        None => ("enum", keywords.get("enum")?.clone()),
    };
    let is_text = keywords.get("type").is_none_or(|kind| kind == "string");
    (is_text && values.as_array()?.iter().all(Value::is_string)).then(|| {
        keywords.retain(|other, _| other != key && other != "type");
        values
    })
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

/// One schema for several choices. Those that are all enums become one enum.
pub fn either(choices: Vec<Keywords>) -> Keywords {
    let entry = match choices.iter().map(|choice| choice.get("enum")?.as_array()).collect() {
        Some::<Vec<_>>(lists) if !choices.is_empty() => {
            ("enum".into(), lists.into_iter().flatten().cloned().collect())
        }
        _ => ("anyOf".into(), choices.into_iter().map(shortest).collect()),
    };
    Keywords::from_iter([entry])
}
