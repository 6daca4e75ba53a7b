//! Compares the names that a skill puts in backticks with those of its server.

use std::collections::{BTreeSet, HashSet};

use pulldown_cmark::{Event, Options, Parser};
use specsmith_spec::Spec;

use crate::docs::reference::Reference;

/// The code spans that are one name.
pub fn names(skill: &str) -> BTreeSet<String> {
    code_spans(skill).filter(|span| span.chars().all(is_in_a_name)).collect()
}

/// The tools that MCP offers and the skill does not name.
pub fn left_out<'a>(named: &BTreeSet<String>, spec: &'a Spec) -> impl Iterator<Item = &'a str> {
    let missing = spec.tools.iter().filter(|tool| tool.mcp && !named.contains(&tool.name));
    missing.map(|tool| tool.name.as_str())
}

/// Returns the names that are not a tool, parameter, field, value or error code, all of which the
/// reference shows as code. Flags, numbers and capitalized names, such as variables, are ignored
/// because a spec does not declare them all.
pub fn unknown<'a>(
    named: &'a BTreeSet<String>,
    reference: &Reference,
) -> impl Iterator<Item = &'a String> {
    let mut known = HashSet::new();
    for span in reference.pages().flat_map(|page| code_spans(&page.markdown)) {
        known.extend(span.split(|c| !is_in_a_name(c)).map(String::from));
    }
    named.iter().filter(move |name| name.starts_with(char::is_lowercase) && !known.contains(*name))
}

fn code_spans(markdown: &str) -> impl Iterator<Item = String> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Code(span) => Some(span.into_string()),
        _ => None,
    })
}

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || "_-".contains(c)
}
