//! Removes from a draft only what the loader refuses. The loader alone knows the format's rules, so
//! the line of each problem says what to remove, and its message becomes the note.

use std::collections::HashSet;

use serde_json::Value;

use super::draft::Draft;
use super::yaml;
use crate::failure::{Failure, Result};

const FILE: &str = "the imported spec";
/// The keys that a field keeps when its type is loosened to `any`.
const FIELD_KEYS: &[&str] =
    &["required", "default", "nullable", "clearable", "deprecated", "description"];

/// The text of the spec, which the loader has accepted.
pub fn until_valid(draft: &mut Draft) -> Result<String> {
    let text = yaml::readable(draft);
    if specsmith_spec::parse(FILE, &text).is_ok() {
        return Ok(text);
    }
    until_accepted(draft)?;
    let text = yaml::readable(draft);
    specsmith_spec::parse(FILE, &text).map_err(|problems| refusal(&problems))?;
    Ok(text)
}

/// Repairs the draft until the loader accepts it.
pub fn until_accepted(draft: &mut Draft) -> Result {
    loop {
        let (text, paths) = yaml::key_per_line(draft);
        let Err(problems) = specsmith_spec::parse(FILE, &text) else { return Ok(()) };
        let mut repaired = HashSet::new();
        for problem in problems.iter() {
            let path = problem.place.and_then(|(line, _)| paths.get(line - 1));
            // Fix one problem for each parameter in a round, since its other problems may be caused
            // by the first.
            if let Some(path) = path.filter(|path| path.len() > 1)
                && repaired.insert(&path[..path.len().min(4)])
            {
                remove_or_loosen(draft, path, &without_line(&problem.message));
            }
        }
        if repaired.is_empty() {
            return Err(refusal(&problems));
        }
    }
}

/// Removes the line number from a loader's message, because it refers to a text that the user never
/// sees.
fn without_line(message: &str) -> String {
    let clash = message.split_once(", which line ").or_else(|| message.split_once(", on line "));
    clash.map_or_else(|| message.into(), |(start, _)| format!("{start}, which is taken"))
}

fn refusal(problems: &specsmith_spec::Problems) -> Failure {
    Failure::new(format!("the tools do not fit in a spec.\n{problems}"))
}

/// Every call makes the draft smaller or looser, so the loop that calls it always ends.
fn remove_or_loosen(draft: &mut Draft, path: &[String], reason: &str) {
    let Some((key, owner)) = path.split_last() else { return };
    // A resource cannot exist without its URI, so the whole resource is removed.
    if owner.len() == 2 && owner[0] == "resources" && key == "uri" {
        return remove_or_loosen(draft, owner, reason);
    }
    // Remove the whole tool, because without part of its `http` it would send a different request
    // than it describes.
    if let [section, tool, part, ..] = path
        && section == "tools"
        && part == "http"
    {
        return remove_or_loosen(draft, &[section.clone(), tool.clone()], reason);
    }
    let is_name = ends_in_name(path);
    let is_schema = match is_name {
        true => {
            (path.len() > 2 && owner.last().is_some_and(|last| last != "variants"))
                || path[0] == "types"
        }
        false => ["items", "additionalProperties"].contains(&key.as_str()),
    };
    let loosened = match key.as_str() {
        _ if is_schema => Some(path),
        _ if is_name => {
            owner.split_last().filter(|(last, _)| *last == "variants").map(|(_, union)| union)
        }
        "anyOf" | "fields" | "tag" | "variants" => Some(owner),
        _ => None,
    };
    if let Some(place) = loosened.filter(|place| draft.get_mut(place).is_some_and(loosen)) {
        return draft.note(place, format!("it takes any value: {reason}"));
    }
    let Some(Value::Object(siblings)) = draft.get_mut(owner) else { return };
    let Some(removed) = siblings.shift_remove(key) else { return };
    if is_name || key == "output" {
        draft.notes.retain(|note| !note.path.starts_with(path));
        return draft.note(path, format!("left out: {reason}"));
    }
    match key.as_str() {
        "enum" if !siblings.contains_key("type") => {
            let kind = if removed[0].is_number() { "integer" } else { "string" };
            siblings.shift_insert(0, "type".into(), kind.into());
        }
        _ => {}
    }
    let place = if owner.len() == 2 { path } else { owner };
    draft.note(place, format!("`{key}: {removed}` is left out: {reason}"));
}

/// Makes the schema take any value. Returns false if it already did.
fn loosen(schema: &mut Value) -> bool {
    if *schema == "any" || schema["type"] == "any" {
        return false;
    }
    match schema {
        Value::Object(keys) => {
            keys.retain(|key, _| FIELD_KEYS.contains(&key.as_str()));
            keys.shift_insert(0, "type".into(), "any".into());
        }
        _ => *schema = "any".into(),
    }
    true
}

/// Whether the last key is a tool's or a field's name, and not a key of the format.
pub fn ends_in_name(path: &[String]) -> bool {
    let holds_names = |key: &String| {
        ["types", "tools", "resources", "prompts", "input", "fields", "variants"]
            .contains(&key.as_str())
    };
    let before = &path[..path.len().saturating_sub(1)];
    before.iter().fold(false, |is_name, key| !is_name && holds_names(key))
}
