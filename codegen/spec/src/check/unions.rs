//! Values that may be of several types.

use std::collections::HashSet;
use std::sync::Arc;

use specsmith_yaml::Report;

use super::fields::check_name;
use super::keys::Keys;
use super::types::Types;
use crate::{Tagged, Type, Union, Variant, names};

impl<'a> Types<'a> {
    /// Reads an `anyOf` union. Its choices must have different JSON types, since the type alone
    /// selects the choice.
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
            if kind.is_none() {
                let fix = "give it one JSON kind, and put `nullable` beside `anyOf`";
                report.error(node.at, "this cannot be a choice of `anyOf`", fix);
            } else if !kinds.insert(kind) {
                let message = "an earlier choice of `anyOf` is of the same JSON kind";
                report.error(
                    node.at,
                    message,
                    "merge the two, or use `tag` and `variants` for objects",
                );
            }
            choices.push(choice);
        }
        if choices.len() < 2 && report.errors() == errors {
            let fix = "list them, such as `anyOf: [string, integer]`";
            report.error(keys.offset_of("anyOf"), "`anyOf` needs two choices or more", fix);
        }
        let rust_name = self.rust_name(path, keys.at, report);
        (report.errors() == errors).then(|| Type::Union(Arc::new(Union { rust_name, choices })))
    }

    pub fn tagged(&mut self, keys: Keys<'a>, path: &str, report: &mut Report) -> Option<Type> {
        let errors = report.errors();
        keys.require("tag", "kind", report);
        keys.require("variants", "{circle: {fields: {radius: number}}}", report);
        if keys.entry("anyOf").is_some() {
            let message = "a union with a `tag` has `variants`, not `anyOf`";
            report.error(keys.offset_of("anyOf"), message, "remove one or the other");
        }
        let tag =
            keys.text("tag", report).filter(|tag| check_name(tag, keys.offset_of("tag"), report));
        let written = keys.mapping("variants", "circle: {fields: …}", report);
        if written.names().next().is_none() && report.errors() == errors {
            report.error(keys.offset_of("variants"), "`variants` is empty", "list at least one");
        }
        let rust_names = names::distinct(&written.names().collect::<Vec<_>>(), names::camel);
        let mut variants = Vec::new();
        for ((name, entry), rust_name) in written.iter().zip(rust_names) {
            let keys = match entry.value.is_null() {
                true => Some(Keys::empty(entry.at)),
                false => Keys::of(&entry.value, "a variant", "fields: {radius: number}", report),
            };
            let Some(keys) = keys else { continue };
            keys.allow(&["description", "fields"], "a variant", report);
            let fields = keys.mapping("fields", "radius: number", report);
            if let Some((tag, field)) = tag.as_ref().and_then(|tag| Some((tag, fields.entry(tag)?)))
            {
                let message = format_args!("`{tag}` is the tag, which every variant has already");
                report.error(field.at, message, "remove or rename it");
            }
            variants.push(Variant {
                name: name.to_owned(),
                description: keys.text("description", report).unwrap_or_default(),
                fields: self.fields(fields, &format!("{path} {rust_name}"), report),
                rust_name,
            });
        }
        let rust_name = self.rust_name(path, keys.at, report);
        let tagged = Tagged { rust_name, tag: tag?, variants };
        (report.errors() == errors).then(|| Type::Tagged(Arc::new(tagged)))
    }
}
