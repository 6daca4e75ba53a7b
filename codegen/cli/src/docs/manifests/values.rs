//! Replaces one value of a JSON or TOML file, and leaves every other byte as its author wrote it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;
use specsmith_spec::Spec;
use toml::de::{DeTable, DeValue};

use super::settings;
use crate::docs::sources::has_extension;

pub fn expand(template: &str, spec: &Spec) -> Result<Value, String> {
    if template == "{tools}" {
        return Ok(spec.tools.iter().filter(|tool| tool.mcp).map(|tool| &*tool.name).collect());
    }
    if let Some(settings) = settings::expand(template, spec) {
        return Ok(settings);
    }
    let mut pieces = template.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (fact, rest) = match piece.split_once('}') {
            // The client's own variable, such as `${HOME}`.
            _ if text.ends_with('$') => ("{", piece),
            Some(("name", rest)) => (&*spec.name, rest),
            Some(("version", rest)) => (&*spec.version, rest),
            Some(("description", rest)) => (&*spec.description, rest),
            Some(("command", rest)) => (&*spec.command, rest),
            _ => {
                let known = "{name}, {version}, {description} and {command}, or be {tools}, {settings}, \
                             {gemini_settings}, {env} or {variables} alone";
                return Err(format!("{template:?} is no template; one may hold {known}"));
            }
        };
        text.extend([fact, rest]);
    }
    Ok(text.into())
}

/// The file's new text, or `None` if it has that value already.
pub fn set(
    file: &Path,
    text: &str,
    pointer: &str,
    value: &Value,
) -> Result<Option<String>, String> {
    let body = text.trim_start_matches('\u{feff}');
    let keys: Vec<_> =
        pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
    let (document, span): (Value, _) = if has_extension(file, "toml") {
        (toml::from_str(body).map_err(|why| why.to_string())?, toml_span(body, &keys))
    } else {
        let document =
            serde_json::from_str(body).map_err(|why| format!("it is not JSON: {why}"))?;
        (document, json_span(body, &keys))
    };
    match (document.pointer(pointer), span) {
        (Some(found), _) if found == value => Ok(None),
        _ if has_extension(file, "toml") && (value.is_object() || value[0].is_object()) => {
            Err("that template is for JSON files; use {variables}".to_owned())
        }
        (Some(found), Some(span)) if is_like(found, value) => {
            let mark = &text[..text.len() - body.len()];
            // A JSON string or list of strings is also valid TOML.
            Ok(Some(format!("{mark}{}{value}{}", &body[..span.start], &body[span.end..])))
        }
        _ => {
            let kind = match value {
                Value::String(_) => "string",
                Value::Object(_) => "object",
                _ if value[0].is_object() => "list of objects",
                _ => "list of strings",
            };
            Err(format!("there is no {kind} there; add one, or correct the pointer"))
        }
    }
}

fn is_like(found: &Value, wanted: &Value) -> bool {
    match found {
        Value::Array(items) => {
            let is_alike = if wanted[0].is_object() { Value::is_object } else { Value::is_string };
            wanted.is_array() && items.iter().all(is_alike)
        }
        Value::Object(entries) => wanted.is_object() && entries.values().all(Value::is_string),
        other => other.is_string() && wanted.is_string(),
    }
}

fn json_span(text: &str, keys: &[String]) -> Option<Range<usize>> {
    let mut part = text.trim();
    for key in keys {
        let child: &RawValue = if part.starts_with('[') {
            serde_json::from_str::<Vec<_>>(part).ok()?.into_iter().nth(key.parse().ok()?)?
        } else {
            serde_json::from_str::<HashMap<String, _>>(part).ok()?.remove(key)?
        };
        part = child.get();
    }
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + part.len())
}

fn toml_span(text: &str, keys: &[String]) -> Option<Range<usize>> {
    let top = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut part, mut span) = (&top, None);
    for key in keys {
        let child = match part {
            DeValue::Array(items) => items.get(key.parse::<usize>().ok()?)?,
            table => table.get(key.as_str())?,
        };
        (part, span) = (child.get_ref(), Some(child.span()));
    }
    span
}
