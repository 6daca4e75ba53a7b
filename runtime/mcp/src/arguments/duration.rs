//! Checks durations, which JSON Schema sees only as strings.

use std::time::Duration;

use serde_json::{Value, json};

use super::problems::{Path, Problems};

/// A handler can add a duration of this length to any clock without overflow.
const MAX_DURATION: &str = "100years";

/// `bounds` is the `x-duration` of `schema`.
pub(super) fn check(
    value: &Value,
    schema: &Value,
    bounds: &Value,
    path: &Path,
    problems: &mut Problems,
) {
    if is_within(value, bounds) {
        return;
    }
    if value.as_str().and_then(parse) > parse(MAX_DURATION) && bounds.get("maximum").is_none() {
        let limited = json!({"x-duration": {"maximum": MAX_DURATION}});
        problems.add_mismatch(path, value, &limited, None);
    } else {
        problems.add_mismatch(path, value, schema, likely_spelling(value));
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
