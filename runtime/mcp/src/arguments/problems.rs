//! Words for what is wrong with a call's arguments.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;

use super::expectation::describe;
use super::narrowing::{choice_of_kind, narrowed, schema_at};
use super::{nearest, schema_within};

const MAX_TOLD: usize = 20;
const MAX_QUOTED: usize = 64;

/// One sentence for each bad parameter.
#[derive(Default)]
pub(super) struct Problems {
    told: Vec<(String, String)>,
    has_more: bool,
}

impl Problems {
    pub fn add_violation(&mut self, error: &ValidationError<'_>, arguments: &Value, root: &Value) {
        let pointer = error.instance_path().to_string();
        let unescape = |key: &str| key.replace("~1", "/").replace("~0", "~");
        let path: Vec<_> = pointer.split('/').skip(1).map(unescape).collect();
        let schema = schema_at(&path, arguments, root);
        let inside = |key: &str| [&path[..], &[key.to_owned()]].concat();
        let value = error.instance();
        let own = narrowed(value, schema, root);
        match error.kind() {
            // What is wrong lies inside the value, so that is what the caller needs to hear.
            ValidationErrorKind::AnyOf { context }
                if (value.is_object() || value.is_array())
                    && choice_of_kind(value, schema).is_some() =>
            {
                let is_inside = |cause: &&ValidationError<'_>| {
                    cause.instance_path().to_string() != pointer
                        || !matches!(cause.kind(), ValidationErrorKind::Type { .. })
                };
                for cause in context.iter().flatten().filter(is_inside) {
                    self.add_violation(cause, arguments, root);
                }
            }
            ValidationErrorKind::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                let wanted = schema_within(own, name);
                self.add(&inside(name), || {
                    format!("is required, and must be {}.", describe(wanted))
                });
            }
            ValidationErrorKind::AdditionalProperties { unexpected } => {
                for name in unexpected {
                    self.add(&inside(name), || unknown(name, own));
                }
            }
            // With no properties declared, an unknown one is reported on the whole object.
            ValidationErrorKind::FalseSchema => self.add(&path, || "must be empty.".to_owned()),
            _ => {
                let choices = own["enum"].as_array().into_iter().flatten();
                let meant = value
                    .as_str()
                    .and_then(|sent| nearest(sent, choices.filter_map(Value::as_str)));
                self.add_mismatch(&path, value, schema, meant.map(str::to_owned));
            }
        }
    }

    pub fn add_mismatch(
        &mut self,
        path: &[String],
        value: &Value,
        schema: &Value,
        meant: Option<String>,
    ) {
        self.add(path, || {
            let hint = meant.map(|meant| format!(" Did you mean {meant:?}?")).unwrap_or_default();
            if schema["x-secret"] == true {
                return format!("must be {}.", describe(schema));
            }
            format!("must be {}, not {}.{hint}", describe(schema), summary(value))
        });
    }

    fn add(&mut self, path: &[String], predicate: impl FnOnce() -> String) {
        let subject: String = path.join(".").chars().take(2 * MAX_QUOTED).collect();
        if self.told.iter().any(|(told, _)| *told == subject) {
            return;
        }
        match self.told.len() {
            MAX_TOLD => self.has_more = true,
            _ => self.told.push((subject, predicate())),
        }
    }

    /// `whole` names the value itself.
    pub fn into_sentences(self, whole: &str) -> Option<String> {
        let mut sentences: Vec<_> = self
            .told
            .iter()
            .map(|(subject, predicate)| {
                format!("`{}` {predicate}", if subject.is_empty() { whole } else { subject })
            })
            .collect();
        if self.has_more {
            sentences.push(format!("These are the first {MAX_TOLD} problems."));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

fn unknown(name: &str, schema: &Value) -> String {
    let declared = schema["properties"].as_object().into_iter().flatten();
    let known: Vec<_> = declared.map(|(name, _)| name.as_str()).collect();
    match nearest(name, known.iter().copied()) {
        Some(meant) => format!("is not a parameter. Did you mean `{meant}`?"),
        None if known.is_empty() => "is not a parameter; there are none.".to_owned(),
        None => format!("is not a parameter; there are: {}.", known.join(", ")),
    }
}

fn summary(value: &Value) -> String {
    match value {
        Value::String(text) if text.len() > MAX_QUOTED => {
            format!("a string of {} characters", text.chars().count())
        }
        Value::Array(items) if items.len() == 1 => "an array of 1 item".to_owned(),
        Value::Array(items) => format!("an array of {} items", items.len()),
        Value::Object(_) => "an object".to_owned(),
        small => small.to_string(),
    }
}
