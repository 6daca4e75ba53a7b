//! The reference pages of resources and prompts.

use serde_json::Value;
use specsmith_spec::{Output, Prompt, Resource, Spec, Tool};
use specsmith_transcript::Exchange;

use super::example::Examples;
use super::markdown::{Markdown, code};
use super::{tool_page, usage};

pub fn resource(spec: &Spec, resource: &Resource, examples: &Examples) -> String {
    let Resource { name, uri, mime_type, handler, .. } = resource;
    let mut page = tool_page::opening(name, handler);
    let mut facts =
        vec![format!("**A resource** at {}, of type {}.", code(&uri.text), code(mime_type))];
    if resource.is_listed {
        facts.push("`resources/list` names each one.".to_owned());
    }
    describe(&mut page, facts, handler, &resource.completed);
    if matches!(handler.output, Output::Json(_)) && !resource.is_binary() {
        tool_page::output(&mut page, handler);
    }
    let fits = uri.matcher();
    let example =
        examples.request("resources/read", |sent| sent["uri"].as_str().is_some_and(&fits));
    finish(page, spec, handler, example)
}

pub fn prompt(spec: &Spec, prompt: &Prompt, examples: &Examples) -> String {
    let Prompt { name, handler, completed, .. } = prompt;
    let mut page = tool_page::opening(name, handler);
    describe(
        &mut page,
        vec!["**A prompt**, which a person picks in their client.".into()],
        handler,
        completed,
    );
    finish(
        page,
        spec,
        handler,
        examples.request("prompts/get", |sent: &Value| sent["name"] == **name),
    )
}

fn describe(page: &mut Markdown, mut facts: Vec<String>, handler: &Tool, completed: &[String]) {
    facts.extend(tool_page::permission(handler));
    if !completed.is_empty() {
        let names: Vec<_> = completed.iter().map(|name| code(name)).collect();
        facts.push(format!("A client can complete {}.", names.join(" and ")));
    }
    page.block(facts.join(" "));
    tool_page::parameters(page, handler);
    tool_page::questions(page, handler);
}

fn finish(mut page: Markdown, spec: &Spec, handler: &Tool, example: Option<&Exchange>) -> String {
    if !handler.errors.is_empty() {
        tool_page::errors(&mut page, spec, handler);
    }
    usage::write(&mut page, spec, handler, None);
    if let Some(exchange) = example {
        super::example::write_one(&mut page, exchange);
    }
    page.finish()
}
