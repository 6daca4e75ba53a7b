//! Resources and prompts.

use std::collections::HashSet;

use specsmith_yaml::Report;

use super::keys::{Keys, suggestion};
use super::namespace::Namespace;
use super::tools::{Kind, Tools};
use crate::{Field, Output, Prompt, Resource, Tool, Type, UriTemplate, names};

const PROMPT_KEYS: &[&str] = &[
    "description",
    "title",
    "deprecated",
    "cli",
    "permission",
    "errors",
    "asks",
    "uses",
    "input",
    "output",
    "complete",
];
const MORE_RESOURCE_KEYS: &[&str] = &["uri", "mime_type", "list"];

impl<'a> Tools<'a> {
    pub fn resources(&mut self, spec: Keys<'a>, report: &mut Report) -> Vec<Resource> {
        let written = spec.mapping("resources", "guide: {uri: notes://guide, …}", report);
        let known = [PROMPT_KEYS, MORE_RESOURCE_KEYS].concat();
        let mut patterns = Namespace::new("the URIs that match", &[]);
        let mut resources = Vec::new();
        for (name, entry) in written.iter() {
            let errors = report.errors();
            let Some(mut handler) = self.handler(Kind::Resource, name, entry, &known, report)
            else {
                continue;
            };
            let (keys, is_error_free) = (Keys::within(&entry.value), report.errors() == errors);
            let Some(uri) = read_uri(keys, report) else { continue };
            patterns.claim(&uri.pattern(), name, keys.offset_of("uri"), report);
            if is_error_free {
                bind_variables(&uri, &mut handler.input, keys.offset_of("uri"), report);
            }
            let is_listed = keys.flag("list", report).unwrap_or(false);
            if is_listed && handler.input.is_empty() && is_error_free {
                let message = "a resource without variables is always listed";
                report.error(keys.offset_of("list"), message, "remove `list`");
            } else if is_listed {
                self.methods.claim(
                    &names::lister(&handler.name),
                    name,
                    keys.offset_of("list"),
                    report,
                );
            }
            resources.push(Resource {
                name: name.to_owned(),
                uri,
                mime_type: mime_type(&handler.output, keys, report),
                is_listed,
                completed: self.completed(&handler, keys, report),
                handler,
            });
        }
        resources
    }

    pub fn prompts(&mut self, spec: Keys<'a>, report: &mut Report) -> Vec<Prompt> {
        let written = spec.mapping("prompts", "review: {description: Review a note.}", report);
        let mut prompts = Vec::new();
        for (name, entry) in written.iter() {
            if let Some(handler) = self.handler(Kind::Prompt, name, entry, PROMPT_KEYS, report) {
                let completed = self.completed(&handler, Keys::within(&entry.value), report);
                prompts.push(Prompt { name: name.to_owned(), completed, handler });
            }
        }
        prompts
    }

    fn completed(&mut self, handler: &Tool, keys: Keys, report: &mut Report) -> Vec<String> {
        let mut completed = Vec::new();
        for (name, at) in keys.texts("complete", report) {
            let Some(field) = handler.input.iter().find(|field| field.name == name) else {
                let fix = suggestion(name, handler.input.iter().map(|field| field.name.as_str()));
                report.error(at, format_args!("`{name}` is not a parameter"), fix);
                continue;
            };
            self.methods.claim(
                &names::completer(&handler.name, &field.rust_name),
                name,
                at,
                report,
            );
            completed.push(name.to_owned());
        }
        completed
    }
}

fn read_uri(keys: Keys, report: &mut Report) -> Option<UriTemplate> {
    keys.require("uri", "notes://notes/{id}", report);
    let template = UriTemplate::parse(&keys.text("uri", report)?).map_err(|reason| {
        let fix = "write one such as `notes://notes/{id}`, `file:///{+path}` or `notes://find{?text,tag}`";
        report.error(keys.offset_of("uri"), format_args!("`uri` cannot be used: {reason}"), fix);
    });
    template.ok()
}

/// Checks that the parameters are exactly the template's variables, and makes those in the path
/// required.
fn bind_variables(uri: &UriTemplate, input: &mut [Field], at: usize, report: &mut Report) {
    let mut named = HashSet::new();
    let in_query = uri.query.iter().map(|name| (name.as_str(), false));
    for (name, is_in_path) in uri.variables().map(|name| (name, true)).chain(in_query) {
        let Some(field) = input.iter_mut().find(|field| field.name == name) else {
            let fix = "declare it under `input`, or name it in `uses`";
            report.error(at, format_args!("the variable `{name}` is not a parameter"), fix);
            continue;
        };
        let is_scalar =
            field.ty.json_kind().is_some_and(|kind| !["array", "object"].contains(&kind));
        if !named.insert(name) {
            report.error(at, format_args!("`uri` has `{name}` twice"), "remove or rename one");
        } else if !is_scalar || field.nullable || field.clearable {
            let fix = "make it a text, a number, a boolean or a date, without null";
            report.error(at, format_args!("a URI cannot hold `{name}`"), fix);
        } else if is_in_path {
            (field.required, field.default) = (true, None);
        }
    }
    for Field { name, .. } in input.iter().filter(|field| !named.contains(field.name.as_str())) {
        let fix = format_args!("add `{{{name}}}` to it, or `{{?{name}}}` at its end");
        report.error(at, format_args!("`uri` lacks the parameter `{name}`"), fix);
    }
}

fn mime_type(output: &Output, keys: Keys, report: &mut Report) -> String {
    let usual = match output {
        Output::Json(ty) if matches!(ty.resolved(), Type::Bytes) => "application/octet-stream",
        Output::Json(_) => "application/json",
        Output::Text => "text/plain",
        Output::Content | Output::Messages => {
            let fix = "write `text`, `bytes` or a schema";
            report.error(keys.offset_of("output"), "a resource cannot be `content`", fix);
            ""
        }
    };
    let given = keys.text("mime_type", report);
    if let Some(text) = given.as_ref().filter(|text| !text.contains('/')) {
        let message = format_args!("`{text}` is not a MIME type");
        report.error(keys.offset_of("mime_type"), message, "write one such as `text/markdown`");
    }
    given.unwrap_or_else(|| usual.to_owned())
}
