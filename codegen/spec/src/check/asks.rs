//! The questions that a handler may ask the user.

use std::sync::Arc;

use specsmith_yaml::Report;

use super::keys::{Keys, suggestion};
use super::types::Types;
use crate::{DeclaredType, Field, Type};

impl<'a> Types<'a> {
    pub fn questions(&mut self, keys: Keys<'a>, report: &mut Report) -> Vec<Arc<DeclaredType>> {
        let mut questions = Vec::new();
        for (name, at) in keys.texts("asks", report) {
            if !self.is_declared(name) {
                let fix = suggestion(name, self.declarations.names());
                report.error(at, format_args!("`{name}` is not among the spec's `types`"), fix);
                continue;
            }
            let Some(declared) = self.declared(name, report) else { continue };
            if declared.fields().is_empty() {
                let message = format_args!("`{name}` cannot be a question, which needs `fields`");
                report.error(at, message, "give it some, or use `confirm` for a yes or no");
            } else if let Some(field) = declared.fields().iter().find(|field| !fits_a_form(field)) {
                let message = format_args!("a client's form cannot show `{name}.{}`", field.name);
                let fix = "use texts, numbers, booleans, dates, enums of texts and lists of those \
                           enums, without null";
                report.error(at, message, fix);
            }
            questions.push(declared);
        }
        questions
    }
}

fn fits_a_form(field: &Field) -> bool {
    let is_choice =
        |ty: &Type| matches!(ty.resolved(), Type::Enum(choices) if !choices.is_integer());
    let fits = match field.ty.resolved() {
        Type::String { .. } | Type::Integer(_) | Type::Number(_) | Type::Boolean => true,
        Type::Duration(_) | Type::Date | Type::DateTime => true,
        Type::Array { items, .. } => is_choice(items),
        other => is_choice(other),
    };
    fits && !field.nullable && !field.clearable
}

/// The text of `confirm`, in which each `{name}` must be a parameter that every call has.
pub fn confirmation(keys: Keys, input: &[Field], report: &mut Report) -> Option<String> {
    let node = keys.get("confirm")?;
    if node.as_str().is_none() {
        let fix = "write the question, such as `confirm: Delete it for good?`";
        report.error(node.at, format_args!("`confirm` cannot be {node}"), fix);
        return None;
    }
    let text = keys.text("confirm", report)?;
    let named = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    for name in named {
        match input.iter().find(|field| field.name == name) {
            Some(field) if field.required || field.default.is_some() => {}
            Some(_) => {
                let message = format_args!("`confirm` shows `{name}`, which a call may leave out");
                report.error(node.at, message, "make it required, or give it a default");
            }
            None => {
                let fix = suggestion(name, input.iter().map(|field| field.name.as_str()));
                report.error(node.at, format_args!("`{{{name}}}` is not a parameter"), fix);
            }
        }
    }
    Some(text)
}
