//! Repairs sloppy arguments where the schema leaves only one meaning, and fills in defaults.

use serde_json::{Map, Number, Value};

use super::narrowing::{followed, variant, without_null};
use super::validation::is_whole;
use super::{is_required, schema_within};
use crate::keywords::Keywords;

/// Above this, a float cannot hold every integer, so it is unclear which one was meant.
const MAX_EXACT_FLOAT: f64 = (1u64 << 53) as f64;

/// JSON that is embedded in strings escapes the parser's own limit on nesting.
const MAX_DEPTH: usize = 128;

pub(super) fn repair(value: &mut Value, root: &Value) {
    repair_part(value, root, root, 0);
}

fn repair_part(value: &mut Value, schema: &Value, root: &Value, depth: usize) {
    if depth == MAX_DEPTH {
        return;
    }
    let schema = without_null(schema);
    let mut schema = followed(choice_for(value, schema).unwrap_or(schema), root);
    if let Some(repaired) = converted(value, schema) {
        *value = repaired;
    }
    if let Some(tag) = schema.find("x-tag").and_then(Value::as_str) {
        if let Some(name) = value.get_mut(tag) {
            repair_part(name, &schema.at("properties")[tag], root, depth);
        }
        schema = variant(value, schema).unwrap_or(schema);
    }
    match (value, schema.at("type").as_str()) {
        (Value::Array(items), Some("array")) => {
            items
                .iter_mut()
                .for_each(|item| repair_part(item, schema.at("items"), root, depth + 1));
        }
        (Value::Object(fields), Some("object")) => {
            repair_fields(fields, schema);
            for (name, value) in fields {
                repair_part(value, schema_within(schema, name), root, depth + 1);
            }
        }
        _ => {}
    }
}

/// The choice of a union that has the value's type, or else the first that it can be converted to.
fn choice_for<'a>(value: &Value, schema: &'a Value) -> Option<&'a Value> {
    let choices = schema.find("anyOf")?.as_array()?;
    let own = choices.iter().find(|choice| match choice.at("type").as_str() {
        Some("integer" | "number") => value.is_number(),
        Some("string") if choice.find("enum").is_some() => {
            value.is_string() && converted(value, choice).is_some()
        }
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        _ => value.is_object(),
    });
    own.or_else(|| {
        choices.iter().find(|choice| value.is_string() && converted(value, choice).is_some())
    })
}

fn converted(value: &Value, schema: &Value) -> Option<Value> {
    if schema.find("x-duration").is_some() {
        // Zero is the same in every unit, and `5M` would otherwise mean months.
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
        return if text == "0" {
            Some("0s".into())
        } else {
            value.is_string().then(|| text.into())
        };
    }
    match (schema.at("type").as_str()?, value) {
        ("integer", Value::String(text)) => whole(&text.trim().parse().ok()?),
        ("integer", Value::Number(number)) => whole(number),
        ("number", Value::String(text)) => text.trim().parse().ok().map(Value::Number),
        ("boolean", Value::String(text)) => {
            text.trim().to_lowercase().parse().ok().map(Value::Bool)
        }
        ("string", Value::String(text)) => {
            let choices = schema.find("enum")?.as_array()?.iter().filter_map(Value::as_str);
            let exact = choices.clone().find(|choice| choice == text);
            exact.or_else(|| only_alike(text, choices)).map(Value::from)
        }
        // A fraction is not converted, because `1.10` would become "1.1".
        ("string", Value::Number(number)) if !number.is_f64() => Some(number.to_string().into()),
        ("string", Value::Bool(flag)) => Some(flag.to_string().into()),
        ("array", Value::Array(_) | Value::Null) => None,
        ("array", single) => embedded(single).filter(Value::is_array).or_else(|| {
            (!single.as_str().is_some_and(looks_like_list)).then(|| vec![single.clone()].into())
        }),
        ("object", text) => embedded(text).filter(Value::is_object),
        _ => None,
    }
}

/// Whether a text that is not a JSON array was probably meant as a list, as `['a', 'b']`, `[a]`
/// and `["a", "b"` are. A name such as `[id].tsx` was not.
fn looks_like_list(text: &str) -> bool {
    let starts_item = |rest: &str| rest.trim_start().starts_with(['"', '\'', '“', '‘', '\\', '{']);
    match text.trim().split_at_checked(1) {
        Some(("[", rest)) => {
            starts_item(rest) || rest.ends_with(']') || (rest.contains(',') && !rest.contains(']'))
        }
        Some(("(", rest)) => rest.starts_with(['"', '\'']) && rest.contains(','),
        _ => false,
    }
}

/// Whether `schema` takes only numbers or flags, so that an empty text can mean nothing else.
fn has_no_empty_value(schema: &Value) -> bool {
    match schema.at("anyOf").as_array() {
        Some(choices) => choices.iter().all(has_no_empty_value),
        None => {
            matches!(schema.at("type").as_str(), Some("integer" | "number" | "boolean" | "null"))
        }
    }
}

fn whole(number: &Number) -> Option<Value> {
    if !number.is_f64() {
        return Some(number.clone().into());
    }
    let float = number.as_f64()?;
    (is_whole(float) && float.abs() <= MAX_EXACT_FLOAT).then(|| (float as i64).into())
}

fn embedded(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok()
}

fn repair_fields(fields: &mut Map<String, Value>, schema: &Value) {
    let declared = schema.at("properties").as_object();
    if let Some(declared) = declared.filter(|_| *schema.at("additionalProperties") == false) {
        respell_names(fields, declared);
    }
    for (name, field) in declared.into_iter().flatten() {
        let Some(value) = fields.find(name) else {
            fields.extend(field.find("default").map(|default| (name.clone(), default.clone())));
            continue;
        };
        let means_absent = match value {
            Value::Null => std::ptr::eq(without_null(field), field),
            Value::String(text) => text.trim().is_empty() && has_no_empty_value(field),
            _ => false,
        };
        if means_absent && !is_required(schema, name) {
            // For a nullable parameter, null means no value at all, and not the default.
            let keeps_default = !value.is_null() || *field.at("x-nullable") != true;
            fields.shift_remove(name);
            let default = field.find("default").filter(|_| keeps_default);
            fields.extend(default.map(|default| (name.clone(), default.clone())));
        }
    }
}

/// Takes `fromLine` as `from_line`, unless both were sent.
fn respell_names(fields: &mut Map<String, Value>, declared: &Map<String, Value>) {
    let unknown: Vec<_> =
        fields.keys().filter(|name| declared.find(name).is_none()).cloned().collect();
    for sent in unknown {
        if let Some(meant) = only_alike(&sent, declared.keys().map(String::as_str))
            && !fields.contains_key(meant)
            && let Some(value) = fields.shift_remove(&sent)
        {
            fields.insert(meant.to_owned(), value);
        }
    }
}

/// The one choice that differs from `sent` only in letter case and word separators.
fn only_alike<'a>(sent: &str, choices: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        let words = text.trim_start();
        let separator = |at: usize, letter| at > 0 && matches!(letter, '_' | '-' | ' ');
        words
            .char_indices()
            .filter(move |&(at, letter)| !separator(at, letter))
            .flat_map(|(_, letter)| letter.to_lowercase())
    }
    let mut alike = choices.filter(|choice| letters(choice).eq(letters(sent)));
    alike.next().filter(|_| alike.next().is_none())
}
