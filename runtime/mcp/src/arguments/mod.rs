//! From the arguments that a caller sent to the ones that a handler takes.

mod duration;
mod expectation;
mod narrowing;
mod problems;
mod repair;

use std::fmt::Display;
use std::sync::OnceLock;

use jsonschema::PatternOptions;
use serde_json::{Map, Value};
pub(crate) use specsmith_spelling::nearest;

pub(crate) use self::narrowing::without_null;
use crate::keywords::Keywords;
use crate::{Bytes, Error, Result};

/// One tool's schema, ready for use.
#[derive(Debug)]
pub struct Checker {
    schema: Value,
    /// Built at the first call, since `--help` needs only the schema.
    validator: OnceLock<jsonschema::Validator>,
}

impl Checker {
    pub(crate) fn new(schema: &str) -> Self {
        let schema = serde_json::from_str(schema).expect("the generator writes JSON");
        Self { schema, validator: OnceLock::new() }
    }

    pub(crate) fn schema(&self) -> &Value {
        &self.schema
    }

    pub(crate) fn check(&self, lead: impl Display, mut arguments: Value) -> Result<Value> {
        if arguments.is_null() {
            arguments = Map::new().into();
        }
        repair::repair(&mut arguments, &self.schema);
        match self.problems(&arguments).into_sentences("arguments") {
            None => Ok(arguments),
            Some(sentences) => Err(Error::invalid_arguments(format!("{lead}: {sentences}"))),
        }
    }

    /// Says what is wrong with a handler's result, if anything is. A result is never repaired.
    pub(crate) fn check_result(&self, result: &Value) -> Option<String> {
        self.problems(result).into_sentences("result")
    }

    fn problems(&self, value: &Value) -> problems::Problems {
        let mut problems = problems::Problems::default();
        duration::check_all(value, &self.schema, &self.schema, &mut Vec::new(), &mut problems);
        let validator = self.validator.get_or_init(|| {
            // The engine that checked the spec's patterns. It also matches in linear time.
            let options = jsonschema::options().with_pattern_options(PatternOptions::regex());
            let options = options.should_validate_formats(true);
            let options = options.with_format("base64", |text| Bytes::from_base64(text).is_ok());
            options.build(&self.schema).expect("the generator checks schemas")
        });
        if !validator.is_valid(value) {
            for error in validator.iter_errors(value) {
                problems.add_violation(&error, value, &self.schema);
            }
        }
        problems
    }
}

/// The schema of the item or field `key` of a value that `schema` describes.
fn schema_within<'a>(schema: &'a Value, key: &str) -> &'a Value {
    let field = schema.at("properties").get(key);
    field.or_else(|| schema.find("items")).unwrap_or(schema.at("additionalProperties"))
}

pub(crate) fn is_required(schema: &Value, field: &str) -> bool {
    schema.at("required").as_array().is_some_and(|names| names.iter().any(|name| name == field))
}
