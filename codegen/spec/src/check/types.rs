//! Schemas, and the types that a spec declares.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde_json::{Number, Value};
use specsmith_yaml::{Node, Report};

use super::keys::{self, Keys, suggestion};
use super::limits::{self, Extents, MAX_TYPE_DEPTH};
use super::namespace::Namespace;
use super::recursion;
use super::values::{DURATION_HINT, FORMATS, Values, duration};
use crate::{Bounds, DeclaredType, Object, Recursion, Type, names};

/// Each built-in type, with the keys that it takes.
const BUILT_IN: &[(&str, &[&str])] = &[
    ("string", &["enum", "enumNames", "minLength", "maxLength", "pattern", "format"]),
    ("integer", &["enum", "minimum", "maximum"]),
    ("number", &["minimum", "maximum"]),
    ("boolean", &[]),
    ("array", &["items", "minItems", "maxItems", "uniqueItems"]),
    ("object", &["fields", "additionalProperties"]),
    ("duration", &["minimum", "maximum"]),
    ("date", &[]),
    ("datetime", &[]),
    ("bytes", &[]),
    ("union", &["anyOf", "tag", "variants"]),
    ("any", &[]),
];

/// Built-in types whose names a spec may reuse for its own types, because specs written before
/// these were added may already do so.
const REPLACEABLE: &[&str] = &["date", "datetime", "bytes"];

/// The names that generated code defines or uses unqualified.
const RESERVED: &[&str] = &[
    "Tools",
    "ErrorCode",
    "Permission",
    "String",
    "Option",
    "Vec",
    "Future",
    "Send",
    "Sync",
    "Into",
];

pub struct Types<'a> {
    pub declarations: Keys<'a>,
    /// `None` for a type whose mistake is already reported.
    finished: HashMap<&'a str, Option<Arc<DeclaredType>>>,
    /// The declared types being read, outermost first.
    open: Vec<&'a str>,
    /// The declared types that refer to themselves.
    recursions: HashMap<&'a str, Arc<Recursion>>,
    depth: usize,
    pub rust_names: Namespace,
    pub extents: Extents,
    pub values: Values,
}

impl<'a> Types<'a> {
    pub fn new(declarations: Keys<'a>, report: &mut Report) -> Self {
        let mut rust_names = Namespace::new("the Rust type", RESERVED);
        for (name, entry) in declarations.iter() {
            let mut taken = ["text", "content"].into_iter().chain(built_in());
            if taken.any(|word| word == name) && !REPLACEABLE.contains(&name) {
                report.error(entry.at, format_args!("`{name}` is a built-in type"), "rename it");
            } else if keys::name(name, entry.at, report) {
                rust_names.claim(&names::camel(name), name, entry.at, report);
            }
        }
        Self {
            declarations,
            finished: HashMap::new(),
            open: Vec::new(),
            recursions: HashMap::new(),
            depth: 0,
            rust_names,
            extents: Extents::default(),
            values: Values::default(),
        }
    }

    pub fn declare_all(&mut self, report: &mut Report) -> Vec<Arc<DeclaredType>> {
        let declarations = self.declarations.iter();
        let types: Vec<_> =
            declarations.filter_map(|(name, _)| self.declared(name, report)).collect();
        if !self.recursions.is_empty() && report.errors() == 0 {
            recursion::check_finite(&types, self.declarations, report);
        }
        types
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.declarations.entry(name).is_some()
    }

    /// Whether `word` names the type `built_in`. Letter case is ignored, unless `word` is the name
    /// of a declared type.
    pub fn means(&self, word: &str, built_in: &str) -> bool {
        word == built_in || (word.eq_ignore_ascii_case(built_in) && !self.is_declared(word))
    }

    /// Reads a schema, which is a mapping or just a type's name. An inline enum or object is named
    /// after `path`. `extra` lists further allowed keys, which the caller reads from the returned
    /// mapping.
    pub fn schema(
        &mut self,
        node: &'a Node,
        path: &str,
        extra: &[&str],
        report: &mut Report,
    ) -> (Type, Option<Keys<'a>>) {
        if self.depth > 2 * MAX_TYPE_DEPTH {
            limits::too_deep(self.open.first().unwrap_or(&path), node.at, report);
            return (Type::Any, None);
        }
        let keys = match node.as_str() {
            Some(_) => Some(Keys::empty(node.at)),
            None => Keys::of(node, "a schema", "type: string", report),
        };
        self.depth += 1;
        let ty = keys.and_then(|keys| {
            let (word, at) = type_word(node, keys, report)?;
            let word = built_in().find(|name| self.means(word, name)).unwrap_or(word);
            self.of_kind(word, at, keys, path, extra, report)
        });
        self.depth -= 1;
        (ty.unwrap_or(Type::Any), keys)
    }

    /// Reads a schema that is not a field's, and so cannot be a duration.
    pub fn element(&mut self, node: &'a Node, path: &str, report: &mut Report) -> Type {
        let (ty, keys) = self.schema(node, path, &["nullable"], report);
        if matches!(ty.resolved(), Type::Duration(_)) {
            let fix = "use an object with a duration among its `fields`";
            report.error(node.at, "only a parameter or field can be a duration", fix);
        }
        match keys.and_then(|keys| keys.flag("nullable", report)) {
            Some(true) => Type::Nullable(ty.into()),
            _ => ty,
        }
    }

    fn of_kind(
        &mut self,
        word: &'a str,
        at: usize,
        keys: Keys<'a>,
        path: &str,
        extra: &[&str],
        report: &mut Report,
    ) -> Option<Type> {
        let own = BUILT_IN.iter().find(|(name, _)| *name == word).map(|(_, own)| *own);
        if own.is_none() && self.declarations.entry(word).is_none() {
            let meant = match word {
                "int" => "integer",
                "bool" => "boolean",
                "float" => "number",
                "str" | "text" => "string",
                "list" => "array",
                "map" => "object",
                "timestamp" => "datetime",
                "binary" | "base64" => "bytes",
                other => other,
            };
            let fix = suggestion(meant, built_in().chain(self.declarations.names()));
            report.error(at, format_args!("`{word}` is not a type"), fix);
            return None;
        }
        let is_enum = ["string", "integer"].contains(&word) && keys.get("enum").is_some();
        let (what, own) = if is_enum {
            ("enum", &["enum", "enumNames"][..])
        } else {
            (word, own.unwrap_or_default())
        };
        let known = [&["type", "description"], own, extra].concat();
        keys.allow(&known, format_args!("this {what}"), report);
        let range = ["minimum", "maximum"];
        Some(match word {
            _ if is_enum => self.enumeration(keys, path, report)?,
            "string" => Type::String {
                length: counts(keys, ["minLength", "maxLength"], report),
                pattern: self.values.pattern(keys, report),
                format: keys
                    .get("format")
                    .map(|_| keys.choice("format", &FORMATS.map(|(name, _)| (name, name)), report)),
            },
            "integer" => {
                let expected = "a whole number that fits in 64 signed bits";
                Type::Integer(bounds(keys, range, expected, Value::as_i64, |&n| n, report))
            }
            "number" => {
                let read = |value: &Value| value.as_number().cloned();
                Type::Number(bounds(keys, range, "a number", read, Number::as_f64, report))
            }
            "duration" => {
                let read = |value: &Value| {
                    Some(value.as_str().filter(|text| duration(text).is_some())?.to_owned())
                };
                Type::Duration(bounds(
                    keys,
                    range,
                    DURATION_HINT,
                    read,
                    |text| duration(text),
                    report,
                ))
            }
            "boolean" => Type::Boolean,
            "date" if !self.is_declared(word) => Type::Date,
            "datetime" if !self.is_declared(word) => Type::DateTime,
            "bytes" if !self.is_declared(word) => Type::Bytes,
            "any" => Type::Any,
            "array" => {
                keys.require("items", "{type: string}", report);
                Type::Array {
                    length: counts(keys, ["minItems", "maxItems"], report),
                    unique: keys.flag("uniqueItems", report).unwrap_or(false),
                    items: self.element(keys.get("items")?, &format!("{path} item"), report).into(),
                }
            }
            "union" if keys.entry("variants").or(keys.entry("tag")).is_some() => {
                self.tagged(keys, path, report)?
            }
            "union" => self.union(keys, path, report)?,
            "object" => self.object(keys, path, report)?,
            _ => self.named(word, at, report)?,
        })
    }

    fn object(&mut self, keys: Keys<'a>, path: &str, report: &mut Report) -> Option<Type> {
        let fix =
            "give `fields` for known keys, or `additionalProperties: {type: string}` for a map";
        match (keys.entry("fields"), keys.get("additionalProperties")) {
            (Some(_), None) => {
                let rust_name = self.rust_name(path, keys.at, report);
                let fields = keys.mapping("fields", "id: {type: integer}", report);
                let fields = self.fields(fields, path, report);
                return Some(Type::Object(Arc::new(Object { rust_name, fields })));
            }
            (None, Some(values)) => {
                let values = self.element(values, &format!("{path} value"), report);
                return Some(Type::Map(values.into()));
            }
            (Some(_), Some(_)) => {
                let message = "an object with `fields` takes no other keys";
                report.error(keys.offset_of("additionalProperties"), message, fix);
            }
            (None, None) if keys.entry("properties").is_some() => {}
            (None, None) => report.error(keys.at, "this object does not say what it holds", fix),
        }
        None
    }

    pub fn rust_name(&mut self, path: &str, at: usize, report: &mut Report) -> String {
        let mut rust_name = names::camel(path);
        if self.open.last() != Some(&path) {
            // The type of a parameter called `input` would have the name of its tool's own struct.
            if path.ends_with(" input") && self.rust_names.is_taken(&rust_name) {
                rust_name += "Parameter";
            }
            self.rust_names.claim(&rust_name, &path.replace(' ', "."), at, report);
        }
        rust_name
    }

    /// Resolves a reference to the declared type `name`, which may be one that is still being read.
    fn named(&mut self, name: &'a str, at: usize, report: &mut Report) -> Option<Type> {
        let Some(start) = self.open.iter().position(|&open| open == name) else {
            return self.declared(name, report).map(Type::Declared);
        };
        if self.is_object(name) {
            let new = || Arc::new(Recursion { name: name.to_owned(), target: OnceLock::new() });
            return Some(Type::Recursive(self.recursions.entry(name).or_insert_with(new).clone()));
        }
        let node = &self.declarations.entry(name)?.value;
        if self.open[start..].iter().any(|open| self.is_object(open)) && is_alias(node) {
            // Rust has no recursive type aliases, so expand this alias inline as far as the object
            // in the cycle.
            return Some(self.schema(node, name, &[], report).0);
        }
        let cycle = self.open[start..].join(" → ");
        let message = format_args!("`{name}` contains itself: {cycle} → {name}");
        report.error(at, message, "only a type with `fields` or `variants` can; declare one");
        None
    }

    fn is_object(&self, name: &str) -> bool {
        let keys = self.declarations.get(name).map(Keys::within);
        keys.is_some_and(|keys| keys.entry("fields").or(keys.entry("variants")).is_some())
    }

    pub fn declared(&mut self, name: &'a str, report: &mut Report) -> Option<Arc<DeclaredType>> {
        if let Some(finished) = self.finished.get(name) {
            return finished.clone();
        }
        let entry = self.declarations.entry(name)?;
        self.open.push(name);
        let (ty, keys) = self.schema(&entry.value, name, &[], report);
        self.open.pop();
        let description =
            keys.and_then(|keys| keys.text("description", report)).unwrap_or_default();
        let declared = self.extents.of(&ty).fits(name, entry.at, report).then(|| {
            let declared = DeclaredType { name: name.to_owned(), description, ty };
            self.extents.record(&declared);
            Arc::new(declared)
        });
        if let Some((recursion, declared)) = self.recursions.get(name).zip(declared.as_ref()) {
            recursion.target.get_or_init(|| declared.clone());
            self.extents.record_recursion(name);
        }
        self.finished.insert(name, declared.clone());
        declared
    }
}

/// Whether a schema only names another type, or is a list or a map of one.
fn is_alias(node: &Node) -> bool {
    let keys = Keys::within(node);
    let defines_a_type =
        ["fields", "variants", "anyOf"].iter().any(|key| keys.entry(key).is_some());
    !defines_a_type && keys.get("items").or(keys.get("additionalProperties")).is_none_or(is_alias)
}

fn built_in<'a>() -> impl Iterator<Item = &'a str> + Clone {
    BUILT_IN.iter().map(|(name, _)| *name)
}

/// The type that a schema names or implies, and its offset.
fn type_word<'a>(node: &'a Node, keys: Keys<'a>, report: &mut Report) -> Option<(&'a str, usize)> {
    let named = keys.get("type").unwrap_or(node);
    if let Some(word) = named.as_str() {
        return Some((word, named.at));
    }
    if keys.get("type").is_some() {
        let fix = "name one type; a field is optional unless it has `required: true`";
        report.error(named.at, format_args!("`type` cannot be {named}"), fix);
        return None;
    }
    let implied =
        [("fields", "object"), ("enum", "string"), ("anyOf", "union"), ("variants", "union")];
    let implied = implied.into_iter().find(|(key, _)| keys.entry(key).is_some());
    if implied.is_none() {
        let meant = |key| names::nearest(key, ["type", "fields", "enum"]).map(|meant| (key, meant));
        match keys.names().find_map(meant).filter(|(key, meant)| key != meant) {
            Some((key, meant)) => {
                let message = format_args!("`{key}` is not a key of a schema");
                report.error(keys.offset_of(key), message, format_args!("did you mean `{meant}`?"));
            }
            None => {
                let fix = "add `type: string` or another type, or `fields` for an object";
                report.error(keys.at, "`type` is missing", fix);
            }
        }
    }
    implied.map(|(_, word)| (word, keys.at))
}

fn counts(keys: Keys, names: [&str; 2], report: &mut Report) -> Bounds<u64> {
    bounds(keys, names, "a whole number, 0 or more", Value::as_u64, |&count| count, report)
}

fn bounds<T, Size: PartialOrd>(
    keys: Keys,
    names: [&str; 2],
    expected: &str,
    read: impl Fn(&Value) -> Option<T>,
    size: impl Fn(&T) -> Size,
    report: &mut Report,
) -> Bounds<T> {
    let [minimum, maximum] = names.map(|key| keys.scalar(key, expected, &read, report));
    if minimum.as_ref().zip(maximum.as_ref()).is_some_and(|(low, high)| size(low) > size(high)) {
        let message = format_args!("`{}` is above `{}`, so nothing fits", names[0], names[1]);
        report.error(keys.offset_of(names[0]), message, "swap them");
        return Bounds { minimum: None, maximum: None };
    }
    Bounds { minimum, maximum }
}
