//! Drafts a spec from an OpenAPI document: a tool with `http` for each operation.

mod document;
mod flatten;
mod naming;
mod operation;
mod simplify;
mod upstreams;

use std::path::Path;

use serde_json::{Map, Value, json};
use specsmith_spec::names::nearest;

use self::document::{Document, Operation};
use self::upstreams::Upstreams;
use super::draft::{Draft, within};
use super::repair;
use super::tools::text;
use crate::failure::{Failure, Result};

/// Which operations to import. With neither, all are.
#[derive(clap::Args, Default)]
pub struct Selection {
    /// With --openapi: import the operations that have this tag
    #[arg(long, conflicts_with_all = ["command", "url"], value_delimiter = ',')]
    tag: Vec<String>,
    /// With --openapi: import this operation, by its id or its tool's name
    #[arg(long, conflicts_with_all = ["command", "url"], value_delimiter = ',', value_name = "OPERATION")]
    only: Vec<String>,
}

/// The draft, and how many operations were selected for it.
pub fn draft(file: &Path, name: Option<&str>, selection: &Selection) -> Result<(Draft, usize)> {
    let document = Document::read(file)?;
    let mut draft = Draft { spec: head(&document.0["info"], name), ..Draft::default() };
    let operations = selection.apply(document.operations(&mut draft))?;
    if document.0["webhooks"].as_object().is_some_and(|hooks| !hooks.is_empty()) {
        draft.note(&[], "the webhooks are left out, since the API calls those itself");
    }
    let upstreams = Upstreams::new(&document, &operations, &mut draft);
    let mut tools = Map::new();
    for (index, operation) in operations.iter().enumerate() {
        let path = within(&["tools".into()], &operation.tool);
        let mut own = Draft::default();
        match operation::tool(&document, operation, upstreams.of(index), &path, &mut own) {
            Ok(tool) => {
                tools.extend(checked(&operation.tool, tool, &draft, &mut own));
                draft.notes.append(&mut own.notes);
            }
            Err(reason) => draft.note(&path, format!("{operation} is left out: {reason}")),
        }
    }
    draft.spec["tools"] = tools.into();
    Ok((draft, operations.len()))
}

fn head(info: &Value, name: Option<&str>) -> Value {
    let title = text(&info["title"]).unwrap_or("an HTTP API");
    let version = match &info["version"] {
        Value::Number(number) => number.to_string(),
        other => text(other).unwrap_or("0.1.0").to_owned(),
    };
    json!({
        "format": 1,
        "name": name.map_or_else(|| naming::server(title), str::to_owned),
        "version": version,
        "description": text(&info["summary"]).map_or_else(|| format!("Tools for {title}."), String::from),
    })
}

/// Repairs one tool in a spec of its own. The loader reports only a few problems at a time, so
/// repairing the whole spec at once would take quadratic time.
fn checked(name: &str, tool: Value, head: &Draft, own: &mut Draft) -> Option<(String, Value)> {
    own.spec = head.spec.clone();
    own.spec["tools"] = json!({name: tool});
    // What cannot be repaired here is reported with the whole spec.
    let _ = repair::until_accepted(own);
    Some((name.to_owned(), own.spec.get_mut("tools")?.get_mut(name)?.take()))
}

impl Selection {
    fn apply<'a>(&self, mut operations: Vec<Operation<'a>>) -> Result<Vec<Operation<'a>>> {
        let has_tag = |one: &Operation, tag: &String| {
            one.tags().any(|own| own.eq_ignore_ascii_case(tag.trim()))
        };
        let is_named = |one: &Operation, name: &String| {
            one.tool == name.trim() || one.id() == Some(name.trim())
        };
        if let Some(tag) =
            self.tag.iter().find(|tag| !operations.iter().any(|one| has_tag(one, tag)))
        {
            let mut tags: Vec<_> = operations.iter().flat_map(Operation::tags).collect();
            tags.sort_unstable();
            tags.dedup();
            let known = if tags.is_empty() { "none".to_owned() } else { tags.join(", ") };
            return Err(unknown(format!(
                "no operation has the tag {tag:?}. The document's tags: {known}"
            )));
        }
        if let Some(name) =
            self.only.iter().find(|name| !operations.iter().any(|one| is_named(one, name)))
        {
            let names = operations.iter().flat_map(|one| [Some(one.tool.as_str()), one.id()]);
            let fix = match nearest(name, names.flatten()) {
                Some(meant) => format!("Did you mean {meant}?"),
                None => "Give an operationId, or import without --only to see the names.".into(),
            };
            return Err(unknown(format!("no operation is named {name:?}. {fix}")));
        }
        if !self.tag.is_empty() || !self.only.is_empty() {
            operations.retain(|one| {
                self.tag.iter().any(|tag| has_tag(one, tag))
                    || self.only.iter().any(|name| is_named(one, name))
            });
        }
        if operations.is_empty() {
            return Err(Failure::new("the document has no operations under `paths`"));
        }
        Ok(operations)
    }
}

fn unknown(message: String) -> Failure {
    Failure::new(super::draft::printable(&message))
}
