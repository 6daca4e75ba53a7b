//! Changes to an input or an output. They are read from the schemas that the runtime enforces,
//! so renaming a type, or sharing a parameter, is no change.

use std::collections::HashSet;
use std::slice;

use serde_json::{Value, json};

use super::changes::{Changes, Fate, fates, shown};
use super::limits;

/// A caller breaks when an input accepts less, or an output promises less.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Input,
    Output,
}

impl Flow {
    /// Whether it breaks callers that fewer values fit now, or else more.
    pub fn breaks(self, fewer_fit: bool) -> bool {
        fewer_fit == (self == Self::Input)
    }
}

pub fn compare(flow: Flow, place: &str, old: &Value, new: &Value, changes: &mut Changes) {
    changes.prose(place, "description", &old["description"], &new["description"]);
    let [(old, was_nullable), (new, is_nullable)] = [old, new].map(without_null);
    if was_nullable != is_nullable {
        let what = if is_nullable { "now nullable" } else { "no longer nullable" };
        // In an input, `null` meant the default and now turns it off, or the other way round.
        changes.add(is_nullable || flow == Flow::Input, place, what);
    }
    if old["anyOf"].is_array() || new["anyOf"].is_array() {
        union(flow, place, old, new, changes);
    } else {
        single(flow, place, old, new, changes);
    }
}

/// A schema that is not a union counts as a union of one.
fn union(flow: Flow, place: &str, old: &Value, new: &Value, changes: &mut Changes) {
    let [old, new] = [old, new].map(|schema| {
        let choices = schema["anyOf"].as_array().map_or(slice::from_ref(schema), Vec::as_slice);
        choices.iter().map(|choice| (kind(choice), choice))
    });
    for (kind, fate) in fates(old, new) {
        match fate {
            Fate::Removed => {
                changes.add(flow.breaks(true), place, format_args!("no longer {kind}"))
            }
            Fate::Added(_) => {
                changes.add(flow.breaks(false), place, format_args!("may now be {kind}"))
            }
            Fate::Kept(old, new) => single(flow, place, old, new, changes),
        }
    }
}

fn single(flow: Flow, place: &str, old: &Value, new: &Value, changes: &mut Changes) {
    if kind(old) != kind(new) {
        return changes.setting(true, place, "type", &kind(old), &kind(new));
    }
    limits::compare(flow, place, old, new, changes);
    choices(flow, place, &old["enum"], &new["enum"], changes);
    fields(flow, place, old, new, changes);
    for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        if old[key].is_object() && new[key].is_object() {
            compare(flow, &format!("{place}{step}"), &old[key], &new[key], changes);
        }
    }
}

fn without_null(schema: &Value) -> (&Value, bool) {
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([inner, null]) if null["type"] == "null" => (inner, true),
        _ => (schema, schema["x-nullable"] == true),
    }
}

fn kind(schema: &Value) -> Value {
    match &schema["type"] {
        _ if is_duration(schema) => json!("duration"),
        _ if schema["additionalProperties"].is_object() => json!("map"),
        Value::Null => json!("any"),
        named => named.clone(),
    }
}

fn is_duration(schema: &Value) -> bool {
    without_null(schema).0["x-duration"].is_object()
}

/// A caller may wait for a value of an output, and may not know a new one.
fn choices(flow: Flow, place: &str, old: &Value, new: &Value, changes: &mut Changes) {
    let (Some(before), Some(after)) = (old.as_array(), new.as_array()) else {
        return changes.setting(flow.breaks(old.is_null()), place, "enum", old, new);
    };
    let [before, after] = [before, after].map(|values| values.iter().map(|value| (value, ())));
    for (value, fate) in fates(before, after) {
        let (breaks, verb) = match fate {
            Fate::Removed => (true, "removed"),
            Fate::Added(()) => (flow == Flow::Output, "added"),
            Fate::Kept(..) => continue,
        };
        changes.add(breaks, place, format_args!("enum value {} {verb}", shown(value)));
    }
}

fn fields(flow: Flow, place: &str, old: &Value, new: &Value, changes: &mut Changes) {
    let [old, new] = [old, new].map(|object| {
        let required = object["required"].as_array().into_iter().flatten();
        let required: HashSet<_> = required.filter_map(Value::as_str).collect();
        object["properties"].as_object().into_iter().flatten().map(move |(name, field)| {
            let always_sent = flow == Flow::Output && !field["default"].is_null();
            (name, (field, always_sent || required.contains(name.as_str())))
        })
    });
    for (name, fate) in fates(old, new) {
        let place = &format!("{place}.{name}");
        match fate {
            Fate::Removed => changes.add(true, place, "removed"),
            Fate::Added((_, true)) if flow == Flow::Input => {
                changes.add(true, place, "added, and required");
            }
            Fate::Added(_) => changes.add(false, place, "added"),
            Fate::Kept((old, was_required), (new, is_required)) => {
                if was_required != is_required {
                    let what = if is_required { "now required" } else { "now optional" };
                    changes.add(flow.breaks(is_required), place, what);
                }
                if !same_default(old, new) {
                    let relied_on = flow == Flow::Input && !was_required;
                    changes.setting(relied_on, place, "default", &old["default"], &new["default"]);
                }
                let (before, after) = (&old["x-env"], &new["x-env"]);
                changes.setting(!before.is_null(), place, "env", before, after);
                compare(flow, place, old, new, changes);
            }
        }
    }
}

/// `60s` is `1m`, and `1` is `1.0`.
fn same_default(old: &Value, new: &Value) -> bool {
    let (before, after) = (&old["default"], &new["default"]);
    let are_sizes =
        (is_duration(old) && is_duration(new)) || (before.is_number() && after.is_number());
    before == after
        || (are_sizes && limits::order(before, after).is_some_and(|order| order.is_eq()))
}
