//! A spec's upstreams and requests, as the generator writes them. The spec's loader has checked
//! every name and template.

use std::time::Duration;

#[derive(Debug)]
pub struct Api {
    pub upstreams: &'static [Upstream],
    /// Sorted by the tool's name.
    pub operations: &'static [Operation],
}

/// In each of its texts, `{name}` stands for a setting.
#[derive(Debug)]
pub struct Upstream {
    pub name: &'static str,
    pub url: &'static str,
    /// If a name repeats, the first value whose settings are given is sent.
    pub headers: &'static [(&'static str, &'static str)],
    pub query: &'static [(&'static str, &'static str)],
    pub basic_auth: Option<&'static str>,
    pub timeout: Duration,
}

#[derive(Debug)]
pub struct Operation {
    pub tool: &'static str,
    /// An index into [`Api::upstreams`].
    pub upstream: usize,
    pub method: &'static str,
    /// Has `{name}` or `{+name}` for a parameter, and may end in a fixed query.
    pub path: &'static str,
    pub content_type: &'static str,
    pub is_read_only: bool,
    /// Whether it may be sent again when an attempt fails.
    pub is_repeatable: bool,
    pub bindings: &'static [Binding],
}

/// A parameter, its name in the request, where it goes and how it is written.
#[derive(Debug)]
pub struct Binding(pub &'static str, pub &'static str, pub Location, pub Style);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Query,
    Header,
    /// One field of the body.
    Field,
    /// The whole body.
    Body,
}

/// How a list or an object is written in a query or a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `tag=a&tag=b`. An object's keys become names of their own.
    Repeat,
    /// `tag=a,b`
    Comma,
    /// `tag=a%20b`
    Space,
    /// `tag=a%7Cb`
    Pipe,
    /// `tag[0]=a&tag[1]=b`, or `size[min]=1`
    Brackets,
    /// `tag=["a","b"]`
    Json,
}

/// Splits a template into its texts, each with the name in the braces that follow it, if any.
pub(crate) fn parts(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    template.split('}').map(|part| match part.split_once('{') {
        Some((text, name)) => (text, Some(name)),
        None => (part, None),
    })
}
