//! Limits on the size of schemas, so that no spec can exhaust the generator's memory.

use std::collections::HashMap;
use std::iter::Sum;

use specsmith_yaml::Report;

use crate::{Choice, DeclaredType, Field, Type};

/// How deeply types may nest. Naming a declared type counts as one level.
pub const MAX_TYPE_DEPTH: usize = 24;
/// Types are expanded inline, so a short chain of types that each use the next twice grows
/// exponentially.
const MAX_TYPE_BYTES: usize = 1 << 20;
/// The size of all of a spec's schemas together, with their types written out.
const MAX_TOTAL_BYTES: usize = 16 << 20;
const SCHEMA_OVERHEAD: usize = 32;

/// The size and depth of a type once the types that it names are written out.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub bytes: usize,
    pub depth: usize,
    pub is_recursive: bool,
}

/// Remembers the extent of each declared type, so that none is walked twice.
#[derive(Default)]
pub struct Extents {
    declared: HashMap<String, Extent>,
    /// The total size of the recursive types.
    recursive_bytes: usize,
    spent: usize,
}

impl Extents {
    pub fn record(&mut self, declared: &DeclaredType) {
        let extent = self.of(&declared.ty);
        self.declared.insert(declared.name.clone(), Extent { depth: extent.depth + 1, ..extent });
    }

    pub fn record_recursion(&mut self, name: &str) {
        self.recursive_bytes += self.declared.get(name).map_or(0, |extent| extent.bytes);
    }

    /// An upper bound on the size of the `$defs` that a schema of this extent needs for recursive
    /// types.
    pub fn definitions(&self, extent: Extent) -> usize {
        if extent.is_recursive { self.recursive_bytes } else { 0 }
    }

    /// Counts `bytes` of output, and returns whether the spec is still within its limit.
    pub fn spend(&mut self, bytes: usize, at: usize, report: &mut Report) -> bool {
        let before = self.spent;
        self.spent = before.saturating_add(bytes);
        if before <= MAX_TOTAL_BYTES && self.spent > MAX_TOTAL_BYTES {
            let message = format_args!(
                "the schemas pass {} MiB here, with their types written out",
                MAX_TOTAL_BYTES >> 20
            );
            report.error(
                at,
                message,
                "share smaller types, or split the spec into several servers",
            );
        }
        self.spent <= MAX_TOTAL_BYTES
    }

    pub fn of(&self, ty: &Type) -> Extent {
        let leaf = |bytes| Extent { bytes, ..Extent::default() };
        let inner = match ty {
            Type::Declared(declared) => {
                return self.declared.get(&declared.name).copied().unwrap_or_default();
            }
            Type::Recursive(_) => Extent { is_recursive: true, ..leaf(0) },
            Type::Array { items: inner, .. } | Type::Map(inner) | Type::Nullable(inner) => {
                self.of(inner)
            }
            Type::Union(union) => union.choices.iter().map(|choice| self.of(choice)).sum(),
            Type::Object(object) => self.of_fields(&object.fields),
            Type::Tagged(tagged) => {
                let parts = tagged.variants.iter().flat_map(|variant| {
                    let own = variant.name.len() + variant.description.len() + SCHEMA_OVERHEAD;
                    [leaf(own), self.of_fields(&variant.fields)]
                });
                parts.sum()
            }
            Type::Enum(choices) => {
                let size = |choice: &Choice| {
                    choice.text().len() + 3 + choice.description.as_ref().map_or(0, String::len)
                };
                leaf(choices.choices.iter().map(size).sum())
            }
            Type::String { pattern: Some(pattern), .. } => leaf(pattern.len()),
            _ => leaf(0),
        };
        Extent {
            bytes: inner.bytes.saturating_add(SCHEMA_OVERHEAD),
            depth: inner.depth + 1,
            ..inner
        }
    }

    pub fn of_fields(&self, fields: &[Field]) -> Extent {
        let of_field = |field: &Field| {
            let extent = self.of(&field.ty);
            let default = field.default.as_ref().map_or(0, |value| value.to_string().len());
            let advice = field.deprecated.as_ref().map_or(0, |why| why.to_string().len());
            let own = field.name.len() + field.description.len() + default + advice;
            Extent { bytes: extent.bytes.saturating_add(own), ..extent }
        };
        fields.iter().map(of_field).sum()
    }
}

/// The extent of sibling parts: their sizes add up, and their depth is the greatest.
impl Sum for Extent {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            bytes: sum.bytes.saturating_add(part.bytes),
            depth: sum.depth.max(part.depth),
            is_recursive: sum.is_recursive || part.is_recursive,
        })
    }
}

impl Extent {
    /// Whether it is within the limits. Reports it if not.
    pub fn fits(self, name: &str, at: usize, report: &mut Report) -> bool {
        if self.depth > MAX_TYPE_DEPTH {
            too_deep(name, at, report);
        } else if self.bytes > MAX_TYPE_BYTES {
            let message = format_args!(
                "`{name}` is larger than {} MiB with its types written out",
                MAX_TYPE_BYTES >> 20
            );
            report.error(at, message, "use fewer types within types, or `type: any` for a part");
        }
        self.depth <= MAX_TYPE_DEPTH && self.bytes <= MAX_TYPE_BYTES
    }
}

pub fn too_deep(name: &str, at: usize, report: &mut Report) {
    let message = format_args!("`{name}` nests types more than {MAX_TYPE_DEPTH} levels deep");
    report.error(at, message, "flatten it, or use `type: any` for the deep part");
}
