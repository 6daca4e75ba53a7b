//! Warnings about specs that are valid but work badly with some clients. These checks run only on a
//! spec without errors.

use std::collections::HashSet;

use serde_json::Value;
use specsmith_yaml::{Node, Report};

use super::keys::Keys;
use crate::{Spec, Tool};

const MAX_PROSE: usize = 2048;
/// Claude Code's limit. Cursor's, 60, is looser.
const MAX_FULL_NAME: usize = 64 - "mcp____".len();
const MAX_LISTED_SCHEMA_BYTES: usize = 4000;
const MAX_RESULT: u64 = 40_000;

/// Warns about anything that real clients reject or truncate.
pub fn of_clients(spec: &Spec, root: &Node, report: &mut Report) {
    let root = Keys::within(root);
    prose(root, "instructions", report);
    let tools = root.mapping("tools", "", report);
    for tool in spec.tools.iter().filter(|tool| tool.mcp) {
        let Some(entry) = tools.entry(&tool.name) else { continue };
        let keys = Keys::within(&entry.value);
        prose(keys, "description", report);
        full_name(&spec.name, tool, entry.at, report);
        input(tool, entry.at, report);
        result(tool, keys.offset_of("output"), report);
    }
}

fn prose(keys: Keys, key: &str, report: &mut Report) {
    let length = keys.get(key).and_then(Node::as_str).map_or(0, |text| text.trim().chars().count());
    if length > MAX_PROSE {
        let message =
            format_args!("`{key}` has {length} characters, and Claude Code keeps {MAX_PROSE}");
        report.warn(keys.offset_of(key), message, "shorten it");
    }
}

fn full_name(server: &str, Tool { name, .. }: &Tool, at: usize, report: &mut Report) {
    let length = server.len() + name.len();
    if length > MAX_FULL_NAME {
        let message = format_args!(
            "`{server}` and `{name}` have {length} characters together, and some clients take only {MAX_FULL_NAME}"
        );
        report.warn(at, message, "shorten either name");
    }
}

fn input(tool: &Tool, at: usize, report: &mut Report) {
    let name = &tool.name;
    let schema = &tool.listing()["inputSchema"];
    let bytes = schema.to_string().len();
    if bytes > MAX_LISTED_SCHEMA_BYTES {
        let message = format_args!(
            "the schema of `{name}` has {bytes} bytes, and Codex drops its descriptions past about {MAX_LISTED_SCHEMA_BYTES}"
        );
        report.warn(at, message, "shorten the descriptions, or split the tool");
    }
}

fn result(tool: &Tool, at: usize, report: &mut Report) {
    let length = tool.output_schema().as_ref().map_or(0, allowed_length);
    if length > MAX_RESULT {
        let message = format_args!(
            "the limits of `{}` allow a result of {length} characters or more; Gemini CLI keeps {MAX_RESULT}, and Claude Code 25000 tokens",
            tool.name
        );
        report.warn(at, message, "lower `maxLength` or `maxItems`, and return the rest in pages");
    }
}

/// The length of a value that reaches every stated limit. A part with no limit counts as one
/// character.
fn allowed_length(schema: &Value) -> u64 {
    if let Some(options) = schema["anyOf"].as_array() {
        options.iter().map(allowed_length).max().unwrap_or(1)
    } else if let Some(fields) = schema["properties"].as_object() {
        let field =
            |(name, field): (&String, _)| allowed_length(field).saturating_add(name.len() as u64);
        fields.iter().map(field).fold(1, u64::saturating_add)
    } else if let Some(items) = schema.get("items") {
        schema["maxItems"].as_u64().unwrap_or(1).saturating_mul(allowed_length(items))
    } else {
        schema["maxLength"].as_u64().unwrap_or(1)
    }
}

/// Warns of each parameter and field that has no description, once, where it is written.
pub fn of_descriptions(spec: &Spec, root: &Node, report: &mut Report) {
    let root = Keys::within(root);
    let described = spec.types.iter().filter(|declared| !declared.description.is_empty());
    let described = described.map(|declared| declared.name.as_str()).collect();
    let search = Undescribed { described };
    for (_, entry) in root.mapping("types", "", report).iter() {
        search.schema(&entry.value, report);
    }
    search.members(root, "parameters", "parameter", report);
    search.members(root, "settings", "setting", report);
    let sections = ["tools", "resources", "prompts"].map(|key| root.mapping(key, "", report));
    for (_, entry) in sections.iter().flat_map(|section| section.iter()) {
        let tool = Keys::within(&entry.value);
        search.members(tool, "input", "parameter", report);
        tool.get("output").into_iter().for_each(|output| search.schema(output, report));
    }
}

struct Undescribed<'a> {
    /// The declared types that have a description, which a field of that type inherits.
    described: HashSet<&'a str>,
}

impl Undescribed<'_> {
    fn members(&self, owner: Keys, section: &str, noun: &str, report: &mut Report) {
        for (name, entry) in owner.mapping(section, "", report).iter() {
            let keys = Keys::within(&entry.value);
            let ty = keys.get("type").unwrap_or(&entry.value).as_str();
            if keys.get("description").is_none()
                && !ty.is_some_and(|ty| self.described.contains(ty))
            {
                let message = format_args!("the {noun} `{name}` has no description");
                report.warn(
                    entry.at,
                    message,
                    "add `description`, or a model must guess its meaning",
                );
            }
            self.schema(&entry.value, report);
        }
    }

    fn schema(&self, node: &Node, report: &mut Report) {
        let keys = Keys::within(node);
        self.members(keys, "fields", "field", report);
        for (_, variant) in keys.mapping("variants", "", report).iter() {
            self.schema(&variant.value, report);
        }
        for inner in ["items", "additionalProperties"].into_iter().filter_map(|key| keys.get(key)) {
            self.schema(inner, report);
        }
    }
}
