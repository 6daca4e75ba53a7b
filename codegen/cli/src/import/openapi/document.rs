//! Reads an OpenAPI document, and finds its operations and what its references name.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use specsmith_spec::names::HOOKS;
use specsmith_yaml::Report;

use super::naming::{self, Names};
use crate::failure::{Failure, Result};
use crate::import::draft::{Draft, printable};
use crate::import::tools::text;

/// The largest document. GitHub's has 13 MiB.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A longer chain of references is taken for a loop.
const MAX_REFERENCE_CHAIN: usize = 32;
const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// Names that generated code or the command line already uses.
const TAKEN_NAMES: [&str; 7] =
    ["upstreams", "from_settings", "authenticate", "help", "completions", "mcp", "serve"];

pub struct Document(pub Value);

pub struct Operation<'a> {
    /// Its tool's name, which does not depend on which operations are selected.
    pub tool: String,
    /// In upper case.
    pub method: String,
    pub path: &'a str,
    /// The Path Item object, whose parameters and servers all operations of the path share.
    pub item: &'a Value,
    pub keys: &'a Value,
}

impl Document {
    pub fn read(file: &Path) -> Result<Self> {
        let (name, mut text) = (file.display().to_string(), String::new());
        let opened = File::open(file).map_err(Failure::io("read", file))?;
        let mut limited = opened.take(MAX_FILE_BYTES + 1);
        let read = limited.read_to_string(&mut text);
        if limited.limit() == 0 {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Failure::new(format!(
                "{name} is larger than {limit} MiB; use a copy whose `$ref`s are not written out"
            )));
        }
        read.map_err(Failure::io("read", file))?;
        let root = parse(&name, text.trim_start_matches('\u{feff}'))?;
        let version = root["openapi"].to_string();
        match version.trim_matches('"').split('.').take(2).collect::<Vec<_>>()[..] {
            ["3", "0" | "1"] | ["3"] => Ok(Self(root)),
            _ if !root["swagger"].is_null() => Err(Failure::new(format!(
                "{name} is Swagger 2; convert it to OpenAPI 3 first, as swagger2openapi does"
            ))),
            _ => Err(Failure::new(format!(
                "{name} is not OpenAPI 3.0 or 3.1: it needs a line such as `openapi: 3.1.0`"
            ))),
        }
    }

    /// Every operation, in the document's order.
    pub fn operations(&self, draft: &mut Draft) -> Vec<Operation<'_>> {
        let mut names = Names::new(TAKEN_NAMES.into_iter().chain(HOOKS));
        let mut operations = Vec::new();
        let paths = self.0["paths"].as_object().into_iter().flatten();
        for (path, item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
            let item = match self.resolve(item) {
                Ok(item) => item,
                Err(reason) => {
                    draft.note(&[], format!("the operations of {path} are left out: {reason}"));
                    continue;
                }
            };
            let entries = item.as_object().into_iter().flatten();
            for (method, keys) in entries.filter(|(key, _)| METHODS.contains(&key.as_str())) {
                let named = text(&keys["operationId"]).and_then(naming::snake);
                let usual = named.or_else(|| naming::snake(&format!("{method} {path}")));
                let tool = names.claim(&usual.unwrap_or_default());
                operations.push(Operation {
                    tool,
                    method: method.to_uppercase(),
                    path,
                    item,
                    keys,
                });
            }
        }
        operations
    }

    /// `value`, or what its `$ref` leads to.
    pub fn resolve<'a>(&'a self, mut value: &'a Value) -> std::result::Result<&'a Value, String> {
        for _ in 0..MAX_REFERENCE_CHAIN {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            value = self.target(reference)?;
        }
        Err("its `$ref` leads back to itself".into())
    }

    /// Looks up a `$ref` in the document. Nothing outside the document is ever read or fetched.
    pub fn target(&self, reference: &str) -> std::result::Result<&Value, String> {
        let Some(pointer) = reference.strip_prefix('#') else {
            return Err(format!("{reference} is in another file; bundle the document into one"));
        };
        let found = self.0.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        found.ok_or_else(|| format!("the document has no {reference}"))
    }
}

fn parse(name: &str, text: &str) -> Result<Value> {
    let is_json =
        text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    if is_json {
        return serde_json::from_str(text).map_err(|error| {
            Failure::new(printable(&format!("{name} is not valid JSON: {error}")))
        });
    }
    let mut report = Report::new(name, text);
    match specsmith_yaml::parse(text, &mut report).filter(|_| report.errors() == 0) {
        Some(mut root) => {
            root.apply_merges();
            Ok(root.to_json())
        }
        None => Err(Failure::diagnostics(&[report.into_problems().to_string()])),
    }
}

impl<'a> Operation<'a> {
    pub fn id(&self) -> Option<&'a str> {
        text(&self.keys["operationId"])
    }

    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        list(&self.keys["tags"]).iter().filter_map(text)
    }

    /// The parameters of its path and then its own, as they are written.
    pub fn parameters(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        list(&self.item["parameters"]).iter().chain(list(&self.keys["parameters"]))
    }
}

impl fmt::Display for Operation<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)
    }
}

/// The items of a list, and none for any other value.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
