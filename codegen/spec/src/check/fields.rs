//! The fields of objects and the parameters of tools.

use serde_json::Value;
use specsmith_yaml::{Node, Report};

use super::keys::{self, Keys};
use super::types::Types;
use crate::{Deprecation, Field, Type, names};

const MAX_NAME_LENGTH: usize = 64;
const FIELD_KEYS: &[&str] = &["required", "default", "nullable", "clearable", "deprecated"];
pub const PARAMETER_KEYS: &[&str] =
    &["required", "default", "nullable", "clearable", "deprecated", "positional", "short", "env"];

impl<'a> Types<'a> {
    pub fn fields(&mut self, keys: Keys<'a>, owner: &str, report: &mut Report) -> Vec<Field> {
        let members = self.members(keys, owner, FIELD_KEYS, report);
        members.into_iter().map(|(field, _)| field).collect()
    }

    /// Reads each entry as a field, and returns it with its offset. `own` lists the extra keys that
    /// an entry may have. An inline enum or object is named after `owner` and its entry.
    pub fn members(
        &mut self,
        keys: Keys<'a>,
        owner: &str,
        own: &[&str],
        report: &mut Report,
    ) -> Vec<(Field, usize)> {
        let valid: Vec<_> =
            keys.iter().filter(|(name, entry)| check_name(name, entry.at, report)).collect();
        let written: Vec<_> = valid.iter().map(|(name, _)| *name).collect();
        let mut members = Vec::new();
        for ((name, entry), rust_name) in valid.iter().zip(names::distinct(&written, names::member))
        {
            let is_plain = rust_name == names::member(name) && name.contains(char::is_alphabetic);
            let path = format!("{owner} {}", if is_plain { *name } else { &rust_name });
            let (ty, keys) = self.schema(&entry.value, path.trim_start(), own, report);
            let keys = keys.unwrap_or(Keys::empty(entry.at));
            let field = self.field(name, ty, keys, own, report);
            members.push((Field { rust_name, ..field }, entry.at));
        }
        members
    }

    fn field(
        &mut self,
        name: &str,
        ty: Type,
        keys: Keys,
        own: &[&str],
        report: &mut Report,
    ) -> Field {
        let mut flag = |key| own.contains(&key) && keys.flag(key, report).unwrap_or(false);
        let [required, nullable, clearable, positional, secret] =
            ["required", "nullable", "clearable", "positional", "secret"].map(&mut flag);
        let default = keys.get("default").map(|node| {
            if required {
                let message = format_args!("`{name}` is required, so its default is never used");
                report.error(keys.offset_of("default"), message, "remove `required` or `default`");
            }
            self.values.check(node, &ty, &format!("the default of `{name}`"), report);
            node.to_json()
        });
        if clearable && (required || nullable || default.is_some()) {
            let message = format_args!("`{name}` is clearable, so it may be absent, null or given");
            let fix = "remove `required`, `nullable` and `default`, or else `clearable`";
            report.error(keys.offset_of("clearable"), message, fix);
        }
        let env =
            keys.text("env", report).filter(|name| keys::name(name, keys.offset_of("env"), report));
        let description = keys.text("description", report).unwrap_or_else(|| match &ty {
            Type::Declared(declared) => self.inherit(&declared.description, keys.at, report),
            _ => String::new(),
        });
        Field {
            name: name.to_owned(),
            rust_name: String::new(),
            description,
            deprecated: deprecation(keys, report),
            ty,
            required,
            nullable,
            clearable,
            default,
            positional,
            long: String::new(),
            short: short(keys, report),
            env,
            secret,
        }
    }

    fn inherit(&mut self, description: &str, at: usize, report: &mut Report) -> String {
        let fits = self.extents.spend(description.len(), at, report);
        if fits { description.to_owned() } else { String::new() }
    }
}

/// Whether clients accept `name` for a parameter. Reports it if not.
pub fn check_name(name: &str, at: usize, report: &mut Report) -> bool {
    let is_valid = (1..=MAX_NAME_LENGTH).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    if !is_valid {
        let fix =
            format_args!("use at most {MAX_NAME_LENGTH} ASCII letters, digits, `_`, `.` and `-`");
        report.error(at, format_args!("`{name}` cannot be a name"), fix);
    }
    is_valid
}

/// `deprecated` is `true`, or says what to use instead.
pub fn deprecation(keys: Keys, report: &mut Report) -> Option<Deprecation> {
    match keys.get("deprecated").and_then(Node::scalar).and_then(Value::as_bool) {
        Some(is_deprecated) => is_deprecated.then_some(Deprecation { advice: None }),
        None => keys.text("deprecated", report).map(|advice| Deprecation { advice: Some(advice) }),
    }
}

fn short(keys: Keys, report: &mut Report) -> Option<char> {
    let letter = |value: &Value| {
        let letter = value.as_str()?.parse::<char>().ok()?;
        (letter.is_ascii_alphabetic() && letter != 'h').then_some(letter)
    };
    keys.scalar("short", "one letter other than `h`, such as `short: n`", letter, report)
}
