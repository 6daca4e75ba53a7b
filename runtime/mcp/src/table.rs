//! The tool table that a spec is compiled into.

use std::sync::OnceLock;

use serde_json::{Value, json};

use crate::arguments::Checker;
use crate::{Context, Error, Reply, Result};

/// A server, as its spec declares it. Generated code builds the only values.
///
/// ```
/// # use runtime_fixture::journal::api::SPEC;
/// assert_eq!(SPEC.name, "journal");
/// assert!(SPEC.tool("append").is_some());
/// ```
#[derive(Debug)]
pub struct Spec {
    pub name: &'static str,
    /// What a person types before a tool's own words.
    pub command: &'static str,
    pub version: &'static str,
    pub description: &'static str,
    pub instructions: Option<&'static str>,
    #[doc(hidden)]
    pub errors: ErrorStyle,
    #[doc(hidden)]
    pub calls: CallOrder,
    pub tools: &'static [Tool],
}

/// One tool. Generated code builds the only values.
///
/// ```
/// # use runtime_fixture::journal::api::tool;
/// let arguments = tool::APPEND.check(serde_json::json!({"entry": "7"})).unwrap();
/// assert_eq!(arguments["entry"], 7);
/// ```
#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    /// False for a command that MCP treats as unknown.
    pub mcp: bool,
    /// The command's words.
    pub cli: &'static [&'static str],
    /// The parameters that the command takes by position, in order.
    #[doc(hidden)]
    pub positionals: &'static [&'static str],
    #[doc(hidden)]
    pub output: OutputKind,
    /// The tool's entry in `tools/list`, as compact JSON.
    #[doc(hidden)]
    pub listing: &'static str,
    /// The JSON Schema that repair, validation and the CLI read.
    #[doc(hidden)]
    pub schema: &'static str,
    /// Filled on first use, which is why the table is a `static`.
    #[doc(hidden)]
    pub checker: OnceLock<Checker>,
}

/// How a failure is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorStyle {
    /// The reason in words.
    Text,
    /// `{"error":{"code","message"}}`.
    Json,
}

/// Whether calls may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallOrder {
    Concurrent,
    InOrder,
}

/// What a call may do to the world. See [`Service`](crate::Service) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    Destructive,
}

/// What a successful reply holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Text,
    /// One line of JSON.
    Json,
    /// One line of JSON, sent as `structuredContent` too.
    Structured,
    /// Text and images.
    Content,
}

impl Spec {
    /// The tool of this name, whether or not MCP offers it.
    pub fn tool(&self, name: &str) -> Option<&'static Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// Turns the outcome of a call into its reply. A failure is written in this spec's error
    /// style, and an [unexpected](Error) one is logged and kept from a remote caller.
    pub fn render(&self, tool: &Tool, outcome: Result<Reply>, context: &Context) -> Reply {
        outcome.unwrap_or_else(|error| self.failure(&error.reported(tool.name, context)))
    }

    fn failure(&self, error: &Error) -> Reply {
        let mut reply = Reply::text(match self.errors {
            ErrorStyle::Text => error.message().to_owned(),
            ErrorStyle::Json => {
                json!({"error": {"code": error.code(), "message": error.message()}}).to_string()
            }
        });
        reply.is_error = true;
        reply
    }
}

impl Tool {
    /// Repairs and validates `arguments`, and fills in defaults. The result is an object.
    pub fn check(&self, arguments: Value) -> Result<Value> {
        self.checker().check(self.name, arguments)
    }

    pub(crate) fn schema_json(&self) -> &Value {
        self.checker().schema()
    }

    fn checker(&self) -> &Checker {
        self.checker.get_or_init(|| Checker::new(self.schema))
    }
}
