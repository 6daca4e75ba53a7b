//! The checked model of a spec. Every list keeps the order of the file.

use std::sync::Arc;

use serde_json::Value;

use crate::{DeclaredType, Deprecation, Field, Problem, Type};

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

impl Spec {
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}
