//! Values that may be of several types.

use std::collections::HashSet;
use std::sync::Arc;

use specsmith_yaml::Report;

use super::keys::Keys;
use super::types::Types;
use crate::{Type, Union};

impl<'a> Types<'a> {
    /// A value's JSON kind alone must tell which choice it is.
    pub fn union(&mut self, keys: Keys<'a>, path: &str, report: &mut Report) -> Option<Type> {
        let errors = report.errors();
        let (mut choices, mut kinds) = (Vec::new(), HashSet::new());
        for (index, node) in keys.list("anyOf", report).iter().enumerate() {
            let before = report.errors();
            let choice = self.element(node, &format!("{path} choice {}", index + 1), report);
            let kind = choice.json_kind().map(|kind| kind.replace("integer", "number"));
            if report.errors() > before {
                continue;
            }
            if kind.is_none() || !is_plain(&choice) {
                let fix = "use texts, numbers, booleans, and lists or maps of them, or `type: any`";
                report.error(node.at, "this cannot be a choice of `anyOf`", fix);
            } else if !kinds.insert(kind) {
                let message = "an earlier choice of `anyOf` is of the same JSON kind";
                report.error(node.at, message, "merge the two");
            }
            choices.push(choice);
        }
        if choices.len() < 2 && report.errors() == errors {
            let fix = "list them, such as `anyOf: [string, integer]`";
            report.error(keys.place("anyOf"), "`anyOf` needs two choices or more", fix);
        }
        let rust_name = self.rust_name(path, keys.at, report);
        (report.errors() == errors).then(|| Type::Union(Arc::new(Union { rust_name, choices })))
    }
}

/// Clients learn of a choice from one sentence, which has no room for fields.
fn is_plain(ty: &Type) -> bool {
    match ty.resolved() {
        Type::Array { items: inner, .. } | Type::Map(inner) => is_plain(inner),
        Type::Object(_) | Type::Union(_) => false,
        _ => true,
    }
}
