//! Translates JSON Schema to a spec's schemas. Each keyword is removed as it is translated, and any
//! that remain become notes, so that none is lost silently.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use specsmith_spec::names;

use super::choices::{self, Choice};
use super::draft::{Draft, within};
use super::keywords::{self, Keywords};
use super::tools::text;

/// A schema that nests deeper than this takes any value from there on.
const MAX_DEPTH: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Input,
    Output,
}

pub struct Reader<'a> {
    root: &'a Value,
    side: Side,
    draft: &'a mut Draft,
    /// How many more bytes may be produced by expanding references.
    budget: &'a mut usize,
    /// The references being written out.
    open: Vec<String>,
    depth: usize,
    /// The tool that is being read.
    tool: &'a str,
}

/// A translated schema. The keys that only a field can have are kept apart from it.
#[derive(Default)]
struct Translation {
    schema: Keywords,
    takes_null: bool,
    default: Option<Value>,
    description: Option<String>,
    is_deprecated: bool,
}

impl<'a> Reader<'a> {
    pub fn new(
        tool: &'a str,
        root: &'a Value,
        side: Side,
        draft: &'a mut Draft,
        budget: &'a mut usize,
    ) -> Self {
        Self { root, side, draft, budget, open: Vec::new(), depth: 0, tool }
    }

    pub fn parameters(&mut self, path: &[String]) -> Map<String, Value> {
        let mut keywords = self.resolve(self.root, path);
        let parameters = self.fields(&mut keywords, path);
        keywords.retain(|key, _| key != "type" && key != "description");
        self.note_leftovers(keywords, path);
        parameters
    }

    /// Translates a schema that is not a field, such as the items of a list.
    pub fn element(&mut self, original: &Value, path: &[String]) -> Value {
        let Translation { mut schema, takes_null, description, .. } =
            self.translate(original, path);
        if takes_null {
            schema.insert("nullable".into(), true.into());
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
        let Translation { mut schema, takes_null, default, mut description, is_deprecated } =
            self.translate(original, path);
        let null_is_default = default == Some(Value::Null);
        let default = default.filter(|_| !null_is_default && self.side == Side::Input);
        if is_required {
            schema.insert("required".into(), true.into());
        }
        match default {
            // On a required field it changes no call, and only suggests a value to the model.
            Some(default) if is_required => {
                let before = description.map(|text| text + " ").unwrap_or_default();
                description = Some(format!("{before}Suggested: {default}."));
            }
            Some(default) => drop(schema.insert("default".into(), default)),
            None => {}
        }
        if takes_null {
            if self.side == Side::Output || is_required || schema.contains_key("default") {
                schema.insert("nullable".into(), true.into());
            } else if !null_is_default {
                schema.insert("clearable".into(), true.into());
            }
        }
        // Remove the sentences that specsmith itself adds to `tools/list`, or they would appear
        // twice.
        if is_deprecated {
            let advice = take_ending(&mut description, "Deprecated:");
            take_ending(&mut description, "Deprecated.");
            schema.insert("deprecated".into(), advice.map_or(true.into(), Value::from));
        }
        if schema.get("type").is_some_and(|kind| kind == "bytes")
            && description.as_ref().is_some_and(|text| text.ends_with("In base64."))
        {
            take_ending(&mut description, "In base64.");
        }
        schema.extend(description.map(|description| ("description".into(), description.into())));
        keywords::shortest(schema)
    }

    fn translate(&mut self, original: &Value, path: &[String]) -> Translation {
        if self.depth == MAX_DEPTH {
            self.draft.note(path, "it nests too deeply, so it takes any value");
            return Translation { schema: keywords::of_type("any"), ..Translation::default() };
        }
        let open = self.open.len();
        self.depth += 1;
        let mut keywords = self.resolve(original, path);
        let default = keywords.shift_remove("default");
        let description = keywords.shift_remove("description");
        let is_deprecated = keywords.shift_remove("deprecated") == Some(true.into());
        let mut translation = match keywords::take_choices(&mut keywords) {
            Some(choices) => self.union(choices, path),
            None => {
                Translation { schema: self.single(&mut keywords, path), ..Translation::default() }
            }
        };
        self.note_leftovers(keywords, path);
        self.depth -= 1;
        self.open.truncate(open);
        translation.is_deprecated |= is_deprecated;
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
        let mut translated = Vec::new();
        for original in &choices {
            let Translation { schema, description, takes_null: is_nullable, .. } =
                self.translate(original, path);
            takes_null |= is_nullable;
            let title = text(&original["title"]).filter(|_| original.get("const").is_some());
            translated
                .push(Choice { schema, description: description.or(title.map(String::from)) });
        }
        let (schema, is_looser) = choices::merge(translated);
        if is_looser {
            self.draft.note(path, "it has several kinds of text, so it takes any text");
        }
        Translation { schema, takes_null, ..Translation::default() }
    }

    fn single(&mut self, keywords: &mut Keywords, path: &[String]) -> Keywords {
        if let Some(name) = self.declare(keywords) {
            return keywords::of_type(&name);
        }
        if let Some(values) = keywords::take_values(keywords) {
            let names = keywords.shift_remove_entry("enumNames");
            return [("enum".into(), values)].into_iter().chain(names).collect();
        }
        let kind = keywords.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
        let mut schema = keywords::of_type(&kind);
        match kind.as_str() {
            "string" | "integer" | "number" | "boolean" => {}
            "array" => {
                let mut items = keywords.shift_remove("items").unwrap_or(true.into());
                if let Some([first, rest @ ..]) = items.as_array().map(Vec::as_slice)
                    && rest.iter().all(|other| other == first)
                {
                    self.draft.note(path, "it was a tuple, and now all its items have that type");
                    items = first.clone();
                }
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
        if kind == "string" {
            keywords::take_format(keywords, &mut schema);
        }
        schema
    }

    /// If the schema is a `$ref` to a recursive schema, declares that under `types`, removes the
    /// `$ref` and returns the type's name.
    fn declare(&mut self, keywords: &mut Keywords) -> Option<String> {
        let reference = keywords.get("$ref")?.as_str().filter(|to| self.is_recursive(to))?;
        let target = self.target(reference)?;
        let Self { root, side, tool, .. } = *self;
        let identity = format!("{side:?} {target} {} {}", root["$defs"], root["definitions"]);
        let name = match self.draft.type_names.get(&identity) {
            Some(name) => name.clone(),
            None => {
                *self.budget = self.budget.checked_sub(identity.len())?;
                let last = reference.rsplit_once('/').map_or("Node", |(_, last)| last);
                let base: String = names::camel(last).chars().take(60).collect();
                let mut free =
                    (1..).map(|n| if n == 1 { base.clone() } else { format!("{base}{n}") });
                let name = free.find(|name| self.draft.spec["types"].get(name).is_none())?;
                self.draft.type_names.insert(identity, name.clone());
                self.draft.spec["types"][&name] = "any".into();
                let path = ["types".to_owned(), name.clone()];
                let Translation { mut schema, description, .. } = self.translate(target, &path);
                schema.extend(description.map(|about| ("description".into(), about.into())));
                self.draft.spec["types"][&name] = schema.into();
                name
            }
        };
        if side == Side::Input {
            self.draft.type_users.entry(name.clone()).or_default().push(tool.to_owned());
        }
        keywords.shift_remove("$ref");
        Some(name)
    }

    fn target(&self, reference: &str) -> Option<&'a Value> {
        self.root.pointer(reference.strip_prefix('#')?)
    }

    /// Whether the reference is to an object, or to a union of them, that leads back to it.
    fn is_recursive(&self, reference: &str) -> bool {
        let Some(target) = self.target(reference) else { return false };
        let is_object =
            ["properties", "oneOf", "anyOf"].iter().any(|key| target.get(key).is_some());
        let (mut waiting, mut seen) = (Vec::from_iter(is_object.then_some(target)), HashSet::new());
        while let Some(part) = waiting.pop() {
            match part.get("$ref").and_then(Value::as_str) {
                Some(found) if found == reference => return true,
                Some(found) if seen.insert(found) => waiting.extend(self.target(found)),
                _ => {}
            }
            waiting.extend(part.as_array().into_iter().flatten());
            let keywords = part.as_object().into_iter().flatten();
            waiting.extend(keywords.filter(|(key, _)| *key != "$defs").map(|(_, inner)| inner));
        }
        false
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

    /// Returns the target of a reference, or `None` if it is in another file or is recursive.
    fn follow(&mut self, reference: &str) -> Option<Value> {
        let target = self.target(reference)?;
        let is_open = reference == "#" || self.open.iter().any(|open| open == reference);
        // At the top level, a tool's parameters are expanded even if their schema is recursive.
        if is_open || *self.budget == 0 || (self.depth > 0 && self.is_recursive(reference)) {
            return None;
        }
        *self.budget = self.budget.saturating_sub(target.to_string().len());
        self.open.push(reference.to_owned());
        Some(target.clone())
    }

    fn note_leftovers(&mut self, keywords: Keywords, path: &[String]) {
        for (key, value) in keywords {
            let says_nothing = key == "propertyNames" && value == json!({"type": "string"});
            if !says_nothing && !keywords::is_metadata(&key) {
                self.draft.note(path, format!("`{key}: {value}` is left out"));
            }
        }
    }
}

/// Cuts `description` at its last `start`, and gives what came after that.
pub fn take_ending(description: &mut Option<String>, start: &str) -> Option<String> {
    let (before, after) = description.as_ref()?.rsplit_once(start)?;
    let [before, after] =
        [before, after].map(|part| Some(part.trim().to_owned()).filter(|part| !part.is_empty()));
    *description = before;
    after
}
