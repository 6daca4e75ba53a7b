//! Drafts the resources and the prompts.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use specsmith_client::Listing;
use specsmith_spec::{UriTemplate, names};

use super::draft::{Draft, within};
use super::tools::{described, text, usable_name};

/// Each fixed resource becomes a handler. A server that lists more than this needs a template.
const MAX_FIXED_RESOURCES: usize = 100;

pub fn add(listing: &Listing, draft: &mut Draft) {
    let mut section = Section::new("resources");
    let uris = listing.templates.iter().map(|listed| (listed, listed["uriTemplate"].as_str()));
    let templates: Vec<_> = uris
        .map(|(listed, uri)| (listed, UriTemplate::parse(uri.unwrap_or_default()).ok()))
        .collect();
    let mut fixed: Vec<_> = listing.resources.iter().collect();
    for (listed, template) in &templates {
        // Listed resources that match a template are served by the template's handler, and need
        // none of their own.
        let before = fixed.len();
        if let Some(fits) = template.as_ref().map(UriTemplate::matcher) {
            fixed.retain(|resource| !fits(resource["uri"].as_str().unwrap_or_default()));
        }
        let entry = section.add(listed, draft);
        resource(entry, &listed["uriTemplate"], listed);
        let Some(template) = template else { continue };
        let in_path =
            template.variables().map(|name| (name, json!({"type": "string", "required": true})));
        let in_query = template.query.iter().map(|name| (name.as_str(), json!("string")));
        entry["input"] = in_path.chain(in_query).collect();
        if fixed.len() < before {
            entry["list"] = true.into();
        }
    }
    for listed in fixed.iter().take(MAX_FIXED_RESOURCES) {
        resource(section.add(listed, draft), &listed["uri"], listed);
    }
    if let Some(more @ 1..) = fixed.len().checked_sub(MAX_FIXED_RESOURCES) {
        draft.note(&[], format!("{more} more resources are left out: declare a template for them"));
    }
    section.finish(draft);

    let mut section = Section::new("prompts");
    for listed in &listing.prompts {
        let entry = section.add(listed, draft);
        let arguments = listed["arguments"].as_array().into_iter().flatten();
        let input: Map<_, _> = arguments.filter_map(argument).collect();
        if !input.is_empty() {
            entry["input"] = input.into();
        }
        entry["output"] = "messages".into();
    }
    section.finish(draft);
}

struct Section {
    key: &'static str,
    entries: Map<String, Value>,
    /// The Rust names used so far, which must be unique too.
    taken: HashSet<String>,
}

impl Section {
    fn new(key: &'static str) -> Self {
        Self { key, entries: Map::new(), taken: HashSet::new() }
    }

    /// Starts an entry, under the listed name or the nearest one that a spec can use.
    fn add(&mut self, listed: &Value, draft: &mut Draft) -> &mut Value {
        let given = listed["name"].as_str().unwrap_or_default();
        let base = usable_name(given);
        let mut name = base.clone();
        let mut number = self.entries.len();
        while !self.taken.insert(names::camel(&name)) {
            number += 1;
            name = format!("{base:.56}_{number}");
        }
        let path = within(&[self.key.to_owned()], &name);
        if name != given {
            draft.note(&path, format!("renamed from {given:?}, which a spec cannot use"));
        }
        self.entries.entry(name).or_insert(described(listed, &path, draft))
    }

    fn finish(self, draft: &mut Draft) {
        if !self.entries.is_empty() {
            draft.spec[self.key] = self.entries.into();
        }
    }
}

fn resource(entry: &mut Value, uri: &Value, listed: &Value) {
    entry["uri"] = uri.clone();
    let Some(mime_type) = text(&listed["mimeType"]) else { return };
    entry["mime_type"] = mime_type.into();
    let is_text = mime_type.starts_with("text/")
        || ["json", "xml", "yaml", "toml", "javascript", "sql"]
            .iter()
            .any(|kind| mime_type.contains(kind));
    if !is_text {
        entry["output"] = "bytes".into();
    }
}

fn argument(listed: &Value) -> Option<(String, Value)> {
    let mut field = json!({"type": "string"});
    if listed["required"] == true {
        field["required"] = true.into();
    }
    if let Some(description) = text(&listed["description"]) {
        field["description"] = description.into();
    }
    Some((listed["name"].as_str()?.to_owned(), field))
}
