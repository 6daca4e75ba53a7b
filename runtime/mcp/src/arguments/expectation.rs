//! Says in words what a schema accepts.

use serde_json::Value;

/// A phrase such as "an integer from 2 to 1000".
pub(super) fn describe(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        let choices: Vec<_> = choices.iter().map(Value::to_string).collect();
        return format!("one of {}", choices.join(", "));
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().map(describe).collect::<Vec<_>>().join(" or ");
    }
    if let Some(bounds) = schema.get("x-duration") {
        let range = range(bounds["minimum"].as_str(), bounds["maximum"].as_str());
        return format!("a duration{range} with its unit (as in 500ms, 5m or 1h30m)");
    }
    let count = |least, most, noun| {
        let (least, most) = (schema[least].as_u64(), schema[most].as_u64());
        let plural = if most.or(least) == Some(1) { "" } else { "s" };
        match range(least, most).replace(" from ", " of ") {
            range if range.is_empty() => range,
            range => format!("{range} {noun}{plural}"),
        }
    };
    let mut phrase = match schema["type"].as_str() {
        Some("integer") => format!("an integer{}", number_range(schema)),
        Some("number") => format!("a number{}", number_range(schema)),
        Some("boolean") => "true or false".to_owned(),
        Some("null") => "null".to_owned(),
        None if schema.get("$ref").is_some() => "an object".to_owned(),
        Some("string") => {
            format!("{}{}", string_noun(schema), count("minLength", "maxLength", "character"))
        }
        Some("array") => {
            let size = count("minItems", "maxItems", "item");
            format!("an array{size}, each {}", describe(&schema["items"]))
        }
        Some("object") => format!("an object{}", count("minProperties", "maxProperties", "key")),
        _ => "any JSON value".to_owned(),
    };
    for (keyword, words) in [
        ("exclusiveMinimum", "above"),
        ("exclusiveMaximum", "below"),
        ("multipleOf", "divisible by"),
        ("pattern", "matching"),
    ] {
        if let Some(limit) = schema.get(keyword) {
            let limit = limit.as_str().map_or_else(|| limit.to_string(), str::to_owned);
            phrase += &format!(" {words} {limit}");
        }
    }
    if schema["uniqueItems"] == true {
        phrase += ", with no repeats";
    }
    phrase
}

fn string_noun(schema: &Value) -> &'static str {
    match schema["format"].as_str() {
        Some("date") => "a date (as in 2026-03-31)",
        Some("date-time") => "a time with its offset (as in 2026-03-31T09:00:00Z)",
        Some("uri") => "a URI with its scheme (as in https://example.com/a)",
        Some("uuid") => "a UUID",
        Some("email") => "an e-mail address",
        Some("base64") => "padded base64",
        _ => "a string",
    }
}

/// Leaves out the bounds that only keep a number within its Rust type.
fn number_range(schema: &Value) -> String {
    let stated =
        |key| schema.get(key).filter(|bound| bound.as_f64().is_some_and(|n| n.abs() < 9e15));
    range(stated("minimum"), stated("maximum"))
}

fn range<T: std::fmt::Display>(least: Option<T>, most: Option<T>) -> String {
    match (least, most) {
        (Some(least), Some(most)) => format!(" from {least} to {most}"),
        (Some(least), None) => format!(" of at least {least}"),
        (None, Some(most)) => format!(" of at most {most}"),
        (None, None) => String::new(),
    }
}
