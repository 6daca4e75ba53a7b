//! What `build.rs` leaves in `OUT_DIR` for `#[tools]`. One build writes and reads it, with this
//! same code.

use std::fs;
use std::path::{Path, PathBuf};

use quote::quote;
use serde::{Deserialize, Serialize};
use specsmith_spec::Spec;

use crate::methods::{self, Role};

/// Stands for the path of the generated module. No name in a spec can hold it.
const MODULE: &str = "$::";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The spec's path.
    pub source: String,
    /// The methods that an impl must have.
    pub methods: Vec<Method>,
}

#[derive(Serialize, Deserialize)]
pub struct Method {
    /// Its Rust name.
    pub name: String,
    /// What in the spec asks for it, such as "the tool `add_note`".
    pub purpose: String,
    pub line: usize,
    /// Each parameter after `&self`, with its type.
    parameters: Vec<String>,
    output: String,
}

impl Manifest {
    pub fn new(spec: &Spec, source: &str) -> Self {
        let mut methods: Vec<_> = methods::of(spec).iter().map(Method::handler).collect();
        if !spec.permissions.is_empty() {
            let guarded = spec.handlers().find(|tool| tool.permission.is_some());
            methods.push(Method::check_permission(guarded.map_or(1, |tool| tool.line)));
        }
        if !spec.upstreams.is_empty() {
            let served = spec.tools.iter().find(|tool| tool.http.is_some());
            methods.push(Method::upstreams(served.map_or(1, |tool| tool.line)));
        }
        Self { source: source.to_owned(), methods }
    }

    /// `name` is the spec's file name without its ending, with either `-` or `_`.
    pub fn path(out_dir: &Path, name: &str) -> PathBuf {
        out_dir.join(format!("{}.tools.json", name.replace('-', "_")))
    }

    pub fn read(out_dir: &Path, name: &str) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::path(out_dir, name)).ok()?).ok()
    }
}

impl Method {
    fn handler(method: &methods::Method) -> Self {
        let is_unused = method.owner.input.is_empty() && method.role != Role::Completer;
        let unused = if is_unused { "_" } else { "" };
        let [input, output] =
            method.types(&quote!($::)).map(|ty| ty.to_string().replace(' ', "").replace(',', ", "));
        Self {
            name: method.name.clone(),
            purpose: method.purpose.clone(),
            line: method.owner.line,
            parameters: vec![
                format!("{unused}input: {input}"),
                "_context: &specsmith_mcp::Context".to_owned(),
            ],
            output,
        }
    }

    fn check_permission(line: usize) -> Self {
        Self {
            name: "check_permission".to_owned(),
            purpose: "the check of `permissions`".to_owned(),
            line,
            parameters: vec![
                format!("permission: {MODULE}Permission"),
                "_tool: &'static specsmith_mcp::Tool".to_owned(),
                "_arguments: &specsmith_mcp::Value".to_owned(),
                "_context: &specsmith_mcp::Context".to_owned(),
            ],
            output: "()".to_owned(),
        }
    }

    fn upstreams(line: usize) -> Self {
        Self {
            name: "upstreams".to_owned(),
            purpose: "the client of `upstreams`".to_owned(),
            line,
            parameters: Vec::new(),
            output: format!("&{MODULE}Upstreams"),
        }
    }

    /// Whether it only gives something that the server holds, and so is not async.
    pub fn is_accessor(&self) -> bool {
        self.parameters.is_empty()
    }

    /// The signature, for an impl that reaches the generated code through `module`.
    pub fn signature(&self, module: &str) -> String {
        let Self { name, output, .. } = self;
        let parameters = self.parameters.join(",\n    ");
        let signature = match self.is_accessor() {
            true => format!("fn {name}(&self) -> {output}"),
            false => format!(
                "async fn {name}(\n    &self,\n    {parameters},\n) -> specsmith_mcp::Result<{output}>"
            ),
        };
        signature.replace(MODULE, &format!("{module}::"))
    }
}
