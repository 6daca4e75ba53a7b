//! Converts an OpenAPI schema to a JSON Schema that has no references, and only the unions that a
//! spec can express. Where the two differ, the result accepts more and leaves the final check to
//! the upstream API.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::document::{Document, list};
use super::flatten::{Choice, Flattener, TooLarge, kind_of};
use super::naming::is_field_name;
use crate::import::draft::{Draft, within};
use crate::import::keywords::Keywords;
use crate::import::tools::text;

/// Formats that say only how a number is stored, or how a page should show a text.
const IGNORED_FORMATS: [&str; 5] = ["int32", "int64", "float", "double", "password"];
/// The formats that are validated. Any other is only named in the description. Base64 is not
/// validated, because documents also use that name for data URIs and for URL-safe base64.
const CHECKED_FORMATS: [&str; 5] = ["uri", "uuid", "email", "date", "date-time"];
/// Each JSON kind, with the keywords that apply only to it.
const KEYWORDS: [(&str, &[&str]); 4] = [
    ("string", &["minLength", "maxLength", "pattern", "format"]),
    ("number", &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]),
    ("array", &["items", "minItems", "maxItems", "uniqueItems"]),
    (
        "object",
        &["properties", "required", "additionalProperties", "minProperties", "maxProperties"],
    ),
];

pub struct Simplifier<'a> {
    pub flattener: Flattener<'a>,
    /// A draft that is used only to collect notes.
    pub notes: Draft,
}

pub struct Property {
    /// The property's schema as it is written in the document.
    schema: Value,
    /// The references that led to the objects that have this property.
    references: Vec<String>,
}

/// The properties of one object, or of several that were merged.
pub struct Fields {
    pub properties: IndexMap<String, Property>,
    pub required: Vec<String>,
    /// Whether the object accepts other keys too.
    pub is_open: bool,
    /// Says which fields go together, if several objects were merged.
    pub hint: Option<String>,
}

impl<'a> Simplifier<'a> {
    pub fn new(document: &'a Document, budget: usize) -> Self {
        Self { flattener: Flattener::new(document, budget), notes: Draft::default() }
    }

    pub fn choices(&mut self, schema: &Value, path: &[String]) -> Result<Vec<Choice>, TooLarge> {
        let choices = self.flattener.choices(schema);
        for loss in self.flattener.losses.drain(..).collect::<IndexSet<_>>() {
            self.notes.note(path, loss);
        }
        choices
    }

    /// `depth` is how many more levels of objects and lists are written out. A `default` stays in
    /// the result, for the caller to take.
    pub fn schema(
        &mut self,
        schema: &Value,
        depth: usize,
        path: &[String],
    ) -> Result<Value, TooLarge> {
        let choices = self.choices(schema, path)?;
        let mut kinds = IndexMap::<_, Vec<_>>::new();
        let has_fractions = choices.iter().any(|choice| choice.kind() == Some("number"));
        for choice in &choices {
            let kind = choice
                .kind()
                .map(|kind| if has_fractions && kind == "integer" { "number" } else { kind });
            kinds.entry(kind).or_default().push(choice);
        }
        let takes_any = kinds.contains_key(&None);
        let mut takes_null = kinds.shift_remove(&Some("null")).is_some();
        let mut merged = Vec::new();
        for (kind, choices) in kinds.into_iter().filter(|_| !takes_any) {
            merged.push(match kind.unwrap_or_default() {
                "object" => self.object(&choices, depth, path)?,
                "array" => self.array(&choices, depth, path)?,
                kind => scalar(kind, &choices),
            });
        }
        // A schema that accepts any value is marked nullable, or a null would be treated as an
        // omitted argument.
        takes_null |= takes_any;
        let hint =
            merged.iter_mut().filter_map(|one| one.as_object_mut()?.shift_remove("description"));
        let hint: Vec<_> = hint.filter_map(|hint| text(&hint).map(String::from)).collect();
        let mut result = if merged.len() > 1 {
            json!({"anyOf": merged})
        } else {
            merged.pop().unwrap_or(json!({}))
        };
        if takes_null {
            result = json!({"anyOf": [result, {"type": "null"}]});
        }
        annotate(&mut result, &choices, hint);
        Ok(result)
    }

    fn array(
        &mut self,
        choices: &[&Choice],
        depth: usize,
        path: &[String],
    ) -> Result<Value, TooLarge> {
        let mut array = shared_keywords("array", choices);
        let is_tuple = choices
            .iter()
            .any(|one| one.get("items").is_array() || one.get("prefixItems").is_array());
        let items = one_of(choices.iter().map(|choice| choice.get("items")));
        array.shift_remove("prefixItems");
        let mut items = match depth.checked_sub(1).filter(|_| !is_tuple) {
            Some(depth) => {
                let references =
                    choices.iter().flat_map(|choice| choice.references.clone()).collect();
                self.inside(references, |this| this.schema(&items, depth, &within(path, "items")))?
            }
            None => {
                self.notes.note(path, "its items are not checked: it is a tuple, or lies too deep");
                json!({})
            }
        };
        move_default_to_description(&mut items);
        array.insert("items".into(), items);
        Ok(array.into())
    }

    fn object(
        &mut self,
        choices: &[&Choice],
        depth: usize,
        path: &[String],
    ) -> Result<Value, TooLarge> {
        let fields = self.fields(choices)?;
        let is_plain = !fields.is_open && fields.properties.keys().all(|name| is_field_name(name));
        if fields.properties.is_empty() && fields.is_open {
            return self.map(choices, depth, path);
        }
        if !is_plain || depth == 0 {
            let reason = match (fields.is_open, is_plain) {
                (true, _) => "it takes other keys too",
                (_, false) => "clients refuse some of their names",
                _ => "it lies too deep for a tool of this size",
            };
            self.notes.note(path, format!("its fields are not checked: {reason}"));
            let names: Vec<_> = fields.properties.keys().map(String::as_str).collect();
            return Ok(
                json!({"type": "object", "description": format!("Its keys include: {}.", names.join(", "))}),
            );
        }
        if choices.len() > 1
            && let Some(tag) = self.tag(choices)?
        {
            let mut variants = Vec::new();
            for choice in choices {
                let fields = self.fields(&[*choice])?;
                let name = self.constant(&choice.get("properties")[&tag])?.unwrap_or_default();
                let path = within(&within(path, "variants"), &name);
                let mut variant = self.closed_object(fields, &[*choice], depth, &path)?;
                variant["properties"][&tag] = json!({"enum": [name]});
                let description = choice.get("description");
                if choices.iter().any(|other| other.get("description") != description) {
                    variant["description"] = description.clone();
                }
                variants.push(variant);
            }
            return Ok(json!({"oneOf": variants}));
        }
        if choices.len() > 1 {
            self.notes.note(path, "it has several shapes, which are merged into one");
        }
        self.closed_object(fields, choices, depth, path)
    }

    fn closed_object(
        &mut self,
        Fields { properties, required, hint, .. }: Fields,
        choices: &[&Choice],
        depth: usize,
        path: &[String],
    ) -> Result<Value, TooLarge> {
        let mut object = shared_keywords("object", choices);
        let mut schemas = Map::new();
        for (name, property) in properties {
            let path = within(&within(path, "fields"), &name);
            schemas.insert(name, self.property(property, depth - 1, &path)?);
        }
        object.insert("properties".into(), schemas.into());
        object.insert("required".into(), required.into());
        object.insert("additionalProperties".into(), false.into());
        object.extend(hint.map(|hint| ("description".into(), hint.into())));
        Ok(object.into())
    }

    pub fn property(
        &mut self,
        property: Property,
        depth: usize,
        path: &[String],
    ) -> Result<Value, TooLarge> {
        let Property { schema, references } = property;
        let mut schema = self.inside(references, |this| this.schema(&schema, depth, path))?;
        move_default_to_description(&mut schema);
        Ok(schema)
    }

    fn map(
        &mut self,
        choices: &[&Choice],
        depth: usize,
        path: &[String],
    ) -> Result<Value, TooLarge> {
        let key = "additionalProperties";
        let mut map = shared_keywords("object", choices);
        map.retain(|key, _| {
            !["properties", "required", "patternProperties"].contains(&key.as_str())
        });
        let has_patterns = choices.iter().any(|choice| choice.get("patternProperties").is_object());
        let values = one_of(choices.iter().map(|choice| choice.get(key)));
        let references = choices.iter().flat_map(|choice| choice.references.clone()).collect();
        let mut values = match depth.checked_sub(1).filter(|_| !has_patterns) {
            Some(depth) => {
                self.inside(references, |this| this.schema(&values, depth, &within(path, key)))?
            }
            None => json!({}),
        };
        move_default_to_description(&mut values);
        map.insert(key.into(), values);
        Ok(map.into())
    }

    /// Merges objects into one, which requires only what all of them do. A property that is
    /// `readOnly` belongs to replies, and is left out.
    pub fn fields(&mut self, choices: &[&Choice]) -> Result<Fields, TooLarge> {
        let mut schemas = IndexMap::<&str, Vec<&Value>>::new();
        let mut needs = IndexSet::<Vec<&str>>::new();
        for choice in choices {
            for (name, schema) in choice.get("properties").as_object().into_iter().flatten() {
                schemas.entry(name).or_default().push(schema);
            }
            needs.insert(list(choice.get("required")).iter().filter_map(Value::as_str).collect());
        }
        let mut properties = IndexMap::new();
        for (&name, schemas) in &schemas {
            let schema = one_of(schemas.iter().copied());
            let mut own = self.flattener.choices(&schema)?;
            own.retain(|choice| choice.kind() != Some("null"));
            if own.is_empty() || own.iter().any(|choice| choice.get("readOnly") != true) {
                let owners = choices.iter().filter(|one| one.get("properties").get(name).is_some());
                let references = owners.flat_map(|owner| owner.references.clone()).collect();
                properties.insert(name.to_owned(), Property { schema, references });
            }
        }
        self.flattener.losses.clear();
        for &name in needs.iter().flatten().filter(|name| !schemas.contains_key(**name)) {
            properties
                .insert(name.to_owned(), Property { schema: json!({}), references: Vec::new() });
        }
        let is_required = |name: &&String| needs.iter().all(|need| need.contains(&name.as_str()));
        let required: Vec<_> = properties.keys().filter(is_required).cloned().collect();
        let others = needs.iter().map(|need| {
            let others = need.iter().filter(|name| properties.contains_key(**name));
            let others = others.filter(|name| !required.iter().any(|all| all == *name));
            others.copied().collect::<IndexSet<_>>().into_iter().collect::<Vec<_>>().join(" and ")
        });
        let others: IndexSet<_> = others.collect();
        let hint = (!others.contains(""))
            .then(|| format!("Give {}.", Vec::from_iter(others).join(", or ")));
        Ok(Fields {
            properties,
            required,
            is_open: choices.iter().any(|choice| is_open(choice)),
            hint,
        })
    }

    /// Finds the discriminator: a required property that has a different constant string in each
    /// object.
    fn tag(&mut self, choices: &[&Choice]) -> Result<Option<String>, TooLarge> {
        'tags: for tag in list(choices[0].get("required")).iter().filter_map(Value::as_str) {
            let mut names = IndexSet::new();
            for choice in choices {
                let name = self.constant(&choice.get("properties")[tag])?;
                let is_required = list(choice.get("required")).iter().any(|name| name == tag);
                if !is_required || !name.is_some_and(|name| names.insert(name)) {
                    continue 'tags;
                }
            }
            return Ok(Some(tag.to_owned()));
        }
        Ok(None)
    }

    fn constant(&mut self, schema: &Value) -> Result<Option<String>, TooLarge> {
        let choices = self.flattener.choices(schema)?;
        self.flattener.losses.clear();
        Ok(match &choices[..] {
            [only] if only.get("readOnly") != true => match list(only.get("enum")) {
                [Value::String(name)] => Some(name.clone()),
                _ => None,
            },
            _ => None,
        })
    }

    /// Runs `work` with `references` marked as being expanded, so that recursion through them is
    /// detected.
    fn inside<T>(&mut self, references: Vec<String>, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.flattener.open.len();
        self.flattener.open.extend(references);
        let result = work(self);
        self.flattener.open.truncate(before);
        result
    }
}

/// Whether an object accepts unlisted keys. One that lists properties and omits
/// `additionalProperties` is treated as closed, which is usually what its author meant.
fn is_open(object: &Choice) -> bool {
    let has_properties = object.get("properties").as_object().is_some_and(|all| !all.is_empty());
    object.get("patternProperties").is_object()
        || match object.get("additionalProperties") {
            Value::Null => !has_properties,
            others => others != false,
        }
}

fn one_of<'a>(schemas: impl Iterator<Item = &'a Value>) -> Value {
    match &Vec::from_iter(schemas.collect::<IndexSet<_>>())[..] {
        [only] => (*only).clone(),
        several => json!({"anyOf": several}),
    }
}

/// The keywords that all of `choices` have, and that can apply to `kind`.
fn shared_keywords(kind: &str, choices: &[&Choice]) -> Keywords {
    let family = if kind == "integer" { "number" } else { kind };
    let mut shared = choices[0].keywords.clone();
    shared.retain(|key, value| {
        let is_foreign =
            KEYWORDS.iter().any(|(owner, keys)| *owner != family && keys.contains(&key.as_str()));
        let is_handled = ["description", "default", "deprecated", "readOnly", "title", "enum"]
            .contains(&key.as_str());
        let is_silent = key == "format" && IGNORED_FORMATS.iter().any(|format| value == format);
        !is_foreign
            && !is_handled
            && !is_silent
            && choices.iter().all(|choice| choice.get(key) == value)
    });
    shared.insert("type".into(), kind.into());
    shared
}

fn scalar(kind: &str, choices: &[&Choice]) -> Value {
    let values = |choice: &Choice| -> Vec<Value> {
        list(choice.get("enum")).iter().filter(|value| kind_of(value) == kind).cloned().collect()
    };
    let lists: Vec<_> = choices.iter().map(|choice| values(choice)).collect();
    let all: IndexSet<_> = lists.iter().flatten().collect();
    if ["string", "integer"].contains(&kind) && lists.iter().all(|list| !list.is_empty()) {
        // A title says what a constant means, as in `{const: 2, title: VOICE}`.
        let titled = choices.iter().map(|choice| {
            Some(json!({"const": choice.get("enum").get(0)?, "title": text(choice.get("title"))?}))
        });
        return match titled
            .collect::<Option<Vec<_>>>()
            .filter(|titled| titled.len() == all.len() && all.len() > 1)
        {
            Some(titled) => json!({"oneOf": titled}),
            None => json!({"type": kind, "enum": Vec::from_iter(all)}),
        };
    }
    let mut schema = shared_keywords(kind, choices);
    if kind == "string" && !all.is_empty() {
        let examples: Vec<_> = all.iter().filter_map(|value| value.as_str()).collect();
        schema
            .insert("description".into(), format!("Known values: {}.", examples.join(", ")).into());
    }
    if let Some(encoding) = schema.shift_remove("contentEncoding") {
        schema.insert("format".into(), encoding);
    }
    if let Some(format) =
        schema.get("format").and_then(text).filter(|name| !CHECKED_FORMATS.contains(name))
    {
        let hint = format!("Its format is {}.", if format == "byte" { "base64" } else { format });
        schema.shift_remove("format");
        schema.entry("description").or_insert(hint.into());
    }
    for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        // In OpenAPI 3.0 this keyword is a flag, and the bound is beside it.
        if let Some(is_exclusive) = schema.get(exclusive).and_then(Value::as_bool) {
            schema.shift_remove(exclusive);
            if is_exclusive && let Some(limit) = schema.shift_remove(bound) {
                schema.insert(exclusive.into(), limit);
            }
        }
        if kind == "integer"
            && let Some(limit) = schema.get(bound).filter(|limit| !limit.is_i64())
        {
            // `as` saturates, and a spec's integers have 64 bits in any case.
            let whole = limit.as_f64().map(|limit| Value::from(limit as i64));
            schema.insert(bound.into(), whole.into());
        }
    }
    schema.into()
}

/// Copies what describes the value as a whole, and adds `hints` to its description.
fn annotate(schema: &mut Value, choices: &[Choice], hints: Vec<String>) {
    let is_tagged = schema["oneOf"][0]["properties"].is_object()
        || schema["anyOf"][0]["oneOf"][0]["properties"].is_object();
    let mut descriptions: IndexSet<_> =
        choices.iter().filter_map(|one| text(one.get("description"))).collect();
    // The variants of a tagged union keep their own descriptions. The union gets one only if they
    // all share it.
    if is_tagged && descriptions.len() > 1 {
        descriptions.clear();
    }
    descriptions
        .into_iter()
        .chain(hints.iter().map(String::as_str))
        .for_each(|one| describe(schema, one));
    if let Some(default) =
        choices.iter().map(|choice| choice.get("default")).find(|one| !one.is_null())
    {
        schema["default"] = default.clone();
    }
    let mut choices = choices.iter().filter(|choice| choice.kind() != Some("null")).peekable();
    if choices.peek().is_some() && choices.all(|choice| choice.get("deprecated") == true) {
        schema["deprecated"] = true.into();
    }
}

/// Adds a sentence to the schema's description.
pub fn describe(schema: &mut Value, sentence: &str) {
    schema["description"] = match text(&schema["description"]) {
        Some(before) if before.ends_with(char::is_alphanumeric) => format!("{before}. {sentence}"),
        Some(before) => format!("{before} {sentence}"),
        None => sentence.to_owned(),
    }
    .into();
}

/// Moves a default into the description. In OpenAPI a default is what the API assumes, but a spec's
/// default is sent. Sending it with an update would overwrite a value that the caller meant to
/// leave alone.
pub fn move_default_to_description(schema: &mut Value) {
    if let Some(default) = schema.as_object_mut().and_then(|keys| keys.shift_remove("default")) {
        describe(schema, &format!("The API's default is {default}."));
    }
}
