//! Tools, and what resources and prompts have in common with them.

use std::collections::HashMap;
use std::fmt;

use heck::ToKebabCase;
use specsmith_yaml::{Entry, Report};

use super::asks;
use super::commands::{self, Commands};
use super::fields::{self, PARAMETER_KEYS};
use super::keys::{self, Keys};
use super::limits;
use super::namespace::Namespace;
use super::types::Types;
use crate::{Effect, Field, Output, Strictness, Tool, names};

const KEYS: &[&str] = &[
    "description",
    "title",
    "group",
    "deprecated",
    "effect",
    "idempotent",
    "open_world",
    "cli",
    "mcp",
    "permission",
    "errors",
    "asks",
    "confirm",
    "uses",
    "input",
    "output",
    "structured",
    "examples",
    "http",
];

/// The `permission` value that opens a tool to everyone.
const OPEN: &str = "none";

/// A tool that names no effect gets the first of these, which is what MCP assumes too.
const EFFECTS: &[(&str, Effect)] =
    &[("destructive", Effect::Destructive), ("read", Effect::Read), ("write", Effect::Write)];

/// The kind of entry that declares a handler.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Tool,
    Resource,
    Prompt,
}

pub struct Tools<'a> {
    error_codes: Keys<'a>,
    permissions: Keys<'a>,
    parameters: Keys<'a>,
    /// Each shared parameter, with its size in a schema.
    shared: HashMap<String, (Field, usize)>,
    pub types: Types<'a>,
    pub methods: Namespace,
    commands: Commands,
    /// The flags of the settings, which every command has.
    global_flags: Vec<String>,
    strictness: Strictness,
}

impl<'a> Tools<'a> {
    pub fn new(
        spec: Keys<'a>,
        [error_codes, permissions]: [Keys<'a>; 2],
        mut types: Types<'a>,
        settings: &[Field],
        strictness: Strictness,
        report: &mut Report,
    ) -> Self {
        let parameters = spec.mapping("parameters", "id: {type: integer}", report);
        let shared = types.members(parameters, "", PARAMETER_KEYS, report);
        let shared = shared.into_iter().map(|(field, _)| {
            let bytes = types.extents.of_fields(std::slice::from_ref(&field)).bytes;
            (field.name.clone(), (field, bytes))
        });
        if let Some(entry) = permissions.entry(OPEN).filter(|_| strictness == Strictness::Strict) {
            let message = "`none` cannot be declared: `permission: none` opens a tool to all";
            report.error(entry.at, message, "rename it, here and in the tools that need it");
        }
        Self {
            error_codes,
            permissions,
            parameters,
            shared: shared.collect(),
            types,
            methods: Namespace::new("the Rust method", &names::HOOKS),
            commands: Commands::default(),
            global_flags: settings.iter().flat_map(commands::flags).collect(),
            strictness,
        }
    }

    pub fn tools(&mut self, spec: Keys<'a>, report: &mut Report) -> Vec<Tool> {
        let tools = spec.mapping("tools", "ping: {description: Answer pong.}", report);
        let tool = |(name, entry)| self.handler(Kind::Tool, name, entry, KEYS, report);
        tools.iter().filter_map(tool).collect()
    }

    /// Reads the keys that tools have. `known` are those that this kind of entry takes.
    pub fn handler(
        &mut self,
        kind: Kind,
        written: &str,
        entry: &'a Entry,
        known: &[&str],
        report: &mut Report,
    ) -> Option<Tool> {
        let (at, word) = (entry.at, written.to_kebab_case());
        let (noun, name, command) = match kind {
            Kind::Tool => ("tool", written.to_owned(), word),
            Kind::Resource => {
                ("resource", format!("{written}_resource"), format!("resource {word}"))
            }
            Kind::Prompt => ("prompt", format!("{written}_prompt"), format!("prompt {word}")),
        };
        let name = name.as_str();
        let named = keys::name(written, at, report)
            && self.methods.claim(&names::member(name), written, at, report)
            && self.types.rust_names.claim(&names::input_type(name), written, at, report);
        if !named {
            return None;
        }
        let what = format_args!("the {noun} `{written}`");
        let keys = Keys::of(&entry.value, what, "description: What it does.", report)?;
        keys.allow(known, format_args!("a {noun}"), report);
        keys.require("description", "What it does.", report);

        let errors_before = report.errors();
        let input = self.input(name, keys, report)?;
        let input_is_error_free = report.errors() == errors_before;
        let examples = keys.list("examples", report);
        for example in examples.iter().filter(|_| input_is_error_free) {
            self.types.values.check_object(example, &input, "this example", report);
        }
        let permission = self.permission(written, at, keys, report);
        let mut errors = Vec::new();
        for (code, at) in keys.texts("errors", report) {
            refer(code, at, self.error_codes, "error_codes", report);
            errors.push(code.to_owned());
        }
        let (output, structured) = match kind {
            Kind::Prompt => {
                let outputs = [("text", false), ("messages", true)];
                let has_messages = keys.choice("output", &outputs, report);
                (if has_messages { Output::Messages } else { Output::Text }, false)
            }
            Kind::Tool | Kind::Resource => self.output(name, keys, report),
        };
        let is_tool = kind == Kind::Tool;
        let tool = Tool {
            name: name.to_owned(),
            title: keys.text("title", report),
            description: keys.text("description", report).unwrap_or_default(),
            group: keys.text("group", report),
            deprecated: fields::deprecation(keys, report),
            effect: if is_tool { keys.choice("effect", EFFECTS, report) } else { Effect::Read },
            idempotent: keys.flag("idempotent", report),
            open_world: keys.flag("open_world", report),
            cli: self.commands.words(command, keys, report),
            mcp: is_tool && keys.flag("mcp", report).unwrap_or(true),
            permission,
            errors,
            asks: self.types.questions(keys, report),
            confirm: asks::confirmation(keys, &input, report),
            input,
            output,
            structured,
            http: None,
            examples: examples.iter().map(|example| example.to_json()).collect(),
            line: report.line(at),
        };
        self.check_size(&tool, at, report);
        Some(tool)
    }

    /// In a spec that has permissions, each tool must say which it needs.
    fn permission(&self, name: &str, at: usize, keys: Keys, report: &mut Report) -> Option<String> {
        if let Some(sample) = self.permissions.names().next()
            && keys.get("permission").is_none()
            && self.strictness == Strictness::Strict
        {
            let message = format_args!("`{name}` names no permission, in a spec that has some");
            let fix = format_args!(
                "add the one that it needs, such as `permission: {sample}`, \
                 or `permission: none` to open it to all"
            );
            report.error(at, message, fix);
        }
        let permission = keys.text("permission", report)?;
        if permission.eq_ignore_ascii_case(OPEN) && self.permissions.entry(&permission).is_none() {
            return None;
        }
        refer(&permission, keys.get("permission")?.at, self.permissions, "permissions", report);
        Some(permission)
    }

    /// `None` once the spec has outgrown its limit.
    fn input(&mut self, tool: &str, keys: Keys<'a>, report: &mut Report) -> Option<Vec<Field>> {
        let mut parameters = Vec::new();
        for (name, at) in keys.texts("uses", report) {
            refer(name, at, self.parameters, "parameters", report);
            if let Some((field, bytes)) = self.shared.get(name) {
                self.types.extents.spend(*bytes, at, report).then_some(())?;
                parameters.push((field.clone(), at));
            }
        }
        let own = keys.mapping("input", "id: {type: integer}", report);
        for (field, at) in self.types.members(own, tool, PARAMETER_KEYS, report) {
            let bytes = self.types.extents.of_fields(std::slice::from_ref(&field)).bytes;
            self.types.extents.spend(bytes, at, report).then_some(())?;
            parameters.push((field, at));
        }
        let mut taken = Namespace::new("the parameter name", &[]);
        parameters.retain(|(field, at)| taken.claim(&field.name, &field.name, *at, report));
        let written: Vec<_> = parameters.iter().map(|(field, _)| field.name.as_str()).collect();
        let rust_names = names::distinct(&written, names::member);
        for ((field, _), rust_name) in parameters.iter_mut().zip(rust_names) {
            field.rust_name = rust_name;
        }
        commands::assign_flags(&mut parameters, self.global_flags.iter().cloned());
        commands::check_parameters(&parameters, report);
        Some(parameters.into_iter().map(|(field, _)| field).collect())
    }

    fn output(&mut self, tool: &str, keys: Keys<'a>, report: &mut Report) -> (Output, bool) {
        let errors = report.errors();
        let output = keys.get("output").map_or(Output::Text, |node| match node.as_str() {
            Some(word) if self.types.means(word, "text") => Output::Text,
            Some(word) if self.types.means(word, "content") => Output::Content,
            Some(word) if let Some(meant) = self.misspelt_output(word) => {
                let fix = format_args!("did you mean `{meant}`?");
                report.error(node.at, format_args!("`{word}` is not a type"), fix);
                Output::Text
            }
            _ => Output::Json(self.types.element(node, &format!("{tool} output"), report)),
        });
        let structured = keys.flag("structured", report).unwrap_or(false);
        let is_object = matches!(&output, Output::Json(ty) if ty.json_kind() == Some("object"));
        if structured && !is_object && report.errors() == errors {
            let fix = "give `output` an object type, or remove `structured`";
            report.error(
                keys.offset_of("structured"),
                "only an object can be structured content",
                fix,
            );
        }
        (output, structured)
    }

    fn misspelt_output(&self, word: &str) -> Option<&'static str> {
        names::nearest(word, ["text", "content"]).filter(|_| !self.types.is_declared(word))
    }

    fn check_size(&mut self, tool: &Tool, at: usize, report: &mut Report) {
        let extents = &mut self.types.extents;
        let output = match &tool.output {
            Output::Json(ty) => extents.of(ty),
            Output::Text | Output::Content | Output::Messages => limits::Extent::default(),
        };
        let input = extents.of_fields(&tool.input);
        if input.fits(&tool.name, at, report) && output.fits(&tool.name, at, report) {
            let definitions = extents.definitions(input) + extents.definitions(output);
            extents.spend(output.bytes + definitions, at, report);
        }
    }
}

/// Checks that `name` is among those `declared` under the top-level key `section`.
fn refer(name: &str, at: usize, declared: Keys, section: &str, report: &mut Report) {
    if declared.entry(name).is_none() {
        let fix = fmt::from_fn(|formatter| match names::nearest(name, declared.names()) {
            Some(meant) => write!(formatter, "did you mean `{meant}`?"),
            None => write!(formatter, "declare it under `{section}` at the top of the spec"),
        });
        report.error(at, format_args!("`{name}` is not among the spec's `{section}`"), fix);
    }
}
