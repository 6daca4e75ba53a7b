//! Describes types, their limits and their fields, in Markdown.

use std::collections::HashMap;
use std::fmt::Display;

use specsmith_spec::{Bounds, Choice, Field, Tagged, Type};

use super::markdown::{code, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
}

/// A row for each field: its name, type and description. Nested fields follow their parent.
pub fn rows(fields: &[Field], side: Side) -> Vec<[String; 3]> {
    let mut table = Table { side, rows: Vec::new(), shown: HashMap::new() };
    table.add_fields("", fields);
    table.rows
}

/// The rows of the object that `ty` is or holds, if any.
pub fn rows_within(ty: &Type, side: Side) -> Vec<[String; 3]> {
    let mut table = Table { side, rows: Vec::new(), shown: HashMap::new() };
    table.add_within(String::new(), ty);
    table.rows
}

struct Table<'a> {
    side: Side,
    rows: Vec<[String; 3]>,
    /// The path under which each object's fields were first listed. They are listed only once.
    shown: HashMap<&'a str, String>,
}

impl<'a> Table<'a> {
    fn add_fields(&mut self, prefix: &str, fields: &'a [Field]) {
        for field in fields {
            let path = format!("{prefix}{}", field.name);
            self.rows.push([code(&path), self.kind(field), describe(field, self.side)]);
            self.add_within(path, &field.ty);
        }
    }

    fn add_within(&mut self, path: String, ty: &'a Type) {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}.") };
        match ty.resolved() {
            Type::Array { items, .. } => self.add_within(path + "[]", items),
            Type::Map(values) => self.add_within(prefix + "*", values),
            Type::Nullable(inner) => self.add_within(path, inner),
            Type::Union(union) => {
                union.choices.iter().for_each(|choice| self.add_within(path.clone(), choice));
            }
            Type::Recursive(recursion) => {
                recursion
                    .target()
                    .into_iter()
                    .for_each(|target| self.add_within(path.clone(), &target.ty));
            }
            Type::Object(object) if self.is_first_use(&object.rust_name, &path) => {
                self.add_fields(&prefix, &object.fields);
            }
            Type::Tagged(tagged) if self.is_first_use(&tagged.rust_name, &path) => {
                self.add_variants(&prefix, tagged);
            }
            _ => {}
        }
    }

    /// Whether this is the first use of a type. If not, adds a reference to the first use to the
    /// latest row.
    fn is_first_use(&mut self, rust_name: &'a str, path: &str) -> bool {
        let Some(first) = self.shown.get(rust_name) else {
            self.shown.insert(rust_name, path.to_owned());
            return true;
        };
        let first = if first.is_empty() { "the whole result".to_owned() } else { code(first) };
        if let Some([_, _, description]) = self.rows.last_mut() {
            *description += &format!(" It has the fields of {first}.");
        }
        false
    }

    /// A row for each value of the tag, followed by the fields that go with it.
    fn add_variants(&mut self, prefix: &str, tagged: &'a Tagged) {
        for variant in &tagged.variants {
            let takes =
                if variant.fields.is_empty() { "no other fields" } else { "the fields below" };
            let about = format!("{} This variant has {takes}.", text(&variant.description));
            let tag = code(&format!("{prefix}{}", tagged.tag));
            self.rows.push([tag, code(&variant.name), about.trim_start().to_owned()]);
            self.add_fields(prefix, &variant.fields);
        }
    }

    fn kind(&self, field: &Field) -> String {
        let null = if field.nullable || field.clearable { " or null" } else { "" };
        let presence = match (self.side, field.required) {
            (Side::Input, true) => ", **required**",
            (Side::Output, false) => ", *optional*",
            _ => "",
        };
        format!("{}{null}{presence}", name(&field.ty))
    }
}

fn describe(field: &Field, side: Side) -> String {
    let mut sentences = vec![text(&field.description)];
    sentences
        .extend(field.deprecated.as_ref().map(|why| format!("**{}**", text(&why.to_string()))));
    if field.clearable && side == Side::Input {
        sentences.push("`null` clears it, and leaving it out changes nothing.".to_owned());
    }
    // For an output, also show a declared enum's description, since nothing else explains its
    // values.
    if let (Type::Declared(declared), Type::Enum(_)) = (&field.ty, field.ty.resolved())
        && side == Side::Output
        && declared.description != field.description
    {
        sentences.push(text(&declared.description));
    }
    // In an output, a minimum of 0 only chooses the Rust type.
    let is_count = matches!(field.ty, Type::Integer(Bounds { minimum: Some(0), maximum: None }));
    if side == Side::Input || !is_count {
        sentences.extend(limits(&field.ty));
    }
    if let Some(default) = &field.default {
        let plain = default.as_str().filter(|plain| !plain.trim().is_empty());
        let shown = plain.map_or_else(|| default.to_string(), String::from);
        sentences.push(format!("Default: {}.", code(&shown)));
    }
    sentences.retain(|sentence| !sentence.is_empty());
    sentences.join(" ")
}

pub fn name(ty: &Type) -> String {
    noun(ty, "")
}

fn noun(ty: &Type, ending: &str) -> String {
    let word = match ty {
        Type::Declared(declared) => return noun(&declared.ty, ending),
        Type::Array { items, .. } => return format!("array{ending} of {}", noun(items, "s")),
        Type::Map(values) => return format!("map{ending} of {}", noun(values, "s")),
        Type::Union(union) => {
            let nouns: Vec<_> = union.choices.iter().map(|choice| noun(choice, ending)).collect();
            return nouns.join(" or ");
        }
        Type::Nullable(inner) => return format!("{} or null", noun(inner, ending)),
        Type::Enum(choices) if choices.is_integer() => "integer",
        Type::String { .. } | Type::Enum(_) => "string",
        Type::Date => "date",
        Type::DateTime => "datetime",
        Type::Bytes => "base64 string",
        Type::Integer(_) => "integer",
        Type::Number(_) => "number",
        Type::Boolean => "boolean",
        Type::Duration(_) => "duration",
        Type::Any => "value",
        Type::Object(_) | Type::Tagged(_) | Type::Recursive(_) => "object",
    };
    format!("{word}{ending}")
}

/// A sentence for each limit.
pub fn limits(ty: &Type) -> Vec<String> {
    let of_each = |what: &str, inner: &Type| {
        let limits = limits(inner).join(" ");
        (!limits.is_empty()).then(|| format!("Each {what}: {limits}"))
    };
    let sentences = match ty.resolved() {
        Type::String { length, pattern, format } => vec![
            format.map(|format| format!("In the format {}.", code(format))),
            range(length, " character"),
            pattern.as_ref().map(|pattern| format!("Must match {}.", code(pattern))),
        ],
        Type::Integer(bounds) => vec![range(bounds, "")],
        Type::Number(bounds) => vec![range(bounds, "")],
        Type::Duration(bounds) => vec![range(bounds, "")],
        Type::Array { items, length, unique } => vec![
            range(length, " item"),
            unique.then(|| "No two may be equal.".into()),
            of_each("item", items),
        ],
        Type::Map(values) => vec![of_each("value", values)],
        Type::Enum(choices) => {
            let explained = |choice: &Choice| match &choice.description {
                Some(meaning) => {
                    format!("{} ({})", code(&choice.text()), text(meaning.trim_end_matches('.')))
                }
                None => code(&choice.text()),
            };
            let values: Vec<_> = choices.choices.iter().map(explained).collect();
            vec![Some(format!("One of {}.", values.join(", ")))]
        }
        Type::Union(union) => union.choices.iter().flat_map(limits).map(Some).collect(),
        Type::Nullable(inner) => return limits(inner),
        Type::Date => vec![Some("Written as `2026-03-31`.".into())],
        Type::DateTime => vec![Some("Written as `2026-03-31T09:00:00Z`.".into())],
        Type::Boolean | Type::Any | Type::Bytes | Type::Declared(_) => Vec::new(),
        Type::Object(_) | Type::Tagged(_) | Type::Recursive(_) => Vec::new(),
    };
    sentences.into_iter().flatten().collect()
}

fn range<T: Display>(bounds: &Bounds<T>, unit: &str) -> Option<String> {
    let amount = |limit: &T| {
        let is_plural = !unit.is_empty() && limit.to_string() != "1";
        format!("{limit}{unit}{}", if is_plural { "s" } else { "" })
    };
    match (&bounds.minimum, &bounds.maximum) {
        (Some(least), Some(most)) => Some(format!("From {least} to {}.", amount(most))),
        (Some(least), None) => Some(format!("At least {}.", amount(least))),
        (None, Some(most)) => Some(format!("At most {}.", amount(most))),
        (None, None) => None,
    }
}
