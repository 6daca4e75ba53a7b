//! Checks durations, which JSON Schema sees only as strings.

use std::time::Duration;

use serde_json::{Value, json};

use super::narrowing::narrowed;
use super::problems::Problems;
use super::schema_within;
use crate::keywords::Keywords;

/// Keeps every sum of a duration and a clock far from overflow.
const MAX_DURATION: &str = "100years";

pub(super) fn check_all(
    value: &Value,
    schema: &Value,
    root: &Value,
    path: &mut Vec<String>,
    problems: &mut Problems,
) {
    let schema = narrowed(value, schema, root);
    if let Some(bounds) = schema.find("x-duration") {
        if value.as_str().and_then(parse) > parse(MAX_DURATION) && bounds.get("maximum").is_none() {
            problems.add_mismatch(
                path,
                value,
                &json!({"x-duration": {"maximum": MAX_DURATION}}),
                None,
            );
        } else if !is_within(value, bounds) {
            problems.add_mismatch(path, value, schema, likely_spelling(value));
        }
        return;
    }
    let mut descend = |key: &str, inner: &Value| {
        let schema = schema_within(schema, key);
        if ["x-duration", "properties", "items", "anyOf", "$ref"]
            .iter()
            .any(|key| schema.find(key).is_some())
            || schema.at("additionalProperties").is_object()
        {
            path.push(key.to_owned());
            check_all(inner, schema, root, path, problems);
            path.pop();
        }
    };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| descend(name, field)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| descend(&index.to_string(), item));
        }
        _ => {}
    }
}

fn is_within(value: &Value, bounds: &Value) -> bool {
    let minimum = bounds["minimum"].as_str().and_then(parse);
    let maximum = parse(bounds["maximum"].as_str().unwrap_or(MAX_DURATION));
    let duration = value.as_str().and_then(parse);
    duration.is_some() && minimum <= duration && duration <= maximum
}

fn parse(text: &str) -> Option<Duration> {
    humantime::parse_duration(text).ok()
}

fn likely_spelling(value: &Value) -> Option<String> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    let unit = if number >= 100.0 { "ms" } else { "s" };
    (0.0..1e12).contains(&number).then(|| format!("{number}{unit}"))
}
