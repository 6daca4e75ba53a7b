//! The fields of objects and the parameters of tools.

use specsmith_yaml::{Entry, Report};

use super::keys::{self, Keys};
use super::namespace::Namespace;
use super::types::Types;
use crate::{Field, Type, names};

const FIELD_KEYS: &[&str] = &["required", "default", "nullable"];
const PARAMETER_KEYS: &[&str] = &["required", "default", "nullable", "positional", "env"];

impl<'a> Types<'a> {
    pub fn fields(&mut self, keys: Keys<'a>, owner: &str, report: &mut Report) -> Vec<Field> {
        let mut members = Namespace::rust();
        let mut fields = Vec::new();
        for (name, entry) in keys.iter() {
            if keys::name(name, entry.at, report)
                && members.claim(&names::member(name), name, entry.at, report)
            {
                fields.push(self.field(
                    name,
                    entry,
                    &format!("{owner} {name}"),
                    FIELD_KEYS,
                    report,
                ));
            }
        }
        fields
    }

    /// An enum or object in the parameter is named after `path`.
    pub fn parameter(
        &mut self,
        name: &str,
        entry: &'a Entry,
        path: &str,
        report: &mut Report,
    ) -> Field {
        keys::name(name, entry.at, report);
        let field = self.field(name, entry, path, PARAMETER_KEYS, report);
        if field.nullable && field.default.is_none() {
            let message = format_args!("`{name}` has no default for `null` to turn off");
            report.error(entry.at, message, "remove `nullable`, or add a `default`");
        }
        let extent = self.extents.of(&field.ty);
        if extent.has_nullable {
            let message = format_args!(
                "`{name}` holds a nullable field, which many clients refuse in an input"
            );
            report.error(entry.at, message, "use a type whose fields are optional instead");
        }
        field
    }

    fn field(
        &mut self,
        name: &str,
        entry: &'a Entry,
        path: &str,
        own: &[&str],
        report: &mut Report,
    ) -> Field {
        let (ty, keys) = self.schema(&entry.value, path, own, report);
        let keys = keys.unwrap_or(Keys::empty(entry.at));
        let mut flag = |key| own.contains(&key) && keys.flag(key, report).unwrap_or(false);
        let (required, nullable, positional) =
            (flag("required"), flag("nullable"), flag("positional"));
        let default = keys.get("default").map(|node| {
            if required {
                let message = format_args!("`{name}` is required, so its default is never used");
                report.error(keys.place("default"), message, "remove `required` or `default`");
            }
            self.values.check(node, &ty, &format!("the default of `{name}`"), report);
            node.to_json()
        });
        let env =
            keys.text("env", report).filter(|name| keys::name(name, keys.place("env"), report));
        let description = keys.text("description", report).unwrap_or_else(|| match &ty {
            Type::Declared(declared) => self.inherit(&declared.description, entry.at, report),
            _ => String::new(),
        });
        Field {
            name: name.to_owned(),
            description,
            ty,
            required,
            nullable,
            default,
            positional,
            env,
        }
    }

    fn inherit(&mut self, description: &str, at: usize, report: &mut Report) -> String {
        let fits = self.extents.spend(description.len(), at, report);
        if fits { description.to_owned() } else { String::new() }
    }
}
