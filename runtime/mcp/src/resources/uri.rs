//! From a URI to a resource's variables, and back.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;
use serde_json::{Map, Value};

/// What must be escaped in a part of a URI.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const RESERVED_IN_PATH: &AsciiSet = &RESERVED.remove(b'/');

#[derive(Debug)]
pub struct UriTemplate {
    /// As the spec writes it.
    pub text: &'static str,
    pub parts: &'static [UriPart],
    /// The variables of its query.
    pub query: &'static [&'static str],
    /// Has a group for each variable among the parts, and then one for the query.
    pub pattern: LazyLock<Regex>,
}

/// Only generated code calls this, so a server without resources does not link the compiler.
pub fn uri_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the generator writes patterns")
}

#[derive(Debug)]
pub enum UriPart {
    Text(&'static str),
    Segment(&'static str),
    Path(&'static str),
}

impl UriTemplate {
    /// The variables of `uri`, as texts, if it fits.
    pub(crate) fn variables(&self, uri: &str) -> Option<Value> {
        let captures = self.pattern.captures(uri)?;
        let mut groups = captures.iter().skip(1).flatten().map(|group| group.as_str());
        let decoded = |text| Some(percent_decode_str(text).decode_utf8().ok()?.into_owned());
        let mut variables = Map::new();
        for part in self.parts {
            if let UriPart::Segment(name) | UriPart::Path(name) = part {
                variables.insert((*name).to_owned(), decoded(groups.next()?)?.into());
            }
        }
        for pair in groups.flat_map(|query| query.split('&')).filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            // A name that comes twice would leave it open which value is meant.
            variables.insert(decoded(name)?, decoded(value)?.into()).is_none().then_some(())?;
        }
        Some(variables.into())
    }

    /// The URI of `variables`. In a template such as `{name}.{type}`, a dot within `type` would be
    /// read as the separator, so the values' punctuation is then escaped too.
    pub(crate) fn expand(&self, variables: &Value) -> String {
        let usual = self.expand_escaping(variables, RESERVED, RESERVED_IN_PATH);
        let strict = self.expand_escaping(variables, NON_ALPHANUMERIC, NON_ALPHANUMERIC);
        let is_clear = usual == strict || self.variables(&usual) == self.variables(&strict);
        if is_clear { usual } else { strict }
    }

    fn expand_escaping(
        &self,
        variables: &Value,
        in_segment: &'static AsciiSet,
        in_path: &'static AsciiSet,
    ) -> String {
        let encoded = |name: &str, reserved| {
            let value = &variables[name];
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            utf8_percent_encode(&text, reserved).to_string()
        };
        let parts = self.parts.iter().map(|part| match part {
            UriPart::Text(text) => (*text).to_owned(),
            UriPart::Segment(name) => encoded(name, in_segment),
            UriPart::Path(name) => encoded(name, in_path),
        });
        let given = self.query.iter().filter(|name| !variables[**name].is_null());
        let query = given.enumerate().map(|(index, name)| {
            format!("{}{name}={}", if index == 0 { '?' } else { '&' }, encoded(name, RESERVED))
        });
        parts.chain(query).collect()
    }
}
