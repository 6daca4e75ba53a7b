//! The checked model of a spec's types.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde_json::{Number, Value};

/// A parameter, or a field of an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    pub name: String,
    /// Unique among the fields of its struct.
    pub rust_name: String,
    /// Its own description, or else that of its declared type. May be empty.
    pub description: String,
    pub deprecated: Option<Deprecation>,
    pub ty: Type,
    pub required: bool,
    /// Whether it may be `null`. In an input, that also turns its default off.
    pub nullable: bool,
    /// Whether `null` and absence are told apart.
    pub clearable: bool,
    pub default: Option<Value>,
    /// Whether the command takes it by position.
    pub positional: bool,
    /// The command's flag, without its dashes. Only a parameter has one.
    pub long: String,
    pub short: Option<char>,
    /// The variable that gives the command its default.
    pub env: Option<String>,
    /// Whether its value must never be shown. Only a setting can be secret.
    pub secret: bool,
}

/// Marks something that still works but should no longer be used.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Deprecation {
    /// What to use instead.
    pub advice: Option<String>,
}

/// An entry of `types`.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeclaredType {
    pub name: String,
    /// May be empty.
    pub description: String,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub enum Type {
    String {
        length: Bounds<u64>,
        pattern: Option<String>,
        /// Its name in JSON Schema, such as `uri`.
        format: Option<&'static str>,
    },
    Integer(Bounds<i64>),
    Number(Bounds<Number>),
    Boolean,
    /// The bounds are as the spec writes them, such as `50s`.
    Duration(Bounds<String>),
    Date,
    DateTime,
    /// Sent as base64.
    Bytes,
    Any,
    Array {
        items: Box<Type>,
        length: Bounds<u64>,
        unique: bool,
    },
    /// An object with any keys, and values of this type.
    Map(Box<Type>),
    /// An item, a map's value or an output that may be `null`. Fields have [`Field::nullable`].
    Nullable(Box<Type>),
    Enum(Arc<Enum>),
    Object(Arc<Object>),
    Union(Arc<Union>),
    Tagged(Arc<Tagged>),
    Declared(Arc<DeclaredType>),
    /// A reference to a declared object or tagged union from within itself. A walk over a type
    /// always terminates if it does not follow these.
    Recursive(Arc<Recursion>),
}

/// Inclusive limits.
#[derive(Clone, Debug)]
pub struct Bounds<T> {
    pub minimum: Option<T>,
    pub maximum: Option<T>,
}

/// One of a few strings, or one of a few integers.
#[derive(Debug)]
#[non_exhaustive]
pub struct Enum {
    pub rust_name: String,
    pub choices: Vec<Choice>,
    /// Whether the descriptions were written as `enumNames`, which a form then sends as such.
    pub has_enum_names: bool,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Choice {
    pub value: Value,
    pub rust_name: String,
    pub description: Option<String>,
}

/// An object with known fields.
#[derive(Debug)]
#[non_exhaustive]
pub struct Object {
    pub rust_name: String,
    pub fields: Vec<Field>,
}

/// A value of one of several types, each of a different JSON kind.
#[derive(Debug)]
#[non_exhaustive]
pub struct Union {
    pub rust_name: String,
    pub choices: Vec<Type>,
}

/// One of several objects. The field named `tag` says which.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tagged {
    pub rust_name: String,
    pub tag: String,
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Variant {
    /// The value of the tag.
    pub name: String,
    pub rust_name: String,
    /// May be empty.
    pub description: String,
    pub fields: Vec<Field>,
}

pub struct Recursion {
    pub name: String,
    /// A strong reference, so that a tool can outlive its spec. The reference cycle is never freed.
    pub(crate) target: OnceLock<Arc<DeclaredType>>,
}

impl Recursion {
    /// Present in every spec that has loaded.
    pub fn target(&self) -> Option<&Arc<DeclaredType>> {
        self.target.get()
    }
}

impl fmt::Debug for Recursion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl fmt::Display for Deprecation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.advice {
            Some(advice) => write!(formatter, "Deprecated: {advice}"),
            None => formatter.write_str("Deprecated."),
        }
    }
}

impl Field {
    /// The flag that changes the default: `no-enter` for a boolean that defaults to true.
    pub fn flag(&self) -> String {
        let prefix = if self.default == Some(Value::Bool(true)) { "no-" } else { "" };
        format!("{prefix}{}", self.long)
    }

    /// Whether `flag`, without its dashes, sets, turns off or clears this parameter.
    pub fn has_flag(&self, flag: &str) -> bool {
        flag.strip_suffix(&self.long).is_some_and(|prefix| ["", "no-", "clear-"].contains(&prefix))
    }
}

impl Enum {
    pub fn is_integer(&self) -> bool {
        self.values().any(Value::is_number)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.choices.iter().map(|choice| &choice.value)
    }
}

impl Choice {
    /// The value without quotes.
    pub fn text(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }
}

impl Type {
    /// Its `type` in JSON Schema, if it has just one.
    pub fn json_kind(&self) -> Option<&'static str> {
        match self {
            Type::Enum(choices) if choices.is_integer() => Some("integer"),
            Type::String { .. } | Type::Enum(_) | Type::Bytes => Some("string"),
            Type::Duration(_) | Type::Date | Type::DateTime => Some("string"),
            Type::Integer(_) => Some("integer"),
            Type::Number(_) => Some("number"),
            Type::Boolean => Some("boolean"),
            Type::Array { .. } => Some("array"),
            Type::Map(_) | Type::Object(_) | Type::Tagged(_) | Type::Recursive(_) => Some("object"),
            Type::Any | Type::Union(_) | Type::Nullable(_) => None,
            Type::Declared(declared) => declared.ty.json_kind(),
        }
    }

    /// This type, or the one that its declared name stands for. Never [`Type::Declared`].
    pub fn resolved(&self) -> &Type {
        match self {
            Type::Declared(declared) => declared.ty.resolved(),
            other => other,
        }
    }
}
