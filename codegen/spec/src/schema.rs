//! JSON Schemas. Those that clients see are inline, with no `$ref`, `$schema` or list of types.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use heck::ToKebabCase;
use serde_json::{Map, Value, json};

use crate::{
    Bounds, DeclaredType, Deprecation, Effect, Enum, Field, Output, Spec, Tagged, Tool, Type, Union,
};

#[derive(Clone, Copy, PartialEq)]
enum Audience {
    /// A model that writes arguments. Every byte uses its context, and its client may refuse
    /// `anyOf`.
    Caller,
    /// A client that checks a structured result, so every real value must fit.
    Receiver,
    /// A validator.
    Runtime,
}

impl Tool {
    /// The tool's entry in `tools/list`.
    pub fn listing(&self) -> Value {
        let mut entry = json!({"name": self.name});
        set(&mut entry, "title", self.title.as_deref());
        entry["description"] = json!(self.full_description());
        entry["inputSchema"] = listed(&self.input);
        if let (Output::Json(ty), true) = (&self.output, self.structured) {
            entry["outputSchema"] = Writer::new(Audience::Receiver).root(ty);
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

    /// Its description, followed by the deprecation notice if it has one.
    pub fn full_description(&self) -> String {
        sentences([
            Some(self.description.clone()),
            self.deprecated.as_ref().map(Deprecation::to_string),
        ])
    }

    /// The schema that repair, validation and the CLI read. It refuses unknown parameters and
    /// bounds integers to their Rust types. Its own keywords start with `x-`.
    pub fn input_schema(&self) -> Value {
        of_input(&self.input)
    }

    /// The schema that a JSON reply fits, as strict as [`Tool::input_schema`].
    pub fn output_schema(&self) -> Option<Value> {
        match &self.output {
            Output::Json(ty) => Some(Writer::new(Audience::Runtime).root(ty)),
            Output::Text | Output::Content | Output::Messages => None,
        }
    }
}

impl Spec {
    /// Like [`Tool::input_schema`], for the settings.
    pub fn settings_schema(&self) -> Value {
        of_input(&self.settings)
    }
}

pub(crate) fn listed(fields: &[Field]) -> Value {
    Writer::new(Audience::Caller).parameters(fields)
}

pub(crate) fn of_input(fields: &[Field]) -> Value {
    Writer::new(Audience::Runtime).parameters(fields)
}

impl Bounds<i64> {
    /// Whether the Rust type is `u64` rather than `i64`.
    pub fn is_unsigned(&self) -> bool {
        self.minimum.is_some_and(|minimum| minimum >= 0)
    }
}

/// Writes one root schema.
struct Writer {
    audience: Audience,
    /// The declared types whose fields this schema has, or will have under `$defs`.
    shown: HashSet<String>,
    /// The types that the runtime's `$ref`s name, and that are not written yet.
    undefined: Vec<Arc<DeclaredType>>,
}

impl Writer {
    fn new(audience: Audience) -> Self {
        Self { audience, shown: HashSet::new(), undefined: Vec::new() }
    }

    fn root(mut self, ty: &Type) -> Value {
        let schema = self.schema(ty);
        self.with_definitions(schema)
    }

    /// An optional nullable parameter is written with its plain type, since repair removes its
    /// `null`.
    fn parameters(mut self, fields: &[Field]) -> Value {
        let is_plain = |field: &Field| field.nullable && !field.required;
        let plain = fields
            .iter()
            .map(|field| Field { nullable: field.nullable && !is_plain(field), ..field.clone() });
        let mut schema = self.object(&plain.collect::<Vec<_>>());
        for field in fields.iter().filter(|_| self.audience == Audience::Runtime) {
            let property = &mut schema["properties"][&field.name];
            set(property, "x-nullable", is_plain(field).then_some(true));
            set(property, "x-secret", field.secret.then_some(true));
            set(property, "x-short", field.short.map(String::from));
            set(
                property,
                "x-flag",
                Some(&*field.long)
                    .filter(|long| !long.is_empty() && *long != field.name.to_kebab_case()),
            );
        }
        self.with_definitions(schema)
    }

    fn with_definitions(mut self, mut schema: Value) -> Value {
        while let Some(declared) = self.undefined.pop() {
            schema["$defs"][&declared.name] = self.schema(&declared.ty);
        }
        schema
    }

    /// The schema of a type. Any `description` in the result is a hint, which a field appends to
    /// its own description.
    fn schema(&mut self, ty: &Type) -> Value {
        let is_runtime = self.audience == Audience::Runtime;
        match ty {
            Type::String { length, pattern, format } => {
                let mut schema = bounded("string", ["minLength", "maxLength"], length);
                set(&mut schema, "pattern", pattern.as_deref());
                set(&mut schema, "format", *format);
                schema
            }
            Type::Integer(range) if is_runtime => {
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
            Type::Duration(range) if is_runtime => {
                let mut limits = json!({});
                set(&mut limits, "minimum", range.minimum.as_deref());
                set(&mut limits, "maximum", range.maximum.as_deref());
                json!({"type": "string", "x-duration": limits})
            }
            Type::Duration(_) => json!({"type": "string"}),
            Type::Date => json!({"type": "string", "format": "date"}),
            Type::DateTime => json!({"type": "string", "format": "date-time"}),
            // Validators do not check `contentEncoding`.
            Type::Bytes if is_runtime => json!({"type": "string", "format": "base64"}),
            Type::Bytes => {
                json!({"type": "string", "contentEncoding": "base64", "description": "In base64."})
            }
            Type::Any => json!({}),
            Type::Array { items, length, unique } => {
                let mut array = bounded("array", ["minItems", "maxItems"], length);
                array["items"] = self.schema(items);
                set(&mut array, "uniqueItems", unique.then_some(true));
                array
            }
            Type::Map(values) => {
                json!({"type": "object", "properties": {}, "additionalProperties": self.schema(values)})
            }
            Type::Nullable(inner) => {
                let schema = self.schema(inner);
                self.or_null(schema, "May be null.")
            }
            Type::Enum(choices) => enumeration(choices),
            Type::Object(inner) => self.object(&inner.fields),
            Type::Union(union) if is_runtime => {
                json!({"anyOf": union.choices.iter().map(|choice| self.schema(choice)).collect::<Value>()})
            }
            Type::Union(union) => self.union_in_words(union),
            Type::Tagged(tagged) if is_runtime => self.variants(tagged),
            Type::Tagged(tagged) => self.merged_variants(tagged),
            Type::Declared(declared) => {
                if !is_runtime {
                    self.shown.insert(declared.name.clone());
                }
                self.schema(&declared.ty)
            }
            Type::Recursive(recursion) => {
                let name = &recursion.name;
                let unshown = recursion.target().filter(|_| self.shown.insert(name.clone()));
                if is_runtime {
                    self.undefined.extend(unshown.cloned());
                    return json!({"$ref": format!("#/$defs/{name}")});
                }
                if let Some(target) = unshown {
                    return self.schema(&target.ty);
                }
                let hint = format!("Another {name}, with the same fields as the one around it.");
                json!({"type": "object", "properties": {}, "additionalProperties": true, "description": hint})
            }
        }
    }

    fn or_null(&self, mut schema: Value, hint: &str) -> Value {
        if self.audience != Audience::Caller {
            return json!({"anyOf": [schema, {"type": "null"}]});
        }
        schema["description"] = sentences([hint_of(&schema), Some(hint.to_owned())]).into();
        schema
    }

    fn object(&mut self, fields: &[Field]) -> Value {
        let properties: Map<_, _> =
            fields.iter().map(|field| (field.name.clone(), self.property(field))).collect();
        let required: Vec<_> =
            fields.iter().filter(|field| field.required).map(|field| field.name.as_str()).collect();
        let mut schema = json!({"type": "object"});
        schema["properties"] = properties.into();
        set(&mut schema, "required", (!required.is_empty()).then_some(required));
        set(
            &mut schema,
            "additionalProperties",
            (self.audience == Audience::Runtime).then_some(false),
        );
        schema
    }

    fn property(&mut self, field: &Field) -> Value {
        let is_runtime = self.audience == Audience::Runtime;
        let mut schema = self.schema(&field.ty);
        if let (Type::Duration(range), false) = (field.ty.resolved(), is_runtime) {
            schema["description"] = duration_hint(range).into();
        }
        let hint = hint_of(&schema);
        if field.nullable || field.clearable {
            let words = if field.clearable { "Send null to clear it." } else { "May be null." };
            schema = self.or_null(schema, words);
        }
        let description = sentences([
            Some(field.description.clone()),
            hint_of(&schema).or(hint),
            field.deprecated.as_ref().map(Deprecation::to_string),
        ]);
        set(&mut schema, "description", Some(description).filter(|text| !text.is_empty()));
        set(&mut schema, "default", field.default.clone());
        set(&mut schema, "deprecated", field.deprecated.as_ref().map(|_| true));
        set(&mut schema, "x-env", field.env.as_deref().filter(|_| is_runtime));
        set(&mut schema, "x-clearable", (is_runtime && field.clearable).then_some(true));
        schema
    }

    /// Describes a union in words, because clients refuse `anyOf`. Object and array keywords are
    /// kept, since they do not constrain values of other types.
    fn union_in_words(&mut self, union: &Union) -> Value {
        let mut schema = json!({});
        for choice in union.choices.iter().filter(|choice| has_fields(choice)) {
            let mut choice = self.schema(choice);
            for key in ["properties", "required", "additionalProperties", "items"] {
                set(&mut schema, key, choice.get_mut(key).map(Value::take));
            }
        }
        let choices: Vec<_> = union.choices.iter().map(choice_hint).collect();
        schema["description"] = format!("Either {}.", choices.join(" or ")).into();
        schema
    }

    /// With `if` and `then`, a validator visits only the variant that the tag names.
    fn variants(&mut self, Tagged { tag, variants, .. }: &Tagged) -> Value {
        let names: Vec<_> = variants.iter().map(|variant| &variant.name).collect();
        let cases = variants.iter().map(|variant| {
            let mut object = self.object(&variant.fields);
            object["properties"][tag] = json!({"type": "string"});
            let condition =
                json!({"properties": {tag: {"const": variant.name}}, "required": [tag]});
            json!({"if": condition, "then": object})
        });
        json!({
            "type": "object",
            "x-tag": tag,
            "properties": {tag: {"type": "string", "enum": names}},
            "required": [tag],
            "allOf": cases.collect::<Value>(),
        })
    }

    /// One object with the fields of every variant. The tag's description says which go together.
    fn merged_variants(&mut self, Tagged { tag, variants, .. }: &Tagged) -> Value {
        let names: Vec<_> = variants.iter().map(|variant| &variant.name).collect();
        let meanings = variants.iter().map(|variant| {
            let list = |verb: &str, required: bool| {
                let fields = variant.fields.iter().filter(|field| field.required == required);
                let names: Vec<_> = fields.map(|field| field.name.as_str()).collect();
                (!names.is_empty()).then(|| format!("{verb} {}.", names.join(", ")))
            };
            let about =
                [Some(variant.description.clone()), list("Needs", true), list("Takes", false)];
            let about = Some(sentences(about)).filter(|about| !about.is_empty());
            Some(format!("{}: {}", variant.name, about.as_deref().unwrap_or("No other fields.")))
        });
        let choice = json!({"type": "string", "enum": names, "description": sentences(meanings)});
        let mut properties = Map::from_iter([(tag.clone(), choice)]);
        let mut times_required = HashMap::<&str, usize>::new();
        for field in variants.iter().flat_map(|variant| &variant.fields) {
            *times_required.entry(&field.name).or_default() += usize::from(field.required);
            let property = self.property(field);
            match properties.get_mut(&field.name) {
                Some(earlier) => keep_shared(earlier, &property),
                None => drop(properties.insert(field.name.clone(), property)),
            }
        }
        let in_all = |name: &&String| times_required.get(name.as_str()) == Some(&variants.len());
        let required: Vec<_> = [tag].into_iter().chain(properties.keys().filter(in_all)).collect();
        json!({"type": "object", "properties": properties, "required": required})
    }
}

/// Loosens `earlier` so that a value of `later` fits too.
fn keep_shared(earlier: &mut Value, later: &Value) {
    let descriptions =
        [hint_of(earlier), hint_of(later).filter(|_| hint_of(earlier) != hint_of(later))];
    let Some(keywords) = earlier.as_object_mut() else { return };
    keywords.retain(|key, value| later.get(key) == Some(value));
    // Clients refuse an array without `items`, and an object without `properties`.
    match keywords.get("type").and_then(Value::as_str) {
        Some("array") => drop(keywords.entry("items").or_insert(json!({}))),
        Some("object") => drop(keywords.entry("properties").or_insert(json!({}))),
        _ => {}
    }
    set(earlier, "description", Some(sentences(descriptions)).filter(|text| !text.is_empty()));
}

fn enumeration(choices: &Enum) -> Value {
    let kind = if choices.is_integer() { "integer" } else { "string" };
    let mut schema = json!({"type": kind, "enum": choices.values().collect::<Vec<_>>()});
    let meanings = choices.choices.iter().map(|choice| {
        choice.description.as_ref().map(|meaning| format!("{}: {meaning}", choice.text()))
    });
    set(&mut schema, "description", Some(sentences(meanings)).filter(|text| !text.is_empty()));
    schema
}

fn has_fields(ty: &Type) -> bool {
    match ty.resolved() {
        Type::Array { items: inner, .. } | Type::Map(inner) | Type::Nullable(inner) => {
            has_fields(inner)
        }
        Type::Object(_) | Type::Tagged(_) | Type::Recursive(_) => true,
        _ => false,
    }
}

fn choice_hint(ty: &Type) -> String {
    match ty.resolved() {
        Type::Enum(choices) => format!("one of {}", choices.values().cloned().collect::<Value>()),
        Type::Array { items, .. } => format!("array of {}", choice_hint(items)),
        Type::Map(values) => format!("object of {}", choice_hint(values)),
        Type::Date => "date".to_owned(),
        Type::DateTime => "date-time".to_owned(),
        Type::Bytes => "base64".to_owned(),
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

fn hint_of(schema: &Value) -> Option<String> {
    schema["description"].as_str().map(str::to_owned)
}

fn sentences(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn bounded<T: Clone + Into<Value>>(ty: &str, keys: [&str; 2], bounds: &Bounds<T>) -> Value {
    let mut schema = json!({"type": ty});
    set(&mut schema, keys[0], bounds.minimum.clone());
    set(&mut schema, keys[1], bounds.maximum.clone());
    schema
}

pub(crate) fn set(object: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        object[key] = value.into();
    }
}
