//! Removes `$ref`, `allOf`, `anyOf`, `oneOf` and `nullable` from the top level of a schema. What is
//! left is a list of plain schemas, of which a value must fit one. The schemas within those, such as
//! an object's properties, are not touched.

use serde_json::{Value, json};

use super::document::{Document, list};
use crate::import::keywords::{self, Keywords};

/// How deeply references and combinations may nest without a property or an item between them.
const MAX_NESTING: usize = 32;
const COMBINATIONS: [&str; 6] = ["$ref", "allOf", "anyOf", "oneOf", "nullable", "type"];
/// Keywords that are only metadata, and say nothing about which values fit.
const ANNOTATIONS: [&str; 7] =
    ["example", "examples", "xml", "externalDocs", "writeOnly", "discriminator", "$schema"];

/// The work allowed for one operation has run out.
pub struct TooLarge;

pub struct Flattener<'a> {
    document: &'a Document,
    /// How many more bytes of schemas may be copied. Without a limit, a short chain of schemas that
    /// each refer to the next twice would expand exponentially.
    budget: usize,
    /// The references whose schemas are being written out, outermost first.
    pub open: Vec<String>,
    /// Notes on what could not be expressed, since the caller last drained them.
    pub losses: Vec<String>,
}

impl<'a> Flattener<'a> {
    pub fn new(document: &'a Document, budget: usize) -> Self {
        Self { document, budget, open: Vec::new(), losses: Vec::new() }
    }

    /// Returns the schema's alternatives. Each has at most one `type`, and records the references
    /// that led to it.
    pub fn choices(&mut self, schema: &Value) -> Result<Vec<Choice>, TooLarge> {
        self.flatten(schema, 0)
    }

    fn flatten(&mut self, schema: &Value, nesting: usize) -> Result<Vec<Choice>, TooLarge> {
        let Some(keywords) = schema.as_object() else { return Ok(vec![Choice::default()]) };
        if nesting == MAX_NESTING {
            return Err(TooLarge);
        }
        let mut choices = own_choices(keywords);
        self.spend(&choices)?;
        if let Some(reference) = schema["$ref"].as_str() {
            let target = self.follow(reference, nesting)?;
            choices = self.intersection(choices, target)?;
        }
        let all = list(&schema["allOf"]);
        for part in all {
            let mut part = self.flatten(part, nesting + 1)?;
            // Forget the references of a base schema. An object and one of its fields may extend
            // the same base without being recursive.
            if all.len() > 1 {
                part.iter_mut().for_each(|choice| choice.references.clear());
            }
            choices = self.intersection(choices, part)?;
        }
        for parts in ["anyOf", "oneOf"].map(|key| list(&schema[key])) {
            let mut any = Vec::new();
            for part in parts {
                any.append(&mut self.flatten(part, nesting + 1)?);
            }
            if !any.is_empty() {
                choices = self.intersection(choices, any)?;
            }
        }
        if schema["nullable"] == true {
            choices.push(Choice::of_type("null"));
        }
        Ok(choices)
    }

    fn follow(&mut self, reference: &str, nesting: usize) -> Result<Vec<Choice>, TooLarge> {
        let target = match self.document.target(reference) {
            Ok(target) => target,
            Err(reason) => {
                self.losses.push(format!("it takes any value: {reason}"));
                return Ok(vec![Choice::default()]);
            }
        };
        if self.open.iter().any(|open| open == reference) {
            let name = reference.rsplit('/').next().unwrap_or_default();
            self.losses.push(format!("{name} contains itself, so the inner one is not checked"));
            let description = format!("Another {name}, like the one around it.");
            // `patternProperties` marks it as open, so that an object which extends it accepts any
            // keys too.
            let keywords = json!({"description": description, "patternProperties": {}});
            let keywords = keywords::mapping(Some(keywords));
            return Ok(vec![Choice { keywords, references: Vec::new() }]);
        }
        self.open.push(reference.to_owned());
        let choices = self.flatten(target, nesting + 1);
        self.open.pop();
        let mut choices = choices?;
        choices.iter_mut().for_each(|choice| choice.references.push(reference.to_owned()));
        Ok(choices)
    }

    /// The intersection of two sets of alternatives.
    fn intersection(
        &mut self,
        left: Vec<Choice>,
        right: Vec<Choice>,
    ) -> Result<Vec<Choice>, TooLarge> {
        let mut choices = Vec::new();
        for (left, right) in left.iter().flat_map(|one| right.iter().map(move |other| (one, other)))
        {
            let choice = left.and(right);
            self.spend(choice.as_slice())?;
            choices.extend(choice);
        }
        // The document contradicts itself. Its more specific part is usually the true one.
        Ok(if choices.is_empty() { right } else { choices })
    }

    fn spend(&mut self, choices: &[Choice]) -> Result<(), TooLarge> {
        let bytes: usize =
            choices.iter().flat_map(|choice| choice.keywords.values()).map(size).sum();
        self.budget = self.budget.checked_sub(bytes + 64).ok_or(TooLarge)?;
        Ok(())
    }
}

/// About how many bytes `value` has as JSON.
pub fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 2,
        Value::Object(keys) => {
            keys.iter().map(|(key, one)| key.len() + size(one)).sum::<usize>() + 2
        }
        _ => 4,
    }
}

/// A schema's own keywords, once for each of its types.
fn own_choices(schema: &Keywords) -> Vec<Choice> {
    let is_kept = |key: &str| {
        let is_metadata =
            key.starts_with("x-") || (key == "title" && !schema.contains_key("const"));
        !is_metadata && !COMBINATIONS.contains(&key) && !ANNOTATIONS.contains(&key)
    };
    let kept = schema.iter().filter(|(key, _)| is_kept(key));
    let mut keywords: Keywords = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
    if let Some(only) = keywords.shift_remove("const") {
        keywords.insert("enum".into(), json!([only]));
    }
    let mut kinds: Vec<_> = match schema.get("type") {
        Some(Value::Array(kinds)) => kinds.iter().filter_map(Value::as_str).collect(),
        Some(kind) => kind.as_str().into_iter().collect(),
        None => keywords.get("enum").map_or(&[][..], list).iter().map(kind_of).collect(),
    };
    kinds.sort_unstable();
    kinds.dedup();
    kinds.retain(|kind| {
        ["string", "integer", "number", "boolean", "array", "object", "null"].contains(kind)
    });
    let typed = |kind: &&str| {
        let mut keywords = keywords.clone();
        keywords.insert("type".into(), (*kind).into());
        Choice { keywords, references: Vec::new() }
    };
    match kinds.is_empty() {
        true => vec![Choice { keywords, references: Vec::new() }],
        false => kinds.iter().map(typed).collect(),
    }
}

pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A schema with no combination at its top level.
#[derive(Clone, Default)]
pub struct Choice {
    pub keywords: Keywords,
    /// The references that led to this schema. Meeting one of them again inside it means that it is
    /// recursive.
    pub references: Vec<String>,
}

impl Choice {
    fn of_type(kind: &str) -> Self {
        Self { keywords: keywords::of_type(kind), references: Vec::new() }
    }

    pub fn get(&self, key: &str) -> &Value {
        self.keywords.get(key).unwrap_or(&Value::Null)
    }

    /// Its `type`, or the one that its keywords imply. `None` if it takes any value.
    pub fn kind(&self) -> Option<&str> {
        let implied =
            [("properties", "object"), ("additionalProperties", "object"), ("items", "array")];
        let implied = implied.into_iter().find(|(key, _)| self.keywords.contains_key(*key));
        self.get("type").as_str().or(implied.map(|(_, kind)| kind))
    }

    /// The intersection of two schemas, or `None` if their types differ. If both set the same
    /// limit, the first is kept, so the result may accept more than the document does but never
    /// less.
    fn and(&self, other: &Self) -> Option<Self> {
        let mut intersection = self.clone();
        intersection.references.extend(other.references.iter().cloned());
        for (key, theirs) in &other.keywords {
            let Some(ours) = intersection.keywords.get_mut(key) else {
                intersection.keywords.insert(key.clone(), theirs.clone());
                continue;
            };
            match (key.as_str(), ours, theirs) {
                (_, ours, theirs) if ours == theirs => {}
                ("type", ours, theirs) => {
                    let is_number = |kind: &Value| kind == "integer" || kind == "number";
                    (is_number(ours) && is_number(theirs)).then(|| *ours = "integer".into())?;
                }
                ("required", Value::Array(ours), Value::Array(theirs)) => {
                    ours.extend(theirs.iter().cloned());
                }
                ("enum", Value::Array(ours), Value::Array(theirs)) => {
                    ours.retain(|value| theirs.contains(value));
                }
                ("properties", Value::Object(ours), Value::Object(theirs)) => {
                    for (name, theirs) in theirs {
                        ours.entry(name)
                            .and_modify(|ours| all_of(ours, theirs))
                            .or_insert(theirs.clone());
                    }
                }
                ("items", ours, theirs) => all_of(ours, theirs),
                _ => {}
            }
        }
        Some(intersection)
    }
}

fn all_of(ours: &mut Value, theirs: &Value) {
    if ours != theirs {
        *ours = json!({"allOf": [ours.take(), theirs]});
    }
}
