//! JSON Schemas. All are inline, with no `$ref`, `$schema` or list of types.

use serde_json::{Map, Value, json};

use crate::{Bounds, Effect, Field, Output, Tool, Type};

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    /// A model, which pays for every byte.
    Client,
    /// A validator.
    Runtime,
}

impl Tool {
    /// The tool's entry in `tools/list`.
    pub fn listing(&self) -> Value {
        let mut entry = json!({"name": self.name});
        set(&mut entry, "title", self.title.as_deref());
        entry["description"] = json!(self.description);
        entry["inputSchema"] = parameters(&self.input, Reader::Client);
        if let (Output::Json(ty), true) = (&self.output, self.structured) {
            entry["outputSchema"] = schema(ty, Reader::Client);
        }
        entry["annotations"] = match self.effect {
            Effect::Read => json!({"readOnlyHint": true}),
            Effect::Write => json!({"readOnlyHint": false, "destructiveHint": false}),
            Effect::Destructive => json!({"readOnlyHint": false, "destructiveHint": true}),
        };
        set(&mut entry["annotations"], "idempotentHint", self.idempotent);
        set(&mut entry["annotations"], "openWorldHint", self.open_world);
        entry
    }

    /// The schema that repair, validation and the CLI read. It refuses unknown parameters,
    /// bounds integers to their Rust types, and adds `x-duration`, `x-env` and `x-nullable`.
    pub fn input_schema(&self) -> Value {
        parameters(&self.input, Reader::Runtime)
    }

    /// The schema that a JSON reply fits, as strict as [`Tool::input_schema`].
    pub fn output_schema(&self) -> Option<Value> {
        match &self.output {
            Output::Json(ty) => Some(schema(ty, Reader::Runtime)),
            Output::Text | Output::Content => None,
        }
    }
}

impl Bounds<i64> {
    /// Whether the Rust type is `u64` rather than `i64`.
    pub fn is_unsigned(&self) -> bool {
        self.minimum.is_some_and(|minimum| minimum >= 0)
    }
}

fn schema(ty: &Type, reader: Reader) -> Value {
    match ty {
        Type::String { length, pattern } => {
            let mut schema = bounded("string", ["minLength", "maxLength"], length);
            set(&mut schema, "pattern", pattern.as_deref());
            schema
        }
        Type::Integer(range) if reader == Reader::Runtime => {
            let largest = if range.is_unsigned() { json!(u64::MAX) } else { json!(i64::MAX) };
            json!({
                "type": "integer",
                "minimum": range.minimum.unwrap_or(i64::MIN),
                "maximum": range.maximum.map_or(largest, Value::from),
            })
        }
        Type::Integer(range) => bounded("integer", ["minimum", "maximum"], range),
        Type::Number(range) => bounded("number", ["minimum", "maximum"], range),
        Type::Boolean => json!({"type": "boolean"}),
        Type::Duration(range) if reader == Reader::Runtime => {
            let mut limits = json!({});
            set(&mut limits, "minimum", range.minimum.as_deref());
            set(&mut limits, "maximum", range.maximum.as_deref());
            json!({"type": "string", "x-duration": limits})
        }
        Type::Duration(_) => json!({"type": "string"}),
        Type::Any => json!({}),
        Type::Array { items, length, unique } => {
            let mut array = bounded("array", ["minItems", "maxItems"], length);
            array["items"] = schema(items, reader);
            set(&mut array, "uniqueItems", unique.then_some(true));
            array
        }
        Type::Map(values) => {
            json!({"type": "object", "properties": {}, "additionalProperties": schema(values, reader)})
        }
        Type::Enum(choices) => json!({"type": "string", "enum": choices.values}),
        Type::Object(inner) => object(&inner.fields, reader),
        Type::Union(union) if reader == Reader::Runtime => {
            let choices = union.choices.iter().map(|choice| schema(choice, reader));
            json!({"anyOf": choices.collect::<Value>()})
        }
        // Clients refuse `anyOf`, so they are told in words.
        Type::Union(union) => {
            let choices: Vec<_> = union.choices.iter().map(choice_hint).collect();
            json!({"description": format!("Either {}.", choices.join(" or "))})
        }
        Type::Declared(declared) => schema(&declared.ty, reader),
    }
}

/// A nullable parameter keeps its one type, and repair takes its `null` away.
fn parameters(fields: &[Field], reader: Reader) -> Value {
    let mut schema = object(fields, reader);
    for field in fields.iter().filter(|field| field.nullable) {
        let mut plain = property(&Field { nullable: false, ..field.clone() }, reader);
        set(&mut plain, "x-nullable", (reader == Reader::Runtime).then_some(true));
        schema["properties"][&field.name] = plain;
    }
    schema
}

fn object(fields: &[Field], reader: Reader) -> Value {
    let properties: Map<_, _> =
        fields.iter().map(|field| (field.name.clone(), property(field, reader))).collect();
    let required: Vec<_> =
        fields.iter().filter(|field| field.required).map(|field| field.name.as_str()).collect();
    let mut schema = json!({"type": "object"});
    schema["properties"] = properties.into();
    set(&mut schema, "required", (!required.is_empty()).then_some(required));
    set(&mut schema, "additionalProperties", (reader == Reader::Runtime).then_some(false));
    schema
}

fn property(field: &Field, reader: Reader) -> Value {
    let mut schema = schema(&field.ty, reader);
    let hint = schema["description"].as_str().unwrap_or_default().to_owned();
    if field.nullable {
        schema = json!({"anyOf": [schema, {"type": "null"}]});
    }
    let description = match field.ty.resolved() {
        Type::Duration(range) if reader == Reader::Client => {
            format!("{} {}", field.description, duration_hint(range))
        }
        _ => format!("{} {hint}", field.description),
    };
    set(&mut schema, "description", Some(description.trim()).filter(|text| !text.is_empty()));
    set(&mut schema, "default", field.default.clone());
    set(&mut schema, "x-env", field.env.as_deref().filter(|_| reader == Reader::Runtime));
    schema
}

fn choice_hint(ty: &Type) -> String {
    match ty.resolved() {
        Type::Enum(choices) => format!("one of {}", json!(choices.values)),
        Type::Array { items, .. } => format!("array of {}", choice_hint(items)),
        Type::Map(values) => format!("object of {}", choice_hint(values)),
        other => other.json_kind().unwrap_or("any").to_owned(),
    }
}

/// A client sees only a string, so the description tells how to write it.
fn duration_hint(range: &Bounds<String>) -> String {
    match (&range.minimum, &range.maximum) {
        (Some(minimum), Some(maximum)) => format!("A duration from {minimum} to {maximum}."),
        (Some(minimum), None) => format!("A duration of {minimum} or more."),
        (None, Some(maximum)) => format!("A duration up to {maximum}."),
        (None, None) => "A duration like 500ms or 5m.".to_owned(),
    }
}

fn bounded<T: Clone + Into<Value>>(ty: &str, keys: [&str; 2], bounds: &Bounds<T>) -> Value {
    let mut schema = json!({"type": ty});
    set(&mut schema, keys[0], bounds.minimum.clone());
    set(&mut schema, keys[1], bounds.maximum.clone());
    schema
}

fn set(object: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        object[key] = value.into();
    }
}
