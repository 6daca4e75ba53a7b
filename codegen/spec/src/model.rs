//! The checked model of a spec. Every list keeps the order of the file.

use std::sync::Arc;

use serde_json::Value;

use crate::{
    DeclaredType, Deprecation, Field, Operation, Problem, Prompt, Resource, Type, Upstream,
};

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
    /// What the server is given when it starts. Each has an `env`.
    pub settings: Vec<Field>,
    pub upstreams: Vec<Upstream>,
    pub tools: Vec<Tool>,
    pub resources: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    /// Warnings about parts that some clients would truncate or refuse.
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

/// A tool, or the handler of a resource or a prompt.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tool {
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub group: Option<String>,
    pub deprecated: Option<Deprecation>,
    pub effect: Effect,
    /// Whether a repeated call changes nothing more.
    pub idempotent: Option<bool>,
    /// Whether it reaches things outside the server, such as the web.
    pub open_world: Option<bool>,
    /// The command's words, without the binary's name.
    pub cli: Vec<String>,
    /// False for a command that MCP treats as unknown.
    pub mcp: bool,
    /// One of [`Spec::permissions`], or `None` if it is open to all.
    pub permission: Option<String>,
    /// Some of [`Spec::error_codes`].
    pub errors: Vec<String>,
    /// The questions that its handler may ask the user.
    pub asks: Vec<Arc<DeclaredType>>,
    /// What the person must agree to before the handler runs. `{name}` stands for a parameter.
    pub confirm: Option<String>,
    /// The shared parameters that it `uses`, then its own.
    pub input: Vec<Field>,
    pub output: Output,
    /// Whether the output is sent as `structuredContent` too.
    pub structured: bool,
    /// The request that answers it, if it has no handler.
    pub http: Option<Operation>,
    /// Valid arguments; each is an object.
    pub examples: Vec<Value>,
    /// The line of the spec that names it, from 1.
    pub line: usize,
}

/// The side effects that a call may have.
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
    /// The messages of a prompt.
    Messages,
    Json(Type),
}

impl Spec {
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The tools, then the handlers of the resources and the prompts. Each has a command.
    pub fn handlers(&self) -> impl Iterator<Item = &Tool> + Clone {
        let resources = self.resources.iter().map(|resource| &resource.handler);
        self.tools.iter().chain(resources).chain(self.prompts.iter().map(|prompt| &prompt.handler))
    }
}

impl Tool {
    /// Whether a call may need an answer from the person.
    pub fn is_asking(&self) -> bool {
        self.confirm.is_some() || !self.asks.is_empty()
    }
}
