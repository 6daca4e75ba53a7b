//! Types that contain themselves.

use std::collections::HashSet;
use std::sync::Arc;

use specsmith_yaml::Report;

use super::keys::Keys;
use crate::{DeclaredType, Field, Type};

/// Reports each type of which no value can be written, because it always needs another of itself.
pub fn check_finite(types: &[Arc<DeclaredType>], declarations: Keys, report: &mut Report) {
    let mut ending = HashSet::new();
    let mut waiting: Vec<_> = types.iter().collect();
    loop {
        let before = waiting.len();
        waiting.retain(|declared| !(ends(&declared.ty, &ending) && ending.insert(&*declared.name)));
        if waiting.len() == before {
            break;
        }
    }
    for DeclaredType { name, .. } in waiting.into_iter().map(Arc::as_ref) {
        let message = format_args!("`{name}` never ends: a type in it always requires itself");
        report.error(declarations.place(name), message, "make that field optional, or a list");
    }
}

/// Whether the type has a finite value, given the declared types known to have one.
fn ends(ty: &Type, ending: &HashSet<&str>) -> bool {
    let all_end = |fields: &[Field]| {
        fields.iter().all(|field| !field.required || field.nullable || ends(&field.ty, ending))
    };
    match ty {
        Type::Declared(declared) => ending.contains(&*declared.name) || ends(&declared.ty, ending),
        Type::Recursive(recursion) => ending.contains(&*recursion.name),
        Type::Array { items, length, .. } => {
            length.minimum.is_none_or(|minimum| minimum == 0) || ends(items, ending)
        }
        Type::Object(object) => all_end(&object.fields),
        Type::Tagged(tagged) => tagged.variants.iter().any(|variant| all_end(&variant.fields)),
        Type::Union(union) => union.choices.iter().any(|choice| ends(choice, ending)),
        _ => true,
    }
}
