//! Checks a YAML tree and builds the model. A broken part is reported and replaced with a harmless
//! one, so that one run finds many problems and reports none twice.

mod asks;
mod commands;
pub mod comments;
mod enums;
mod fields;
mod keys;
mod limits;
mod namespace;
mod operations;
mod pattern;
mod recursion;
mod resources;
mod settings;
mod tools;
mod types;
mod unions;
mod upstreams;
mod values;
pub mod warnings;

use keys::Keys;
use namespace::Namespace;
use serde_json::Value;
use specsmith_yaml::{Node, Report};
use tools::Tools;
use types::Types;

use crate::{CallOrder, ErrorStyle, Spec, Strictness, Term, names};

const FORMAT: u64 = 1;
const KEYS: &[&str] = &[
    "format",
    "name",
    "command",
    "version",
    "description",
    "instructions",
    "errors",
    "calls",
    "error_codes",
    "permissions",
    "types",
    "parameters",
    "settings",
    "upstreams",
    "tools",
    "resources",
    "prompts",
];

pub(crate) fn spec(root: &Node, strictness: Strictness, report: &mut Report) -> Option<Spec> {
    let keys = Keys::of(root, "a spec", "format: 1", report)?;
    let known = |value: &Value| value.as_u64().filter(|&format| format > 0);
    if let Some(format) =
        keys.scalar("format", "`format: 1`", known, report).filter(|&format| format > FORMAT)
    {
        let message = format_args!(
            "this spec has format {format}, and this specsmith reads only format {FORMAT}"
        );
        report.error(keys.offset_of("format"), message, "use a newer specsmith");
        return None;
    }
    keys.allow(KEYS, "a spec", report);
    keys.require("format", "1", report);
    keys.require("name", "notes", report);
    keys.require("version", "0.1.0", report);
    keys.require("description", "Keep short notes.", report);
    let offers_more = keys.get("resources").or(keys.get("prompts")).is_some();
    if !offers_more {
        keys.require("tools", "{ping: {description: Answer pong.}}", report);
    }

    let name =
        keys.text("name", report).filter(|name| keys::name(name, keys.offset_of("name"), report));
    let command = keys.text("command", report).filter(|command| {
        command.split_whitespace().all(|word| keys::name(word, keys.offset_of("command"), report))
    });
    let name = name.unwrap_or_default();
    let styles = [("text", ErrorStyle::Text), ("json", ErrorStyle::Json)];
    let orders = [("concurrent", CallOrder::Concurrent), ("in_order", CallOrder::InOrder)];
    let error_codes = keys.mapping("error_codes", "not_found: No note has that id.", report);
    let permissions = keys.mapping("permissions", "read: See the notes.", report);
    let mut types = Types::new(keys.mapping("types", "Note: {fields: …}", report), report);
    let declared = types.declare_all(report);
    let settings = types.settings(keys, &name, report);
    let mut handlers =
        Tools::new(keys, [error_codes, permissions], types, &settings, strictness, report);
    let upstreams = handlers.upstreams(keys, &settings, report);
    let errors = report.errors();
    let mut tools = handlers.tools(keys, report);
    operations::attach(&mut tools, keys, &upstreams, report);
    let resources = handlers.resources(keys, report);
    let prompts = handlers.prompts(keys, report);
    let is_empty = tools.is_empty() && resources.is_empty() && prompts.is_empty();
    if is_empty && (offers_more || keys.get("tools").is_some()) && report.errors() == errors {
        let fix = "add one, such as `ping: {description: Answer pong.}`";
        report.error(keys.offset_of("tools"), "the spec has no tools", fix);
    }
    Some(Spec {
        command: command.unwrap_or_else(|| name.clone()),
        version: keys.text("version", report).unwrap_or_default(),
        description: keys.text("description", report).unwrap_or_default(),
        instructions: keys.text("instructions", report),
        errors: keys.choice("errors", &styles, report),
        calls: keys.choice("calls", &orders, report),
        error_codes: terms(error_codes, keys::name, report),
        permissions: terms(permissions, keys::scope, report),
        types: declared,
        settings,
        upstreams,
        tools,
        resources,
        prompts,
        warnings: Vec::new(),
        undescribed: Vec::new(),
        name,
    })
}

fn terms(
    keys: Keys,
    is_valid: fn(&str, usize, &mut Report) -> bool,
    report: &mut Report,
) -> Vec<Term> {
    let mut variants = Namespace::rust();
    let mut terms = Vec::new();
    for (name, entry) in keys.iter() {
        if is_valid(name, entry.at, report) {
            variants.claim(&names::camel(name), name, entry.at, report);
        }
        let description = keys::text(&entry.value, &format!("the meaning of `{name}`"), report);
        let description = description.unwrap_or_default().trim().to_owned();
        terms.push(Term { name: name.to_owned(), description });
    }
    terms
}
