//! Gives up the least of a draft that lets it pass. The loader alone knows the format's rules:
//! the line of each problem tells what to give up, and its message tells why.

use std::collections::HashSet;

use serde_json::Value;

use super::draft::Draft;
use super::yaml;
use crate::failure::{Failure, Result};

const FILE: &str = "the imported spec";
/// A field that takes any value still has these.
const OF_FIELDS: &[&str] =
    &["required", "default", "nullable", "clearable", "deprecated", "description"];

/// The text of the spec, which the loader has accepted.
pub fn until_valid(draft: &mut Draft) -> Result<String> {
    loop {
        let (text, paths) = yaml::key_per_line(draft);
        let Err(problems) = specsmith_spec::parse(FILE, &text) else { break };
        let mut mended = HashSet::new();
        for problem in problems.iter() {
            let path = problem.place.and_then(|(line, _)| paths.get(line - 1));
            // A second problem of a parameter may only follow from its first.
            if let Some(path) = path.filter(|path| path.len() > 1)
                && mended.insert(&path[..path.len().min(4)])
            {
                give_up(draft, path, &without_line(&problem.message));
            }
        }
        if mended.is_empty() {
            return Err(refusal(&problems));
        }
    }
    let text = yaml::readable(draft);
    specsmith_spec::parse(FILE, &text).map_err(|problems| refusal(&problems))?;
    Ok(text)
}

/// The loader's line numbers are those of a text that is never shown.
fn without_line(message: &str) -> String {
    let clash = message.split_once(", which line ").or_else(|| message.split_once(", on line "));
    clash.map_or_else(|| message.into(), |(start, _)| format!("{start}, which is taken"))
}

fn refusal(problems: &specsmith_spec::Problems) -> Failure {
    Failure::new(format!("the server's tools do not fit in a spec.\n{problems}"))
}

/// Always leaves less of the draft than there was, so that mending ends.
fn give_up(draft: &mut Draft, path: &[String], reason: &str) {
    let Some((key, owner)) = path.split_last() else { return };
    // A resource is nothing without its URI.
    if owner.len() == 2 && owner[0] == "resources" && key == "uri" {
        return give_up(draft, owner, reason);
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

/// False if it took any value already.
fn loosen(schema: &mut Value) -> bool {
    if *schema == "any" || schema["type"] == "any" {
        return false;
    }
    match schema {
        Value::Object(keys) => {
            keys.retain(|key, _| OF_FIELDS.contains(&key.as_str()));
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
