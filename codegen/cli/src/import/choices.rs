//! Merges the translated choices of a union into one schema of a spec.

use serde_json::{Map, Value};

use super::keywords::{self, Keywords};

pub struct Choice {
    pub schema: Keywords,
    pub description: Option<String>,
}

/// Returns the merged schema, and whether it accepts more values than the choices did.
pub fn merge(choices: Vec<Choice>) -> (Keywords, bool) {
    if let Some(schema) = merge_enums(&choices).or_else(|| tagged_union(&choices)) {
        return (schema, false);
    }
    let mut schemas: Vec<_> = choices.into_iter().map(|choice| choice.schema).collect();
    let mut is_looser = false;
    if let [first, _, ..] =
        (0..schemas.len()).filter(|&at| is_text(&schemas[at])).collect::<Vec<_>>()[..]
    {
        let texts: Vec<_> = schemas.extract_if(.., |schema| is_text(schema)).collect();
        let merged = merge_strings(&texts);
        is_looser = merged.is_none();
        schemas.insert(first, merged.unwrap_or_else(|| keywords::of_type("string")));
    }
    if schemas.contains(&keywords::of_type("number")) {
        schemas.retain(|schema| schema.get("type").is_none_or(|kind| kind != "integer"));
    }
    let schema = match <[_; 1]>::try_from(schemas) {
        Ok([only]) => only,
        Err(several) => Keywords::from_iter([(
            "anyOf".into(),
            several.into_iter().map(keywords::shortest).collect(),
        )]),
    };
    (schema, is_looser)
}

fn values(schema: &Keywords) -> Option<&Vec<Value>> {
    schema.get("enum")?.as_array()
}

/// Merges enums of the same JSON type into one. The descriptions are kept if each value has its
/// own.
fn merge_enums(choices: &[Choice]) -> Option<Keywords> {
    let lists: Vec<_> =
        choices.iter().map(|choice| values(&choice.schema)).collect::<Option<_>>()?;
    let all: Vec<_> = lists.iter().copied().flatten().cloned().collect();
    let is_integer = all.first()?.is_number();
    all.iter().all(|value| value.is_number() == is_integer).then_some(())?;
    let meanings = choices.iter().zip(&lists).map(|(choice, list)| {
        let [value] = &list[..] else { return None };
        let key = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Some((key, Value::from(choice.description.clone()?)))
    });
    Some(match meanings.collect::<Option<Map<_, _>>>() {
        Some(meanings) => {
            let mut schema = keywords::of_type(if is_integer { "integer" } else { "string" });
            schema.insert("enum".into(), meanings.into());
            schema
        }
        None => Keywords::from_iter([("enum".into(), all.into())]),
    })
}

/// Builds a tagged union, if the choices are objects that each have a different constant string in
/// the same field.
fn tagged_union(choices: &[Choice]) -> Option<Keywords> {
    let objects = choices.iter().map(|choice| choice.schema.get("fields")?.as_object());
    let objects: Vec<_> = objects.collect::<Option<_>>()?;
    let with_tag = |tag: &String| {
        let mut variants = Map::new();
        for (choice, &fields) in choices.iter().zip(&objects) {
            let mut fields = fields.clone();
            let field = fields.shift_remove(tag)?;
            // Pydantic writes a tag as a field with a default, although the server still requires
            // it.
            (field["required"] == true || field["default"].is_string()).then_some(())?;
            let [Value::String(name)] = &field["enum"].as_array()?[..] else { return None };
            let about = choice.description.as_deref().or(field["description"].as_str());
            let mut variant =
                Map::from_iter(about.map(|about| ("description".into(), about.into())));
            variant.insert("fields".into(), fields.into());
            variants.insert(name.clone(), variant.into()).is_none().then_some(())?;
        }
        Some(Keywords::from_iter([
            ("tag".into(), tag.clone().into()),
            ("variants".into(), variants.into()),
        ]))
    };
    objects.first()?.keys().find_map(with_tag)
}

fn is_text(schema: &Keywords) -> bool {
    let kind = schema.get("type").and_then(Value::as_str).unwrap_or_default();
    ["string", "date", "datetime", "bytes"].contains(&kind)
        || values(schema).is_some_and(|values| values.iter().all(Value::is_string))
}

/// Merges string schemas into one that accepts exactly the same values, if a pattern can express
/// that.
fn merge_strings(texts: &[Keywords]) -> Option<Keywords> {
    let mut merged = keywords::of_type("string");
    if texts.contains(&merged) {
        return Some(merged);
    }
    let pattern = |text: &Keywords| match values(text) {
        Some(values) => {
            let literals: Vec<_> = values.iter().filter_map(Value::as_str).map(literal).collect();
            Some(format!("^(?:{})$", literals.join("|")))
        }
        None => text.get("pattern")?.as_str().filter(|_| text.len() == 2).map(str::to_owned),
    };
    let patterns: Vec<_> = texts.iter().map(pattern).collect::<Option<_>>()?;
    merged.insert("pattern".into(), patterns.join("|").into());
    Some(merged)
}

/// A pattern that matches `text` literally. ECMAScript allows only its special characters to be
/// escaped.
fn literal(text: &str) -> String {
    let escaped = |sign| r"^$\.*+?()[]{}|".contains(sign).then_some('\\').into_iter().chain([sign]);
    text.chars().flat_map(escaped).collect()
}
