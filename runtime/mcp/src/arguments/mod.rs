//! From the arguments that a caller sent to the ones that a handler takes.

mod duration;
mod expectation;
mod formats;
mod narrowing;
mod patterns;
mod problems;
mod repair;
mod validation;

use std::fmt::Display;
use std::sync::OnceLock;

use serde_json::{Map, Value};
pub(crate) use specsmith_spelling::nearest;

pub(crate) use self::narrowing::without_null;
use self::patterns::Patterns;
use self::validation::validate;
use crate::keywords::Keywords;
use crate::{Error, Result};

/// A JSON Schema that the generator wrote. Generated code keeps each in a `static`.
///
/// It is kept as text and parsed when first used. A static tree would be full of pointers, which
/// the system must relocate at every start, for every tool.
#[derive(Debug)]
pub struct Schema {
    pub text: &'static str,
    json: OnceLock<Value>,
    patterns: Patterns,
}

impl Schema {
    /// For a schema in which no string has a `pattern`.
    pub const fn new(text: &'static str) -> Self {
        Self { text, json: OnceLock::new(), patterns: Patterns::none() }
    }

    pub const fn with_patterns(text: &'static str) -> Self {
        Self { text, json: OnceLock::new(), patterns: Patterns::any() }
    }

    pub(crate) fn json(&self) -> &Value {
        self.json.get_or_init(|| self.text.parse().expect("the generator writes JSON"))
    }

    pub(crate) fn checker(&self) -> Checker<'_> {
        self.checker_of(self.json())
    }

    /// Checks against another schema of the same tool, or a part of this one.
    pub(crate) fn checker_of<'a>(&'a self, schema: &'a Value) -> Checker<'a> {
        Checker { schema, patterns: &self.patterns }
    }
}

/// A parsed schema, ready for use.
pub(crate) struct Checker<'a> {
    schema: &'a Value,
    patterns: &'a Patterns,
}

impl Checker<'_> {
    /// Repairs and validates arguments. An error starts with `lead`.
    pub fn check(&self, lead: impl Display, mut arguments: Value) -> Result<Value> {
        if arguments.is_null() {
            arguments = Map::new().into();
        }
        repair::repair(&mut arguments, self.schema);
        match validate(&arguments, self.schema, self.patterns).into_sentences("arguments") {
            None => Ok(arguments),
            Some(sentences) => Err(Error::invalid_arguments(format!("{lead}: {sentences}"))),
        }
    }

    /// Says what is wrong with a handler's result, if anything is. A result is never repaired.
    pub fn check_result(&self, result: &Value) -> Option<String> {
        validate(result, self.schema, self.patterns).into_sentences("result")
    }
}

/// The schema of the item or field `key` of a value that `schema` describes.
fn schema_within<'a>(schema: &'a Value, key: &str) -> &'a Value {
    let field = schema.at("properties").find(key);
    field.or_else(|| schema.find("items")).unwrap_or_else(|| schema.at("additionalProperties"))
}

pub(crate) fn is_required(schema: &Value, field: &str) -> bool {
    schema.at("required").as_array().is_some_and(|names| names.iter().any(|name| name == field))
}
