//! One operation as a tool: its parameters and its body's fields become the tool's parameters.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use specsmith_spec::{
    CLIENT_HEADERS, FORM_TYPE, HTTP_METHODS, JSON_TYPE, has_body_by_default, is_header_name,
    is_json_type, placeholders,
};

use super::document::{Document, Operation};
use super::flatten::{Choice, TooLarge, size};
use super::naming::{self, Names};
use super::simplify::{Simplifier, describe, move_default_to_description};
use super::upstreams::Upstream;
use crate::import::draft::{Draft, within};
use crate::import::schemas::{Reader, Side};
use crate::import::tools::text;

/// The most levels of nested objects and lists that are expanded in a parameter.
const MAX_DEPTH: usize = 7;
/// A tool's schemas are expanded to fewer levels until they fit in this size, which is already far
/// more than a model reads well.
const MAX_INPUT_BYTES: usize = 48 << 10;
/// How many bytes of schemas one attempt at a tool may copy.
const MAX_WORK_BYTES: usize = 16 << 20;
/// OpenAPI says to ignore parameters with these names, as well as `Content-Type`.
const IGNORED_HEADERS: [&str; 2] = ["accept", "authorization"];

/// Why an attempt at a tool failed.
enum Problem {
    TooLarge,
    Unsupported(String),
}

impl From<TooLarge> for Problem {
    fn from(_: TooLarge) -> Self {
        Self::TooLarge
    }
}

impl From<String> for Problem {
    fn from(reason: String) -> Self {
        Self::Unsupported(reason)
    }
}

/// The tool's entry, or why there can be none. `path` is its place in the spec.
pub fn tool(
    document: &Document,
    operation: &Operation,
    upstream: &Upstream,
    path: &[String],
    draft: &mut Draft,
) -> Result<Value, String> {
    if !HTTP_METHODS.contains(&operation.method.as_str()) {
        return Err("a tool cannot use this method".into());
    }
    let input_path = within(path, "input");
    let mut attempts = (0..=MAX_DEPTH).rev().map(|depth| {
        let request = Request::new(document, operation, upstream, &input_path, depth)?;
        let fits =
            depth == 0 || request.properties.values().map(size).sum::<usize>() <= MAX_INPUT_BYTES;
        if fits { Ok(request) } else { Err(Problem::TooLarge) }
    });
    let mut request = match attempts.find(|attempt| !matches!(attempt, Err(Problem::TooLarge))) {
        Some(Ok(request)) => request,
        Some(Err(Problem::Unsupported(reason))) => return Err(reason),
        _ => return Err("its schemas are too large to write out".into()),
    };
    draft.notes.append(&mut request.simplifier.notes.notes);

    let mut tool = head(operation, path, draft);
    request.hint.iter().for_each(|hint| describe(&mut tool, hint));
    tool["http"] = request.http();
    let schema = json!({"properties": request.properties, "required": request.required});
    let input =
        Reader::new(&operation.tool, &schema, Side::Input, draft, &mut 0).parameters(&input_path);
    if !input.is_empty() {
        tool["input"] = input.into();
    }
    Ok(tool)
}

fn head(operation: &Operation, path: &[String], draft: &mut Draft) -> Value {
    let (keys, mut tool) = (operation.keys, json!({}));
    let [summary, details] =
        ["summary", "description"].map(|key| text(&keys[key]).or(text(&operation.item[key])));
    let summary =
        summary.filter(|summary| !details.is_some_and(|details| details.starts_with(summary)));
    summary.into_iter().chain(details).for_each(|part| describe(&mut tool, part));
    if tool["description"].is_null() {
        draft.note(&within(path, "description"), "the document gives none; write one");
        tool["description"] = format!("Sends {operation}.").into();
    }
    if let Some(tag) = operation.tags().next() {
        tool["group"] = tag.into();
    }
    if keys["deprecated"] == true {
        tool["deprecated"] = true.into();
    }
    tool["effect"] = match operation.method.as_str() {
        // Many APIs delete, cancel and pay by POST, and a client may not ask before a `write`.
        "POST" | "PUT" | "PATCH" | "DELETE" => "destructive",
        _ => "read",
    }
    .into();
    if ["PUT", "DELETE"].contains(&operation.method.as_str()) {
        tool["idempotent"] = true.into();
    }
    if let Some(id) =
        operation.id().filter(|id| naming::snake(id).as_ref() != Some(&operation.tool))
    {
        draft.note(path, format!("renamed from {id}, which is too long or taken"));
    }
    if keys["callbacks"].as_object().is_some_and(|callbacks| !callbacks.is_empty()) {
        draft.note(&within(path, "http"), "its callbacks are left out");
    }
    tool
}

/// The parameters of one tool, and where each goes.
struct Request<'a> {
    document: &'a Document,
    operation: &'a Operation<'a>,
    upstream: &'a Upstream,
    simplifier: Simplifier<'a>,
    depth: usize,
    /// The place of the tool's `input`, for notes.
    input_path: &'a [String],
    names: Names,
    properties: Map<String, Value>,
    required: Vec<String>,
    path: String,
    /// For `query`, `headers` and `fields`: each name in the request, with its parameter.
    bindings: IndexMap<&'static str, IndexMap<String, String>>,
    /// The other keys of `http`.
    options: Value,
    /// A sentence for the tool's description.
    hint: Option<String>,
}

impl<'a> Request<'a> {
    fn new(
        document: &'a Document,
        operation: &'a Operation<'a>,
        upstream: &'a Upstream,
        input_path: &'a [String],
        depth: usize,
    ) -> Result<Self, Problem> {
        // A fragment only tells apart two operations that have the same path and method.
        let path = operation.path.split('#').next().unwrap_or_default().replace(' ', "%20");
        let mut request = Self {
            document,
            operation,
            upstream,
            simplifier: Simplifier::new(document, MAX_WORK_BYTES),
            depth,
            input_path,
            names: Names::new([]),
            properties: Map::new(),
            required: Vec::new(),
            path,
            bindings: IndexMap::new(),
            options: json!({}),
            hint: None,
        };
        request.add_parameters()?;
        if let Some(body) = operation.keys.get("requestBody").filter(|body| !body.is_null()) {
            request.add_body(document.resolve(body)?)?;
        }
        Ok(request)
    }

    fn add_parameters(&mut self) -> Result<(), Problem> {
        // An operation's own parameter replaces its path's.
        let mut declared = IndexMap::new();
        for parameter in self.operation.parameters() {
            let parameter = self.document.resolve(parameter)?;
            let [location, name] =
                ["in", "name"].map(|key| parameter[key].as_str().unwrap_or_default());
            declared.insert((location, name), parameter);
        }
        let (template, mut path) = (self.path.clone(), String::new());
        let in_path =
            placeholders(&template).ok_or_else(|| "its path's braces do not pair up".to_owned())?;
        let (mut rest, mut added) = (template.as_str(), IndexMap::new());
        for name in in_path {
            if !added.contains_key(name) {
                let parameter = declared.get(&("path", name)).copied().unwrap_or(&Value::Null);
                added.insert(name, self.add_path_parameter(name, parameter)?);
            }
            let (before, after) = rest.split_once(&format!("{{{name}}}")).unwrap_or((rest, ""));
            path += &format!("{before}{{{}}}", added[name]);
            rest = after;
        }
        self.path = path + rest;
        for ((location, name), parameter) in declared {
            let is_header_in =
                |all: &[&str]| location == "header" && all.contains(&name.to_lowercase().as_str());
            let fixed_query = template.split_once('?').map_or("", |(_, query)| query);
            match location {
                "path" => {}
                _ if self.upstream.sends(location, name) => {}
                _ if is_header_in(&IGNORED_HEADERS) || is_header_in(&CLIENT_HEADERS) => {}
                "query"
                    if fixed_query.split('&').any(|pair| pair.split('=').next() == Some(name)) => {}
                "query" => self.add_query_parameter(name, parameter)?,
                "header" if is_header_name(name) => self.add_header(name, parameter)?,
                _ if parameter["required"] == true => {
                    Err(format!("it needs the {location} parameter {name}"))?
                }
                _ => self.note(format!("the {location} parameter {name} is left out")),
            }
        }
        Ok(())
    }

    /// Adds a path parameter, and returns the placeholder that goes between braces in the tool's
    /// path.
    fn add_path_parameter(&mut self, name: &str, parameter: &Value) -> Result<String, Problem> {
        if let Some(style) = parameter["style"].as_str().filter(|style| *style != "simple") {
            return Err(format!("its path has {name} in the {style} style").into());
        }
        let own = self.add_parameter(&naming::parameter(name), "path", parameter, true)?;
        // Allow slashes in a value only if they cannot turn the path into that of another
        // operation.
        let start = self.operation.path.strip_suffix(&format!("{{{name}}}"));
        let keeps_slashes = parameter["x-multi-segment"] == true
            && start.is_some_and(|start| {
                let mut paths =
                    self.document.0["paths"].as_object().into_iter().flat_map(Map::keys);
                !paths.any(|path| path.strip_prefix(start).is_some_and(|rest| rest.contains('/')))
            });
        Ok(if keeps_slashes { format!("+{own}") } else { own })
    }

    fn add_query_parameter(&mut self, name: &str, parameter: &Value) -> Result<(), Problem> {
        let own = self.add_parameter(
            &naming::parameter(name),
            "query",
            parameter,
            parameter["required"] == true,
        )?;
        self.set_style(&own, parameter);
        self.bindings.entry("query").or_default().insert(name.to_owned(), own);
        Ok(())
    }

    fn add_header(&mut self, name: &str, parameter: &Value) -> Result<(), Problem> {
        let wanted = naming::snake(name).unwrap_or_else(|| "header".to_owned());
        let own =
            self.add_parameter(&wanted, "header", parameter, parameter["required"] == true)?;
        if parameter["content"].is_object() {
            self.options["styles"][&own] = "json".into();
        }
        self.bindings.entry("headers").or_default().insert(name.to_owned(), own);
        Ok(())
    }

    /// Adds a parameter that is not part of the body, and gives its name in the tool.
    fn add_parameter(
        &mut self,
        wanted: &str,
        location: &str,
        parameter: &Value,
        is_required: bool,
    ) -> Result<String, Problem> {
        let name = self.claim(wanted, location);
        let (any_text, media) = (json!({"type": "string"}), parameter["content"].as_object());
        let written = parameter.get("schema").or_else(|| media?.values().next()?.get("schema"));
        let path = within(self.input_path, &name);
        let mut schema = without_null(self.simplifier.schema(
            written.unwrap_or(&any_text),
            self.depth,
            &path,
        )?);
        if let Some(description) = text(&parameter["description"]) {
            let of_schema = std::mem::replace(&mut schema["description"], description.into());
            let more = text(&of_schema).filter(|more| !description.contains(more));
            more.into_iter().for_each(|more| describe(&mut schema, more));
        }
        if parameter["deprecated"] == true {
            schema["deprecated"] = true.into();
        }
        // A header's default, such as the API's version, is one that the client is meant to send.
        let sends_default = location == "header" && schema.get("default").is_some();
        if !sends_default {
            move_default_to_description(&mut schema);
        }
        self.add(name.clone(), schema, is_required && !sends_default);
        Ok(name)
    }

    fn add_body(&mut self, body: &Value) -> Result<(), Problem> {
        let Some(content) = body["content"].as_object().filter(|content| !content.is_empty())
        else {
            return Ok(());
        };
        let preferences: [&dyn Fn(&str) -> bool; 5] = [
            &|name| name == JSON_TYPE,
            &is_json_type,
            &|name| name.starts_with(FORM_TYPE),
            &|name| name == "*/*",
            &|name| name.starts_with("text/"),
        ];
        let found = preferences.iter().find_map(|fits| content.iter().find(|(name, _)| fits(name)));
        let Some((media_type, media)) = found else {
            let types: Vec<_> = content.keys().map(String::as_str).collect();
            return Err(format!(
                "its body is {}, and a tool sends only JSON, a form or text",
                types.join(" or ")
            )
            .into());
        };
        let media_type = match media_type.as_str() {
            "text/*" => "text/plain",
            name if name.contains('*') => JSON_TYPE,
            name if name.starts_with(FORM_TYPE) => FORM_TYPE,
            name => name,
        };
        if media_type != JSON_TYPE {
            self.options["content_type"] = media_type.into();
        }
        if media_type != FORM_TYPE && !is_json_type(media_type) {
            return self.add_whole_body(&json!({"type": "string"}), body);
        }
        if !self.add_fields(media, media_type == FORM_TYPE)? {
            self.add_whole_body(&media["schema"], body)?;
        }
        Ok(())
    }

    /// Adds a parameter for each field of the body. Returns false if the body is not an object with
    /// known fields.
    fn add_fields(&mut self, media: &Value, is_form: bool) -> Result<bool, Problem> {
        let choices = self.simplifier.choices(&media["schema"], self.input_path)?;
        let (objects, others): (Vec<_>, Vec<_>) =
            choices.iter().partition(|one| one.kind() == Some("object"));
        let fields = self.simplifier.fields(&objects)?;
        // An object that takes any keys is kept whole, since a tool refuses unknown parameters.
        let is_map = |one: &&Choice| {
            one.get("properties").as_object().is_none_or(Map::is_empty)
                && one.get("additionalProperties") != false
        };
        if objects.is_empty() || fields.properties.is_empty() || objects.iter().any(is_map) {
            return Ok(false);
        }
        if others.iter().any(|other| other.kind() != Some("null")) {
            self.note("the body is sent as an object, and its other forms are left out".into());
        }
        if objects.len() > 1 {
            self.note("the body has several shapes, which are merged into one".into());
        }
        if fields.is_open {
            self.note("the body's keys other than these are left out".into());
        }
        for (name, property) in fields.properties {
            let own = self.claim(&naming::parameter(&name), "body");
            let path = within(self.input_path, &own);
            let schema = self.simplifier.property(property, self.depth, &path)?;
            self.add(own.clone(), schema, fields.required.contains(&name));
            if is_form {
                self.set_style(&own, &media["encoding"][&name]);
            }
            self.bindings.entry("fields").or_default().insert(name, own);
        }
        self.hint = fields.hint;
        Ok(true)
    }

    fn add_whole_body(&mut self, written: &Value, body: &Value) -> Result<(), Problem> {
        let name = self.claim("body", "request");
        let mut schema = without_null(self.simplifier.schema(
            written,
            self.depth,
            &within(self.input_path, &name),
        )?);
        move_default_to_description(&mut schema);
        if schema["description"].is_null() {
            describe(&mut schema, text(&body["description"]).unwrap_or("The request's body."));
        }
        self.add(name.clone(), schema, body["required"] == true);
        self.options["body"] = name.into();
        Ok(())
    }

    /// Reserves a parameter name. If it is taken, `prefix` is added, as in `body_name`.
    fn claim(&mut self, wanted: &str, prefix: &str) -> String {
        match self.names.is_taken(wanted) {
            true => self.names.claim(&format!("{prefix}_{wanted}")),
            false => self.names.claim(wanted),
        }
    }

    fn add(&mut self, name: String, schema: Value, is_required: bool) {
        self.required.extend(is_required.then(|| name.clone()));
        self.properties.insert(name, schema);
    }

    /// `keys` is a parameter, or the encoding of a form's field.
    fn set_style(&mut self, name: &str, keys: &Value) {
        let style = match (keys["style"].as_str(), keys["explode"].as_bool()) {
            _ if keys["content"].is_object() => "json",
            (Some("deepObject"), _) => "brackets",
            (_, Some(true)) => return,
            (Some("spaceDelimited"), _) => "space",
            (Some("pipeDelimited"), _) => "pipe",
            (_, Some(false)) => "comma",
            _ => return,
        };
        let kind = self.properties[name]["type"].as_str();
        let is_scalar = kind.is_some_and(|kind| !["array", "object"].contains(&kind));
        if style == "json" || !is_scalar {
            self.options["styles"][name] = style.into();
        }
    }

    fn note(&mut self, words: String) {
        self.simplifier.notes.note(self.input_path, words);
    }

    /// The tool's `http`. It leaves out each parameter that goes to the usual place under its own name.
    fn http(&self) -> Value {
        let (method, path) = (&self.operation.method, &self.path);
        let has_fields = has_body_by_default(method) && self.options["body"].is_null();
        let usual = if has_fields { "fields" } else { "query" };
        let mut keys =
            Map::from_iter(self.upstream.name.iter().map(|name| ("upstream".into(), json!(name))));
        for (&key, bindings) in &self.bindings {
            let written: Vec<_> =
                bindings.iter().filter(|(name, own)| key != usual || name != own).collect();
            let value = match written.iter().all(|(name, own)| name == own) {
                _ if written.is_empty() => continue,
                true => written.into_iter().map(|(name, _)| name.as_str()).collect(),
                false => {
                    written.into_iter().map(|(name, own)| (name.as_str(), own.as_str())).collect()
                }
            };
            keys.insert(key.into(), value);
        }
        keys.extend(self.options.as_object().cloned().unwrap_or_default());
        if keys.is_empty() {
            return format!("{method} {path}").into();
        }
        keys.shift_insert(0, "method".into(), json!(method));
        keys.shift_insert(1, "path".into(), json!(path));
        keys.into()
    }
}

/// Removes `null` from a schema, since only a field of a body can be sent as null.
fn without_null(mut schema: Value) -> Value {
    if schema["anyOf"][1]["type"] == "null"
        && let Some(keys) = schema.as_object_mut()
        && let Some(Value::Object(inner)) =
            keys.shift_remove("anyOf").map(|mut both| both[0].take())
    {
        keys.extend(inner);
    }
    schema
}
