//! Resources and prompts: their rows in the table, and what their handlers take and give.

mod changes;
mod messages;
mod uri;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::changes::{Listener, MAX_SUBSCRIPTIONS};
pub use self::messages::{Message, Role};
pub use self::uri::{UriPart, UriTemplate, uri_regex};
use crate::{Reply, Result, Tool};

/// One entry of a spec's `resources`.
#[derive(Debug)]
pub struct Resource {
    pub name: &'static str,
    pub uri: UriTemplate,
    pub mime_type: &'static str,
    /// Its entry in `resources/list` or `resources/templates/list`, as compact JSON.
    pub listing: &'static str,
    pub read: &'static Tool,
    /// Checks the resource's permission, and does nothing else.
    pub watch: Tool,
    pub lister: Option<Tool>,
    /// Each parameter that a handler completes, with that handler.
    pub completers: &'static [(&'static str, Tool)],
}

/// One entry of a spec's `prompts`.
#[derive(Debug)]
pub struct Prompt {
    pub name: &'static str,
    /// Its entry in `prompts/list`, as compact JSON.
    pub listing: &'static str,
    pub get: &'static Tool,
    /// Each parameter that a handler completes, with that handler.
    pub completers: &'static [(&'static str, Tool)],
}

/// The position at which a list of resources continues. See [`Page`] for an example.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Cursor {
    /// The `next` of the page before, as a client sent it back, or `None` for the first page.
    pub after: Option<String>,
}

/// Some of the resources that fit a template. `T` holds the template's variables.
///
/// ```
/// use specsmith_mcp::{Cursor, Page};
///
/// fn list(Cursor { after, .. }: Cursor) -> Page<u64> {
///     let first = after.and_then(|last| last.parse().ok()).map_or(1, |last: u64| last + 1);
///     let entries = (first..first + 50).map(|id| (id, format!("Note {id}"))).collect();
///     Page { entries, next: Some((first + 49).to_string()) }
/// }
/// assert_eq!(list(Cursor::default()).next.as_deref(), Some("50"));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Page<T> {
    /// Each resource, with the name that a client shows for it.
    pub entries: Vec<(T, String)>,
    /// What the call for the next page will get as [`Cursor::after`], or `None` after the last.
    pub next: Option<String>,
}

/// A request to complete one parameter of a resource or a prompt.
///
/// ```
/// fn complete(input: specsmith_mcp::Completion) -> Vec<String> {
///     let fits = ["ant", "bee"].into_iter().filter(|name| name.starts_with(&input.value));
///     fits.map(String::from).collect()
/// }
/// assert_eq!(complete(Default::default()), ["ant", "bee"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Completion {
    /// What the person has typed so far.
    pub value: String,
    /// The other parameters that are filled in already. They have not been checked.
    pub arguments: BTreeMap<String, String>,
}

impl Resource {
    /// The URI of the resource that has these variables.
    pub fn uri_of(&self, variables: &impl Serialize) -> String {
        self.uri.expand(&serde_json::to_value(variables).unwrap_or_default())
    }

    pub(crate) fn is_template(&self) -> bool {
        self.uri.parts.len() > 1 || !self.uri.query.is_empty()
    }
}

/// A lister's reply. `uri` is the generated method that writes a resource's URI.
pub fn page_reply<T>(page: Page<T>, uri: fn(&T) -> String) -> Result<Reply> {
    let entries =
        page.entries.iter().map(|(variables, name)| json!({"uri": uri(variables), "name": name}));
    Reply::json(&json!({"entries": entries.collect::<Value>(), "next": page.next})).map(as_content)
}

/// An empty page, for a caller who lacks this resource's permission but may see others in the
/// same list. An unexpected error is passed on.
pub fn refused_page(refusal: crate::Error) -> Result<Reply> {
    match refusal.is_fault() {
        true => Err(refusal),
        false => Reply::json(&json!({"entries": []})).map(as_content),
    }
}

/// Marks a reply as data. A notice that a hook adds around it is for a model, and would spoil it.
pub fn as_content(mut reply: Reply) -> Reply {
    reply.checked_json = Some(reply.text.clone());
    reply
}
