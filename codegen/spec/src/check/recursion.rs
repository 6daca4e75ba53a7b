//! Types that contain themselves.

use std::collections::HashSet;
use std::sync::Arc;

use specsmith_yaml::Report;

use super::keys::Keys;
use crate::{DeclaredType, Field, Type};

/// Reports each type that has no finite value, because it always requires another value of itself.
pub fn check_finite(types: &[Arc<DeclaredType>], declarations: Keys, report: &mut Report) {
    let mut finite = HashSet::new();
    let mut waiting: Vec<_> = types.iter().collect();
    loop {
        let before = waiting.len();
        waiting.retain(|declared| {
            !(is_finite(&declared.ty, &finite) && finite.insert(&*declared.name))
        });
        if waiting.len() == before {
            break;
        }
    }
    for DeclaredType { name, .. } in waiting.into_iter().map(Arc::as_ref) {
        let message = format_args!("`{name}` never ends: a type in it always requires itself");
        report.error(declarations.offset_of(name), message, "make that field optional, or a list");
    }
}

/// Whether the type has a finite value, given the declared types known to have one.
fn is_finite(ty: &Type, finite: &HashSet<&str>) -> bool {
    let all_finite = |fields: &[Field]| {
        fields.iter().all(|field| !field.required || field.nullable || is_finite(&field.ty, finite))
    };
    match ty {
        Type::Declared(declared) => {
            finite.contains(&*declared.name) || is_finite(&declared.ty, finite)
        }
        Type::Recursive(recursion) => finite.contains(&*recursion.name),
        Type::Array { items, length, .. } => {
            length.minimum.is_none_or(|minimum| minimum == 0) || is_finite(items, finite)
        }
        Type::Object(object) => all_finite(&object.fields),
        Type::Tagged(tagged) => tagged.variants.iter().any(|variant| all_finite(&variant.fields)),
        Type::Union(union) => union.choices.iter().any(|choice| is_finite(choice, finite)),
        _ => true,
    }
}
