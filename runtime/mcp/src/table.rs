//! The tool table that a spec is compiled into.

use std::fmt::Display;

use serde_json::{Value, json};

use crate::arguments::Schema;
use crate::resources::{Prompt, Resource};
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
    #[doc(hidden)]
    pub extras: &'static Extras,
}

/// What a spec has besides its tools.
#[derive(Debug)]
pub struct Extras {
    /// A stand-in tool whose parameters are the settings.
    pub settings: Option<Tool>,
    pub resources: &'static [Resource],
    pub prompts: &'static [Prompt],
    /// The names of the handlers that may ask the person something.
    pub asking: &'static [&'static str],
}

pub static NO_EXTRAS: Extras = Extras { settings: None, resources: &[], prompts: &[], asking: &[] };

impl Extras {
    pub(crate) fn has_content(&self) -> bool {
        !self.resources.is_empty() || !self.prompts.is_empty()
    }

    pub(crate) fn has_listers(&self) -> bool {
        self.resources.iter().any(|resource| resource.lister.is_some())
    }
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
    /// The spec's `group`, by which `--group` chooses tools.
    pub group: Option<&'static str>,
    /// The spec's `permission`, which is also the scope that a [`User`](crate::User) needs.
    pub permission: Option<&'static str>,
    /// Whether MCP offers it. If not, it is only a command.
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
    pub schema: Schema,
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
    /// A resource's bytes, as a JSON string of base64.
    Bytes,
}

impl Spec {
    /// The tool of this name, whether or not MCP offers it.
    pub fn tool(&self, name: &str) -> Option<&'static Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// Turns the outcome of a call into its reply. A failure is written in this spec's error
    /// style, and an [unexpected](Error) one is logged and kept from a remote caller.
    pub fn render(&self, tool: &Tool, outcome: Result<Reply>, context: &Context) -> Reply {
        outcome.unwrap_or_else(|error| {
            let is_fault = error.is_fault();
            Reply { is_fault, ..self.failure(&error.reported(tool.name, context)) }
        })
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
        self.check_as(format_args!("Bad arguments to {}", self.name), arguments)
    }

    /// A handler or schema that is neither a command nor listed to clients, such as the settings.
    #[doc(hidden)]
    pub const fn unlisted(name: &'static str, schema: &'static str) -> Self {
        Self {
            name,
            description: "",
            effect: Effect::Read,
            group: None,
            permission: None,
            mcp: false,
            cli: &[],
            positionals: &[],
            output: OutputKind::Json,
            listing: "{}",
            schema: Schema::with_patterns(schema),
        }
    }

    /// Like [`check`](Self::check), with an error that starts with `lead`.
    pub(crate) fn check_as(&self, lead: impl Display, arguments: Value) -> Result<Value> {
        self.schema.checker().check(lead, arguments)
    }

    pub(crate) fn schema_json(&self) -> &Value {
        self.schema.json()
    }
}
