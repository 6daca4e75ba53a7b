//! Changes to the limits on one value.

use std::cmp::Ordering::{self, Greater, Less};

use serde_json::Value;

use super::changes::Changes;
use super::schema::Direction;

/// Each bound, with the direction in which its value moves when it is tightened.
const BOUNDS: &[(&str, Ordering)] = &[
    ("minimum", Greater),
    ("maximum", Less),
    ("minLength", Greater),
    ("maxLength", Less),
    ("minItems", Greater),
    ("maxItems", Less),
];

/// Limits that cannot be compared for tightness, so replacing one breaks inputs and outputs alike.
const RULES: &[&str] = &["pattern", "format", "uniqueItems"];

pub fn compare(direction: Direction, path: &str, old: &Value, new: &Value, changes: &mut Changes) {
    for &(key, tighter) in BOUNDS {
        let (before, after) = (bound(old, key), bound(new, key));
        if is_satisfied_by_enum(key, old, new) {
            continue;
        }
        let tightened = match order(after, before) {
            Some(Ordering::Equal) => continue,
            Some(moved) => moved == tighter,
            None if before.is_null() && after.is_null() => continue,
            None => before.is_null(),
        };
        changes.setting(direction.breaks(tightened), path, key, before, after);
    }
    for key in RULES {
        let (before, after) = (&old[key], &new[key]);
        let replaced = !before.is_null() && !after.is_null();
        changes.setting(replaced || direction.breaks(before.is_null()), path, key, before, after);
    }
}

/// Whether one side is an enum, whose values are all within the other side's bound.
fn is_satisfied_by_enum(key: &str, old: &Value, new: &Value) -> bool {
    let (values, other) = match (old["enum"].as_array(), new["enum"].as_array()) {
        (Some(values), None) => (values, new),
        (None, Some(values)) => (values, old),
        _ => return false,
    };
    let beyond = if key.starts_with("min") { Less } else { Greater };
    values.iter().all(|value| {
        let size = value.as_str().map_or_else(|| value.clone(), |text| text.chars().count().into());
        order(&size, bound(other, key)) != Some(beyond)
    })
}

/// Null if the type already implies the bound, as for a count of 0 or more, or a 64-bit range.
fn bound<'a>(schema: &'a Value, key: &str) -> &'a Value {
    let bound = &schema.get("x-duration").unwrap_or(schema)[key];
    let is_implied = match key {
        "minLength" | "minItems" => *bound == 0,
        "minimum" => *bound == i64::MIN,
        "maximum" => *bound == i64::MAX || *bound == u64::MAX,
        _ => false,
    };
    if is_implied { &Value::Null } else { bound }
}

/// Compares two numbers, or two durations.
pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    let both = |read: fn(&Value) -> Option<i128>| Some(read(left)?.cmp(&read(right)?));
    both(|value| value.as_number()?.as_i128())
        .or_else(|| left.as_f64()?.partial_cmp(&right.as_f64()?))
        .or_else(|| {
            both(|value| {
                humantime::parse_duration(value.as_str()?).ok()?.as_nanos().try_into().ok()
            })
        })
}
