//! The checked model of a spec. Every list keeps the order of the file.

use std::sync::Arc;

use heck::ToKebabCase;
use serde_json::{Number, Value};

use crate::Problem;

/// A server. Only [`crate::load`] and [`crate::parse`] make one, so it has no mistakes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spec {
    pub name: String,
    /// The binary's name: `command`, or else `name`.
    pub command: String,
    pub version: String,
    pub description: String,
    pub instructions: Option<String>,
    pub errors: ErrorStyle,
    pub calls: CallOrder,
    pub error_codes: Vec<Term>,
    pub permissions: Vec<Term>,
    pub types: Vec<Arc<DeclaredType>>,
    pub tools: Vec<Tool>,
    /// What some clients would cut or refuse.
    pub warnings: Vec<Problem>,
    /// The parameters and fields that have no description.
    pub undescribed: Vec<Problem>,
}

/// How a failure is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorStyle {
    Text,
    Json,
}

/// Whether calls may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallOrder {
    Concurrent,
    InOrder,
}

/// An error code or a permission.
#[derive(Clone, Debug)]
pub struct Term {
    pub name: String,
    pub description: String,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tool {
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub group: Option<String>,
    pub effect: Effect,
    /// Whether a repeated call changes nothing more.
    pub idempotent: Option<bool>,
    /// Whether it reaches things outside the server, such as the web.
    pub open_world: Option<bool>,
    /// The command's words, without the binary's name.
    pub cli: Vec<String>,
    /// False for a command that MCP treats as unknown.
    pub mcp: bool,
    /// One of [`Spec::permissions`].
    pub permission: Option<String>,
    /// Some of [`Spec::error_codes`].
    pub errors: Vec<String>,
    /// The shared parameters that it `uses`, then its own.
    pub input: Vec<Field>,
    pub output: Output,
    /// Whether the output is sent as `structuredContent` too.
    pub structured: bool,
    /// Valid arguments; each is an object.
    pub examples: Vec<Value>,
    /// The line of the spec that names it, from 1.
    pub line: usize,
}

/// What a call may do to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    Destructive,
}

/// What a successful reply holds.
#[derive(Clone, Debug)]
pub enum Output {
    Text,
    /// Text and images.
    Content,
    Json(Type),
}

/// A parameter, or a field of an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    pub name: String,
    /// Its own description, or else that of its declared type. May be empty.
    pub description: String,
    pub ty: Type,
    pub required: bool,
    /// In an output, or a parameter whose default `null` turns off.
    pub nullable: bool,
    pub default: Option<Value>,
    /// Whether the command takes it by position.
    pub positional: bool,
    /// The variable that gives the command its default.
    pub env: Option<String>,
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
    },
    Integer(Bounds<i64>),
    Number(Bounds<Number>),
    Boolean,
    /// The bounds are as the spec writes them, such as `50s`.
    Duration(Bounds<String>),
    Any,
    Array {
        items: Box<Type>,
        length: Bounds<u64>,
        unique: bool,
    },
    /// An object with any keys, and values of this type.
    Map(Box<Type>),
    Enum(Arc<Enum>),
    Object(Arc<Object>),
    Union(Arc<Union>),
    Declared(Arc<DeclaredType>),
}

/// Inclusive limits.
#[derive(Clone, Debug)]
pub struct Bounds<T> {
    pub minimum: Option<T>,
    pub maximum: Option<T>,
}

/// A string that is one of a few.
#[derive(Debug)]
#[non_exhaustive]
pub struct Enum {
    pub rust_name: String,
    pub values: Vec<String>,
}

/// An object with known fields.
#[derive(Debug)]
#[non_exhaustive]
pub struct Object {
    pub rust_name: String,
    pub fields: Vec<Field>,
}

/// A value of one of several types, each of another JSON kind.
#[derive(Debug)]
#[non_exhaustive]
pub struct Union {
    pub rust_name: String,
    pub choices: Vec<Type>,
}

impl Spec {
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

impl Field {
    /// The command's flag, without its dashes: `no-enter` for a boolean that defaults to true.
    pub fn flag(&self) -> String {
        let prefix = if self.default == Some(Value::Bool(true)) { "no-" } else { "" };
        format!("{prefix}{}", self.name.to_kebab_case())
    }
}

impl Type {
    /// Its `type` in JSON Schema, if it has just one.
    pub fn json_kind(&self) -> Option<&'static str> {
        match self {
            Type::String { .. } | Type::Enum(_) | Type::Duration(_) => Some("string"),
            Type::Integer(_) => Some("integer"),
            Type::Number(_) => Some("number"),
            Type::Boolean => Some("boolean"),
            Type::Array { .. } => Some("array"),
            Type::Map(_) | Type::Object(_) => Some("object"),
            Type::Any | Type::Union(_) => None,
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
