//! Writes JSON values as the text of a path, a query, a form or a header.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::table::Style;

/// Everything but the characters that have no meaning in any part of a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn escape(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, RESERVED).into()
}

/// A string without its quotes, nothing for null, and JSON for the rest.
pub fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// The items of a list, the keys and values of an object in turn, or else the value itself.
pub fn items(value: &Value) -> Vec<Cow<'_, str>> {
    match value {
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(map) => map.iter().flat_map(|(key, one)| [key.into(), text(one)]).collect(),
        other => vec![text(other)],
    }
}

/// The items, each escaped, with `separator` between them.
pub fn joined(value: &Value, separator: &str) -> String {
    items(value).iter().map(|item| escape(item)).collect::<Vec<_>>().join(separator)
}

/// The names and values of a query or a form, already escaped.
#[derive(Default)]
pub struct Pairs(pub Vec<(String, String)>);

impl Pairs {
    pub fn add(&mut self, name: &str, value: &Value, style: Style) {
        match (style, value) {
            (Style::Repeat, Value::Array(items)) => {
                items.iter().for_each(|item| self.add_text(name, &text(item)));
            }
            (Style::Repeat, Value::Object(map)) => {
                for (key, inner) in map {
                    self.add(key, inner, if inner.is_object() { Style::Json } else { style });
                }
            }
            (Style::Brackets, Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.add(&format!("{name}[{index}]"), item, style);
                }
            }
            (Style::Brackets, Value::Object(map)) => {
                map.iter().for_each(|(key, one)| self.add(&format!("{name}[{key}]"), one, style));
            }
            (Style::Repeat | Style::Brackets, _) => self.add_text(name, &text(value)),
            (Style::Json, _) => self.add_text(name, &value.to_string()),
            (Style::Comma, _) => self.0.push((escape(name).into(), joined(value, ","))),
            (Style::Space, _) => self.0.push((escape(name).into(), joined(value, "%20"))),
            (Style::Pipe, _) => self.0.push((escape(name).into(), joined(value, "%7C"))),
        }
    }

    pub fn add_text(&mut self, name: &str, text: &str) {
        self.0.push((escape(name).into(), escape(text).into()));
    }

    pub fn finish(&self) -> String {
        self.0.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
    }
}
