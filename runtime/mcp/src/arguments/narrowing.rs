//! Finds the part of a schema that applies to one value, through references and unions.

use serde_json::Value;

use super::schema_within;
use crate::keywords::Keywords;

/// The schema that a `$ref` names, or else `schema` itself.
pub(super) fn followed<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let pointer = schema.find("$ref").and_then(|target| target.as_str()?.strip_prefix('#'));
    pointer.and_then(|pointer| root.pointer(pointer)).unwrap_or(schema)
}

/// The one type of a schema that may also be null, or else `schema` itself.
pub(crate) fn without_null(schema: &Value) -> &Value {
    match schema.find("anyOf").and_then(Value::as_array).map(Vec::as_slice) {
        Some([inner, null]) if null.at("type") == "null" => inner,
        _ => schema,
    }
}

/// The variant of a tagged union that `object` names.
pub(super) fn variant<'a>(object: &Value, schema: &'a Value) -> Option<&'a Value> {
    let tag = schema.find("x-tag")?.as_str()?;
    let mut cases = schema.at("allOf").as_array()?.iter();
    let case = cases.find(|case| case["if"]["properties"][tag]["const"] == object[tag])?;
    Some(&case["then"])
}

/// The place in `anyOf` of the choice that has the JSON kind of `value`.
pub(super) fn choice_of_kind(value: &Value, schema: &Value) -> Option<usize> {
    schema.find("anyOf")?.as_array()?.iter().position(|choice| match choice.at("type").as_str() {
        Some("integer" | "number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("null") => value.is_null(),
        None if choice.find("anyOf").is_some() => choice_of_kind(value, choice).is_some(),
        _ => value.is_object(),
    })
}

/// The schema that says what `value` must be and hold.
pub(super) fn narrowed<'a>(value: &Value, schema: &'a Value, root: &'a Value) -> &'a Value {
    let schema = followed(schema, root);
    match choice_of_kind(value, schema) {
        Some(index) => narrowed(value, &schema.at("anyOf")[index], root),
        None => variant(value, schema).unwrap_or(schema),
    }
}

/// The schema, as it is written, of what `path` leads to within `arguments`.
pub(super) fn schema_at<'a>(path: &[String], arguments: &Value, root: &'a Value) -> &'a Value {
    let (mut value, mut schema) = (arguments, root);
    for key in path {
        schema = schema_within(narrowed(value, schema, root), key);
        value = match key.parse::<usize>() {
            Ok(index) if value.is_array() => &value[index],
            _ => &value[key],
        };
    }
    followed(schema, root)
}
