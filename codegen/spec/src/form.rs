//! A question's type as the `requestedSchema` of an elicitation, which allows few keywords.

use serde_json::{Map, Value, json};

use crate::schema::{self, set};
use crate::{Choice, DeclaredType, Enum, Field, Type};

const KEYWORDS: &[&str] = &[
    "type",
    "description",
    "default",
    "format",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
];

/// The revisions of MCP whose forms differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FormRevision {
    /// 2025-06-18, which has no lists, and names an enum's values in `enumNames`.
    First,
    Current,
}

impl DeclaredType {
    /// Its fields, if it is an object.
    pub fn fields(&self) -> &[Field] {
        match &self.ty {
            Type::Object(object) => &object.fields,
            _ => &[],
        }
    }

    /// The schema that an answer must fit.
    pub fn answer_schema(&self) -> Value {
        schema::of_input(self.fields())
    }

    /// The form that asks for it, if that revision can show one.
    pub fn form(&self, revision: FormRevision) -> Option<Value> {
        let mut form = schema::listed(self.fields());
        for field in self.fields() {
            let property = &mut form["properties"][&field.name];
            property.as_object_mut()?.retain(|key, value| {
                KEYWORDS.contains(&&**key) && (key != "format" || value != "uuid")
            });
            let choices = match field.ty.resolved() {
                Type::Enum(choices) => one_of(choices, revision),
                Type::Array { items, .. } => match (items.resolved(), revision) {
                    (Type::Enum(choices), FormRevision::Current) => some_of(choices),
                    _ => return None,
                },
                _ => continue,
            };
            // A form shows each value's meaning beside it, so the description need not.
            property.as_object_mut()?.shift_remove("description");
            set(property, "description", Some(&*field.description).filter(|text| !text.is_empty()));
            property.as_object_mut()?.extend(choices);
        }
        Some(form)
    }
}

fn one_of(choices: &Enum, revision: FormRevision) -> Map<String, Value> {
    let values = ("enum".to_owned(), choices.values().cloned().collect());
    match titled(choices) {
        None => Map::from_iter([values]),
        Some(_) if choices.has_enum_names || revision == FormRevision::First => {
            let names = choices.choices.iter().map(|choice| choice.description.clone());
            Map::from_iter([values, ("enumNames".to_owned(), names.collect())])
        }
        Some(options) => Map::from_iter([("oneOf".to_owned(), options)]),
    }
}

fn some_of(choices: &Enum) -> Map<String, Value> {
    let items = match titled(choices) {
        Some(options) => json!({"anyOf": options}),
        None => json!({"type": "string", "enum": choices.values().collect::<Vec<_>>()}),
    };
    Map::from_iter([("items".to_owned(), items)])
}

fn titled(choices: &Enum) -> Option<Value> {
    let option = |choice: &Choice| {
        Some(json!({"const": choice.value, "title": choice.description.as_ref()?}))
    };
    choices.choices.iter().map(option).collect()
}
