//! Changes to an input or an output. They are read from the schemas that the runtime enforces,
//! so renaming a type, or sharing a parameter, is no change.

use std::collections::{HashSet, VecDeque};
use std::{ptr, slice};

use serde_json::{Value, json};

use super::changes::{Changes, Paired, pair_by_name, shown};
use super::limits;

/// A caller breaks when an input accepts less, or an output promises less.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Input,
    Output,
}

impl Direction {
    /// Whether a change breaks callers. `is_narrower` is true if the change narrows the set of valid
    /// values, and false if it widens it.
    pub fn breaks(self, is_narrower: bool) -> bool {
        is_narrower == (self == Self::Input)
    }
}

pub fn compare(direction: Direction, path: &str, old: &Value, new: &Value, changes: &mut Changes) {
    let (waiting, seen) = (VecDeque::new(), HashSet::new());
    let mut comparison = Comparison { direction, roots: [old, new], waiting, seen, changes };
    comparison.value(path, old, new);
    while let Some((path, old, new)) = comparison.waiting.pop_front() {
        comparison.single(&path, old, new);
    }
}

struct Comparison<'a> {
    direction: Direction,
    /// The old and the new root schema. Their `$defs` hold the recursive types.
    roots: [&'a Value; 2],
    /// Pairs of schemas that were reached through a `$ref` and have not been compared yet.
    waiting: VecDeque<(String, &'a Value, &'a Value)>,
    seen: HashSet<[*const Value; 2]>,
    changes: &'a mut Changes,
}

impl<'a> Comparison<'a> {
    /// Compares a value that is not a field, such as an item of a list.
    fn value(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        let [was_nullable, is_nullable] = [old, new].map(takes_null);
        if was_nullable != is_nullable && kind(old) != "any" && kind(new) != "any" {
            let what = if is_nullable { "now nullable" } else { "no longer nullable" };
            self.changes.add(self.direction.breaks(was_nullable), path, what);
        }
        self.ignoring_null(path, old, new);
    }

    fn ignoring_null(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        self.changes.text_change(path, "description", &old["description"], &new["description"]);
        let [old, new] = [old, new].map(without_null);
        let is_union = old["anyOf"].is_array() || new["anyOf"].is_array();
        match is_union && kind(old) != "any" && kind(new) != "any" {
            true => self.union(path, old, new),
            false => self.single(path, old, new),
        }
    }

    /// A schema that is not a union counts as a union of one. Choices pair up by their JSON kind.
    fn union(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        let [old, new] = [old, new].map(|schema| {
            let choices = schema["anyOf"].as_array().map_or(slice::from_ref(schema), Vec::as_slice);
            choices.iter().map(|choice| match choice["type"].as_str().unwrap_or("object") {
                "integer" => ("number", choice),
                json_kind => (json_kind, choice),
            })
        });
        let earlier = old.clone();
        for (json_kind, paired) in pair_by_name(old, new) {
            match paired {
                Paired::Removed => {
                    let gone = earlier.clone().find(|(other, _)| *other == json_kind);
                    let gone = gone.map_or(json_kind, |(_, choice)| kind(choice));
                    self.changes.add(
                        self.direction.breaks(true),
                        path,
                        format_args!("no longer {gone:?}"),
                    );
                }
                Paired::Added(choice) => {
                    let what = format_args!("may now be {:?}", kind(choice));
                    self.changes.add(self.direction.breaks(false), path, what);
                }
                Paired::Kept(old, new) => self.single(path, old, new),
            }
        }
    }

    fn single(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        if old["$ref"].is_string() || new["$ref"].is_string() {
            let [old, new] = [followed(old, self.roots[0]), followed(new, self.roots[1])];
            if self.seen.insert([old, new].map(ptr::from_ref)) {
                self.waiting.push_back((path.to_owned(), old, new));
            }
            return;
        }
        let (direction, before, after) = (self.direction, kind(old), kind(new));
        if before != after {
            let breaks = match (includes(after, before), includes(before, after)) {
                (true, _) => direction.breaks(false),
                (_, true) => direction.breaks(true),
                _ => true,
            };
            // A duration's bounds do not apply to a string, but any limit on the string may refuse
            // a duration.
            let text = if before == "duration" { new } else { old };
            let is_limited = ["enum", "pattern", "format", "minLength", "maxLength"]
                .iter()
                .any(|key| [before, after].contains(&"duration") && !text[key].is_null());
            self.changes.setting(breaks || is_limited, path, "type", &json!(before), &json!(after));
            if ![before, after].iter().all(|kind| ["integer", "number"].contains(kind)) {
                return;
            }
        }
        if before == "tagged union" {
            return self.variants(path, old, new);
        }
        limits::compare(direction, path, old, new, self.changes);
        self.choices(path, &old["enum"], &new["enum"]);
        self.fields(path, old, new);
        for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
            if old[key].is_object() && new[key].is_object() {
                self.value(&format!("{path}{step}"), &old[key], &new[key]);
            }
        }
    }

    fn variants(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        if old["x-tag"] != new["x-tag"] {
            return self.changes.setting(true, path, "tag", &old["x-tag"], &new["x-tag"]);
        }
        let tag = old["x-tag"].as_str().unwrap_or_default();
        let [old, new] = [old, new].map(|union| {
            let cases = union["allOf"].as_array().into_iter().flatten();
            cases.map(|case| (&case["if"]["properties"][tag]["const"], &case["then"]))
        });
        for (name, paired) in pair_by_name(old, new) {
            let (breaks, verb) = match paired {
                Paired::Removed => (true, "removed"),
                Paired::Added(_) => (self.direction == Direction::Output, "added"),
                Paired::Kept(old, new) => {
                    let name = name.as_str().unwrap_or_default();
                    self.fields(&format!("{path}({name})"), old, new);
                    continue;
                }
            };
            self.changes.add(breaks, path, format_args!("variant {} {verb}", shown(name)));
        }
    }

    /// Compares two enums. For an output, any change breaks callers: they may depend on a removed
    /// value, or may not handle a new one.
    fn choices(&mut self, path: &str, old: &Value, new: &Value) {
        let (Some(before), Some(after)) = (old.as_array(), new.as_array()) else {
            return self.changes.setting(
                self.direction.breaks(old.is_null()),
                path,
                "enum",
                old,
                new,
            );
        };
        let [before, after] = [before, after].map(|values| values.iter().map(|value| (value, ())));
        for (value, paired) in pair_by_name(before, after) {
            let (breaks, verb) = match paired {
                Paired::Removed => (true, "removed"),
                Paired::Added(()) => (self.direction == Direction::Output, "added"),
                Paired::Kept(..) => continue,
            };
            self.changes.add(breaks, path, format_args!("enum value {} {verb}", shown(value)));
        }
    }

    fn fields(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        let direction = self.direction;
        let [old, new] = [old, new].map(|object| {
            let required = object["required"].as_array().into_iter().flatten();
            let required: HashSet<_> = required.filter_map(Value::as_str).collect();
            object["properties"].as_object().into_iter().flatten().map(move |(name, field)| {
                // A nullable field of an output is written even when it has no value.
                let is_always_written =
                    !field["default"].is_null() || (takes_null(field) && !is_clearable(field));
                let is_present = direction == Direction::Output && is_always_written;
                (name, (field, is_present || required.contains(name.as_str())))
            })
        });
        for (name, paired) in pair_by_name(old, new) {
            let path = &format!("{path}.{name}");
            match paired {
                Paired::Removed => self.changes.add(true, path, "removed"),
                Paired::Added((_, true)) if direction == Direction::Input => {
                    self.changes.add(true, path, "added, and required");
                }
                Paired::Added(_) => self.changes.add(false, path, "added"),
                Paired::Kept(old, new) => self.field(path, old, new),
            }
        }
    }

    /// Each side is a field's schema, and whether the field is always there.
    fn field(&mut self, path: &str, old: (&'a Value, bool), new: (&'a Value, bool)) {
        let ((old, was_required), (new, is_required)) = (old, new);
        if was_required != is_required {
            let what = if is_required { "now required" } else { "now optional" };
            self.changes.add(self.direction.breaks(is_required), path, what);
        }
        if !same_default(old, new) {
            let relied_on = self.direction == Direction::Input && !was_required;
            self.changes.setting(relied_on, path, "default", &old["default"], &new["default"]);
        }
        if self.direction == Direction::Output {
            return self.value(path, old, new);
        }
        let (before, after) = (Null::of(old, was_required), Null::of(new, is_required));
        let what = match (is_clearable(old), is_clearable(new), takes_null(old), takes_null(new)) {
            (false, true, ..) => Some("now clearable"),
            (true, false, ..) => Some("no longer clearable"),
            (.., false, true) => Some("now nullable"),
            (.., true, false) => Some("no longer nullable"),
            _ => None,
        };
        if let Some(what) = what {
            self.changes.add(before != after && before != Null::Refused, path, what);
        }
        self.ignoring_null(path, old, new);
    }
}

/// How an input field treats `null`.
#[derive(Clone, Copy, PartialEq)]
enum Null {
    Refused,
    TheDefault,
    NoValue,
    Clears,
}

impl Null {
    fn of(field: &Value, is_required: bool) -> Self {
        match (takes_null(field) || (is_required && kind(field) == "any"), is_required) {
            _ if is_clearable(field) => Self::Clears,
            (false, true) => Self::Refused,
            (false, false) if !field["default"].is_null() => Self::TheDefault,
            _ => Self::NoValue,
        }
    }
}

fn followed<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    schema["$ref"].as_str().and_then(|target| root.pointer(&target[1..])).unwrap_or(schema)
}

fn without_null(schema: &Value) -> &Value {
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([inner, null]) if null["type"] == "null" => inner,
        _ => schema,
    }
}

fn takes_null(schema: &Value) -> bool {
    schema["x-nullable"] == true || !ptr::eq(without_null(schema), schema)
}

fn is_clearable(field: &Value) -> bool {
    field["x-clearable"] == true
}

fn kind(schema: &Value) -> &str {
    let schema = without_null(schema);
    match schema["type"].as_str() {
        _ if schema["x-duration"].is_object() => "duration",
        _ if schema["x-tag"].is_string() => "tagged union",
        _ if schema["additionalProperties"].is_object() => "map",
        _ if schema["anyOf"].is_array() => "union",
        _ if schema["$ref"].is_string() => "object",
        named => named.unwrap_or("any"),
    }
}

/// Whether every value of the kind `narrow` is also one of the kind `wide`.
fn includes(wide: &str, narrow: &str) -> bool {
    matches!((wide, narrow), ("any", _) | ("number", "integer") | ("string", "duration"))
}

/// Compares defaults by value, so `60s` equals `1m` and `1` equals `1.0`.
fn same_default(old: &Value, new: &Value) -> bool {
    let (before, after) = (&old["default"], &new["default"]);
    let are_sizes = (kind(old) == "duration" && kind(new) == "duration")
        || (before.is_number() && after.is_number());
    before == after
        || (are_sizes && limits::order(before, after).is_some_and(|order| order.is_eq()))
}
