//! Sizes that would exhaust the generator.

use std::collections::HashMap;

use specsmith_yaml::Report;

use crate::{DeclaredType, Field, Type};

pub const DEEPEST_TYPE: usize = 24;
/// Schemas are inline, so a few types that each use the next twice make an enormous one.
const LARGEST_TYPE: usize = 1 << 20;
const LARGEST_TOTAL: usize = 16 << 20;
const SCHEMA_OVERHEAD: usize = 32;

/// What a type amounts to once the types that it names are written out.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub bytes: usize,
    pub depth: usize,
    pub has_nullable: bool,
}

/// Remembers the extent of each declared type, so that none is walked twice.
#[derive(Default)]
pub struct Extents {
    declared: HashMap<String, Extent>,
    spent: usize,
}

impl Extents {
    pub fn record(&mut self, declared: &DeclaredType) {
        let extent = self.of(&declared.ty);
        self.declared.insert(declared.name.clone(), Extent { depth: extent.depth + 1, ..extent });
    }

    /// Counts `bytes` of output, and returns whether the spec is still within its limit.
    pub fn spend(&mut self, bytes: usize, at: usize, report: &mut Report) -> bool {
        let before = self.spent;
        self.spent = before.saturating_add(bytes);
        if before <= LARGEST_TOTAL && self.spent > LARGEST_TOTAL {
            let message = format_args!(
                "the schemas pass {} MiB here, with their types written out",
                LARGEST_TOTAL >> 20
            );
            report.error(
                at,
                message,
                "share smaller types, or split the spec into several servers",
            );
        }
        self.spent <= LARGEST_TOTAL
    }

    pub fn of(&self, ty: &Type) -> Extent {
        let leaf = |bytes| Extent { bytes, ..Extent::default() };
        let inner = match ty {
            Type::Declared(declared) => {
                return self.declared.get(&declared.name).copied().unwrap_or_default();
            }
            Type::Array { items: inner, .. } | Type::Map(inner) => self.of(inner),
            Type::Union(union) => union.choices.iter().fold(leaf(0), |sum, choice| {
                let Extent { bytes, depth, .. } = self.of(choice);
                Extent { depth: depth.max(sum.depth), ..leaf(bytes.saturating_add(sum.bytes)) }
            }),
            Type::Object(object) => self.of_fields(&object.fields),
            Type::Enum(choices) => leaf(choices.values.iter().map(|value| value.len() + 3).sum()),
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
        fields.iter().fold(Extent::default(), |sum, field| {
            let extent = self.of(&field.ty);
            let default = field.default.as_ref().map_or(0, |value| value.to_string().len());
            let own = field.name.len() + field.description.len() + default;
            Extent {
                bytes: sum.bytes.saturating_add(extent.bytes).saturating_add(own),
                depth: sum.depth.max(extent.depth),
                has_nullable: sum.has_nullable || extent.has_nullable || field.nullable,
            }
        })
    }
}

impl Extent {
    /// Whether it is within the limits. Reports it if not.
    pub fn fits(self, name: &str, at: usize, report: &mut Report) -> bool {
        if self.depth > DEEPEST_TYPE {
            too_deep(name, at, report);
        } else if self.bytes > LARGEST_TYPE {
            let message = format_args!(
                "`{name}` is larger than {} MiB with its types written out",
                LARGEST_TYPE >> 20
            );
            report.error(at, message, "use fewer types within types, or `type: any` for a part");
        }
        self.depth <= DEEPEST_TYPE && self.bytes <= LARGEST_TYPE
    }
}

pub fn too_deep(name: &str, at: usize, report: &mut Report) {
    let message = format_args!("`{name}` nests types more than {DEEPEST_TYPE} levels deep");
    report.error(at, message, "flatten it, or use `type: any` for the deep part");
}
