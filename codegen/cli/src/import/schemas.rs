//! From JSON Schema to a spec's schemas. Each keyword is taken as it is translated, and whatever
//! is left over becomes a note, so that none is lost in silence.

use serde_json::{Map, Value, json};

use super::draft::{Draft, within};
use super::keywords::{self, Keywords};
use super::tools::text;

const DEEPEST: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
}

pub struct Reader<'a> {
    root: &'a Value,
    side: Side,
    draft: &'a mut Draft,
    /// How many more bytes references may stand for.
    room: &'a mut usize,
    /// The references being written out.
    open: Vec<String>,
    depth: usize,
}

/// A schema, apart from what only a field can say.
#[derive(Default)]
struct Translation {
    schema: Keywords,
    takes_null: bool,
    default: Option<Value>,
    description: Option<String>,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Value, side: Side, draft: &'a mut Draft, room: &'a mut usize) -> Self {
        Self { root, side, draft, room, open: Vec::new(), depth: 0 }
    }

    pub fn parameters(&mut self, path: &[String]) -> Map<String, Value> {
        let mut keywords = self.resolve(self.root, path);
        let parameters = self.fields(&mut keywords, path);
        keywords.retain(|key, _| key != "type" && key != "description");
        self.note_leftovers(keywords, path);
        parameters
    }

    /// A schema that is not a field's.
    pub fn element(&mut self, original: &Value, path: &[String]) -> Value {
        let Translation { mut schema, takes_null, description, .. } =
            self.translate(original, path);
        if takes_null {
            self.draft.note(path, "null is no longer allowed");
        }
        schema.extend(description.map(|description| ("description".into(), description.into())));
        keywords::shortest(schema)
    }

    fn fields(&mut self, keywords: &mut Keywords, path: &[String]) -> Map<String, Value> {
        let mut properties = keywords::mapping(keywords.shift_remove("properties"));
        let required = keywords::list(keywords.shift_remove("required"));
        for name in required.iter().filter_map(Value::as_str) {
            properties.entry(name).or_insert(true.into());
        }
        if keywords.shift_remove("additionalProperties").is_some_and(|others| others != false) {
            self.draft.note(path, "keys other than these are no longer allowed");
        }
        let fields = properties.into_iter().map(|(name, original)| {
            let is_required = required.iter().any(|required| *required == name);
            let field = self.field(&original, is_required, &within(path, &name));
            (name, field)
        });
        fields.collect()
    }

    fn field(&mut self, original: &Value, is_required: bool, path: &[String]) -> Value {
        let is_parameter = self.depth == 0;
        let Translation { mut schema, takes_null, default, description } =
            self.translate(original, path);
        let null_is_default = default == Some(Value::Null);
        let default = default.filter(|_| !null_is_default && self.side == Side::Input);
        if is_required {
            schema.insert("required".into(), true.into());
        }
        match default {
            Some(default) if is_required => {
                self.draft
                    .note(path, format!("it is required, so its default of {default} is left out"));
            }
            Some(default) => drop(schema.insert("default".into(), default)),
            None => {}
        }
        if takes_null {
            if self.side == Side::Output || (is_parameter && schema.contains_key("default")) {
                schema.insert("nullable".into(), true.into());
            } else if is_required {
                self.draft.note(path, "null is no longer allowed");
            } else if !null_is_default {
                self.draft.note(path, "null now means the same as leaving it out");
            }
        }
        schema.extend(description.map(|description| ("description".into(), description.into())));
        keywords::shortest(schema)
    }

    fn translate(&mut self, original: &Value, path: &[String]) -> Translation {
        if self.depth == DEEPEST {
            self.draft.note(path, "it nests too deeply, so it takes any value");
            return Translation { schema: keywords::of_type("any"), ..Translation::default() };
        }
        let open = self.open.len();
        self.depth += 1;
        let mut keywords = self.resolve(original, path);
        let default = keywords.shift_remove("default");
        let description = keywords.shift_remove("description");
        let mut translation = match keywords::take_choices(&mut keywords) {
            Some(choices) => self.union(choices, path),
            None => {
                Translation { schema: self.single(&mut keywords, path), ..Translation::default() }
            }
        };
        self.note_leftovers(keywords, path);
        self.depth -= 1;
        self.open.truncate(open);
        translation.default = default.or(translation.default);
        translation.description =
            description.as_ref().and_then(text).map(String::from).or(translation.description);
        translation
    }

    fn union(&mut self, mut choices: Vec<Value>, path: &[String]) -> Translation {
        let count = choices.len();
        choices.retain(|choice| choice["type"] != "null");
        let mut takes_null = choices.len() < count;
        if let [only] = &choices[..] {
            let only = self.translate(only, path);
            return Translation { takes_null: takes_null || only.takes_null, ..only };
        }
        let mut schemas = Vec::new();
        for choice in &choices {
            let choice = self.translate(choice, path);
            takes_null |= choice.takes_null;
            schemas.push(choice.schema);
        }
        Translation { schema: keywords::either(schemas), takes_null, ..Translation::default() }
    }

    fn single(&mut self, keywords: &mut Keywords, path: &[String]) -> Keywords {
        if let Some(values) = keywords::take_texts(keywords) {
            return Keywords::from_iter([("enum".into(), values)]);
        }
        let kind = keywords.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
        let mut schema = keywords::of_type(&kind);
        match kind.as_str() {
            "string" | "integer" | "number" | "boolean" => {}
            "array" => {
                let items = keywords.shift_remove("items").unwrap_or(true.into());
                schema.insert("items".into(), self.element(&items, &within(path, "items")));
            }
            "object" if keywords::is_map(keywords) => {
                let key = "additionalProperties";
                let values = keywords.shift_remove(key).unwrap_or(true.into());
                keywords.retain(|key, _| key != "properties" && key != "required");
                schema.insert(key.into(), self.element(&values, &within(path, key)));
            }
            "object" => {
                let fields = self.fields(keywords, &within(path, "fields"));
                schema = Keywords::from_iter([("fields".into(), fields.into())]);
            }
            _ => return keywords::of_type("any"),
        }
        keywords.shift_remove("type");
        schema.extend(keywords::take_limits(keywords, &kind));
        schema
    }

    /// The schema's keywords, with those of what it refers to.
    fn resolve(&mut self, original: &Value, path: &[String]) -> Keywords {
        if !original.is_object() && *original != true {
            self.draft.note(path, format!("the schema {original} is left out"));
        }
        let mut keywords = keywords::mapping(Some(original.clone()));
        loop {
            let inner = match (keywords.get("$ref"), keywords.get("allOf")) {
                (Some(Value::String(reference)), _) => self.follow(reference).zip(Some("$ref")),
                (_, Some(Value::Array(all))) if all.len() == 1 => Some((all[0].clone(), "allOf")),
                _ => None,
            };
            let Some((inner, key)) = inner else { return keywords };
            keywords.shift_remove(key);
            for (key, value) in keywords::merge(&mut keywords, inner) {
                self.note_leftovers(Keywords::from_iter([(key, value)]), path);
            }
        }
    }

    /// Nothing for a reference that is to another file, or to a schema that it is part of.
    fn follow(&mut self, reference: &str) -> Option<Value> {
        let target = self.root.pointer(reference.strip_prefix('#')?)?;
        if reference == "#" || *self.room == 0 || self.open.iter().any(|open| open == reference) {
            return None;
        }
        *self.room = self.room.saturating_sub(target.to_string().len());
        self.open.push(reference.to_owned());
        Some(target.clone())
    }

    fn note_leftovers(&mut self, keywords: Keywords, path: &[String]) {
        for (key, value) in keywords {
            let says_nothing = key == "propertyNames" && value == json!({"type": "string"});
            if !says_nothing && !keywords::is_label(&key) {
                self.draft.note(path, format!("`{key}: {value}` is left out"));
            }
        }
    }
}
