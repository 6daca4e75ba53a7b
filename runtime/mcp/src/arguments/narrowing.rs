//! Finds the part of a schema that applies to one value, through references and unions.

use serde_json::Value;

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

/// The schema that says what `value` must be and hold. For a union, that is the choice of the
/// value's JSON kind, or the union itself if it has none.
pub(super) fn narrowed<'a>(value: &Value, schema: &'a Value, root: &'a Value) -> &'a Value {
    let schema = followed(schema, root);
    let Some(choices) = schema.find("anyOf").and_then(Value::as_array) else {
        return variant(value, schema).unwrap_or(schema);
    };
    // Null is written last and tried first, because a choice without a type takes any kind.
    let mut choices = choices.iter().rev().map(|choice| narrowed(value, choice, root));
    choices.find(|choice| takes_kind_of(value, choice)).unwrap_or(schema)
}

fn takes_kind_of(value: &Value, schema: &Value) -> bool {
    match schema.at("type").as_str() {
        Some("integer" | "number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("null") => value.is_null(),
        Some(_) => value.is_object(),
        None => schema.find("anyOf").is_none(),
    }
}
