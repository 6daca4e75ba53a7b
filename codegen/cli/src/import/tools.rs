//! Drafts the top of the spec and each tool.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use specsmith_client::Listing;

use super::draft::{Draft, Path, within};
use super::schemas::{Reader, Side};

const READ_KEYS: &[&str] =
    &["name", "title", "description", "inputSchema", "outputSchema", "annotations"];
const MAX_NAME_LENGTH: usize = 64;
/// References are expanded inline, so without a limit a short listing could produce an enormous
/// spec.
const MAX_REFERENCED_BYTES: usize = 4 << 20;
/// The loader refuses a schema that is larger than this in any case.
const MAX_REFERENCED_BYTES_PER_TOOL: usize = 1 << 20;

pub fn draft(listing: &Listing) -> Draft {
    let mut draft = Draft::default();
    let given = text(&listing.server["name"]).unwrap_or("server");
    let name = usable_name(given);
    if name != given {
        draft.note(&["name".into()], format!("the server calls itself {given}"));
    }
    let description = text(&listing.server["description"]).map(String::from);
    draft.spec = json!({
        "format": 1,
        "name": name,
        "version": text(&listing.server["version"]).unwrap_or("0.1.0"),
        "description": description.unwrap_or_else(|| format!("The tools of {name}.")),
    });
    if let Some(instructions) = text(&listing.instructions) {
        draft.spec["instructions"] = instructions.into();
    }
    note_the_rest(listing, &mut draft);

    let (mut tools, mut budget) = (Map::new(), MAX_REFERENCED_BYTES);
    for listed in &listing.tools {
        let given = listed["name"].as_str().unwrap_or_default();
        let name = usable_name(given);
        let path: Path = vec!["tools".into(), name.clone()];
        if given.is_empty() || tools.contains_key(&name) {
            draft.note(&path[..1], format!("{given:?} is left out: its name is empty or taken"));
            continue;
        }
        if name != given {
            draft.note(&path, format!("renamed from {given}, which a spec cannot use"));
        }
        let share = budget.min(MAX_REFERENCED_BYTES_PER_TOOL);
        let mut unspent = share;
        tools.insert(name, tool(listed, &path, &mut draft, &mut unspent));
        budget -= share - unspent;
    }
    if !tools.is_empty() {
        draft.spec["tools"] = tools.into();
    }
    super::content::add(listing, &mut draft);
    draft
}

fn note_the_rest(listing: &Listing, draft: &mut Draft) {
    for refusal in &listing.refusals {
        draft.note(&[], refusal.to_string());
    }
    if listing.capabilities["completions"].is_object() {
        draft.note(&[], "a listing does not say which arguments are completed: add `complete`");
    }
    let keys = listing.tools.iter().filter_map(Value::as_object).flat_map(Map::keys);
    for key in keys.filter(|key| !READ_KEYS.contains(&key.as_str())).collect::<BTreeSet<_>>() {
        draft.note(&[], format!("the `{key}` of tools is left out"));
    }
}

/// A new entry at `path`, with the title and the description of a listed one.
pub fn described(listed: &Value, path: &[String], draft: &mut Draft) -> Value {
    let mut entry = json!({});
    if let Some(title) = text(&listed["title"]).or(text(&listed["annotations"]["title"])) {
        entry["title"] = title.into();
    }
    entry["description"] = Value::from(text(&listed["description"]).unwrap_or_else(|| {
        draft.note(&within(path, "description"), "the server gives none; write one");
        &path[1]
    }));
    entry
}

fn tool(listed: &Value, path: &[String], draft: &mut Draft, budget: &mut usize) -> Value {
    let hints = &listed["annotations"];
    let mut tool = described(listed, path, draft);
    tool["effect"] = match (hints["readOnlyHint"].as_bool(), hints["destructiveHint"].as_bool()) {
        (Some(true), _) => "read".into(),
        (_, Some(false)) => "write".into(),
        _ => "destructive".into(),
    };
    for (key, hint) in [("idempotent", "idempotentHint"), ("open_world", "openWorldHint")] {
        if let Some(hint) = hints[hint].as_bool() {
            tool[key] = hint.into();
        }
    }
    if ["help", "completions", "resource", "prompt"].contains(&path[1].to_lowercase().as_str()) {
        tool["cli"] = format!("run-{}", path[1]).into();
    }
    let input = Reader::new(&path[1], &listed["inputSchema"], Side::Input, draft, budget)
        .parameters(&within(path, "input"));
    if !input.is_empty() {
        tool["input"] = input.into();
    }
    if let root @ Value::Object(_) = &listed["outputSchema"] {
        tool["output"] = Reader::new(&path[1], root, Side::Output, draft, budget)
            .element(root, &within(path, "output"));
        tool["structured"] = true.into();
    }
    tool
}

pub fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

pub fn usable_name(given: &str) -> String {
    let name = given.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
    let prefix = if name.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "x" };
    prefix.chars().chain(name.chars()).take(MAX_NAME_LENGTH).collect()
}
