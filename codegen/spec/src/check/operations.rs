//! A tool's `http`: the request that takes the place of its handler.

use specsmith_yaml::{Kind, Node, Report};

use super::keys::{self, Keys, suggestion};
use super::upstreams::check_header_name;
use crate::{
    Binding, Effect, FORM_TYPE, Field, HTTP_METHODS, JSON_TYPE, Location, Operation, Output, Style,
    Tool, Type, Upstream, has_body_by_default, is_json_type, placeholders,
};

const KEYS: &[&str] =
    &["method", "path", "upstream", "query", "headers", "fields", "body", "content_type", "styles"];
const STYLES: &[(&str, Style)] = &[
    ("repeat", Style::Repeat),
    ("comma", Style::Comma),
    ("space", Style::Space),
    ("pipe", Style::Pipe),
    ("brackets", Style::Brackets),
    ("json", Style::Json),
];

/// Reads the `http` of each tool that has one.
pub fn attach(tools: &mut [Tool], spec: Keys, upstreams: &[Upstream], report: &mut Report) {
    let Some(written) = spec.get("tools").map(|node| Keys::within(node).exact()) else { return };
    for tool in tools {
        let Some(keys) = written.get(&tool.name).map(Keys::within) else { continue };
        let Some(node) = keys.get("http") else { continue };
        tool.http = operation(node, &tool.input, upstreams, report);
        if keys.get("effect").is_none() && tool.http.as_ref().is_some_and(Operation::is_safe) {
            tool.effect = Effect::Read;
        }
        check_other_keys(tool, keys, report);
    }
}

fn check_other_keys(tool: &mut Tool, keys: Keys, report: &mut Report) {
    if tool.structured {
        let message = "an upstream's reply is passed on unchecked, so it cannot be `structured`";
        report.error(keys.offset_of("structured"), message, "remove `structured`");
    }
    if !tool.asks.is_empty() {
        let message = "a tool with `http` has no handler to ask its questions";
        report.error(keys.offset_of("asks"), message, "remove `asks`, or use `confirm`");
    }
    if keys.get("output").is_none() {
        tool.output = Output::Json(Type::Any);
    } else if !matches!(tool.output, Output::Json(_)) {
        let fix = "remove `output`, or give the schema of that reply";
        report.error(
            keys.offset_of("output"),
            "a tool with `http` gives the upstream's reply",
            fix,
        );
    }
}

fn operation(
    node: &Node,
    input: &[Field],
    upstreams: &[Upstream],
    report: &mut Report,
) -> Option<Operation> {
    let (keys, method, path) = match node.as_str() {
        Some(line) => {
            let Some((method, path)) = line.trim().split_once(' ') else {
                let fix = "write a method and a path, such as `http: GET /pets/{id}`";
                report.error(node.at, format_args!("`http` cannot be {node}"), fix);
                return None;
            };
            (Keys::empty(node.at), method.to_owned(), path.trim().to_owned())
        }
        None => {
            let keys = Keys::of(node, "`http`", "method: GET", report)?;
            keys.allow(KEYS, "`http`", report);
            keys.require("method", "GET", report);
            keys.require("path", "/pets/{id}", report);
            (keys, keys.text("method", report)?, keys.text("path", report)?)
        }
    };
    let Some(method) = HTTP_METHODS.into_iter().find(|known| known.eq_ignore_ascii_case(&method))
    else {
        let fix = suggestion(&method, HTTP_METHODS.into_iter());
        report.error(keys.offset_of("method"), format_args!("`{method}` is not a method"), fix);
        return None;
    };
    let upstream = upstream(keys, upstreams, report)?;
    let in_path = path_parameters(&path, keys.offset_of("path"), input, report);
    let content_type = keys.text("content_type", report).unwrap_or_else(|| JSON_TYPE.to_owned());

    let mut bindings = written_bindings(keys, input, report);
    for field in input.iter().filter(|field| !in_path.contains(&field.name.as_str())) {
        if bindings.iter().all(|binding| binding.parameter != field.name) {
            let is_field = has_body_by_default(method) && keys.get("body").is_none();
            let location = if is_field { Location::Field } else { Location::Query };
            bindings.push(binding(&field.name, &field.name, location));
        }
    }
    bindings.sort_by_cached_key(|one| input.iter().position(|field| field.name == one.parameter));
    read_styles(keys, &mut bindings, input, report);
    let operation =
        Operation { upstream: upstream.name.clone(), method, path, content_type, bindings };
    check_names(&operation, upstream, keys, report);
    check_body(&operation, input, keys, report);
    Some(operation)
}

fn upstream<'a>(keys: Keys, all: &'a [Upstream], report: &mut Report) -> Option<&'a Upstream> {
    let (at, names) =
        (keys.offset_of("upstream"), all.iter().map(|upstream| upstream.name.as_str()));
    match (keys.text("upstream", report), all) {
        (_, []) => {
            let fix = "declare the API under `upstreams` at the top of the spec";
            report.error(at, "`http` needs an upstream, and the spec has none", fix);
        }
        (None, [only]) => return Some(only),
        (None, [first, ..]) => {
            let name = &first.name;
            let fix = format_args!("write `http: {{upstream: {name}, method: …, path: …}}`");
            report.error(at, "the spec has several upstreams, and `http` names none", fix);
        }
        (Some(name), _) => match all.iter().find(|upstream| upstream.name == name) {
            Some(found) => return Some(found),
            None => {
                let message = format_args!("`{name}` is not among the spec's `upstreams`");
                report.error(at, message, suggestion(&name, names));
            }
        },
    }
    None
}

fn path_parameters<'a>(
    path: &'a str,
    at: usize,
    input: &[Field],
    report: &mut Report,
) -> Vec<&'a str> {
    let (segments, query) = path.split_once('?').unwrap_or((path, ""));
    let is_odd =
        |letter: char| letter.is_whitespace() || letter.is_control() || "#\\".contains(letter);
    let is_plain = path.starts_with('/')
        && !path.contains(is_odd)
        && !segments.split('/').any(|segment| [".", ".."].contains(&segment));
    let names = placeholders(segments).filter(|_| is_plain && !query.contains(['{', '}']));
    let Some(names) = names else {
        let fix = "start with `/`, write a parameter as `{name}` before any `?`, and leave out \
                   spaces, `#` and `..`";
        report.error(at, format_args!("`{path}` cannot be a path"), fix);
        return Vec::new();
    };
    let names: Vec<_> =
        names.into_iter().map(|name| name.strip_prefix('+').unwrap_or(name)).collect();
    for name in &names {
        let Some(field) = parameter(name, at, input, report) else { continue };
        if field.nullable || !(field.required || field.default.is_some()) {
            let message = format_args!("the path needs `{}`, which may have no value", field.name);
            report.error(at, message, "give it `required: true` or a `default`, and no `nullable`");
        }
    }
    names
}

fn parameter<'a>(
    name: &str,
    at: usize,
    input: &'a [Field],
    report: &mut Report,
) -> Option<&'a Field> {
    let found = input.iter().find(|field| field.name == name);
    if found.is_none() {
        let message = format_args!("`{name}` is not a parameter of this tool");
        match input {
            [] => report.error(at, message, "declare it under `input`"),
            _ => report.error(at, message, suggestion(name, input.iter().map(|one| &*one.name))),
        }
    }
    found
}

fn binding(parameter: &str, name: &str, location: Location) -> Binding {
    let (parameter, name) = (parameter.to_owned(), name.to_owned());
    Binding { parameter, name, location, style: Style::Repeat }
}

/// Each of `query`, `headers` and `fields` lists parameters, or maps the request's names to them.
fn written_bindings(keys: Keys, input: &[Field], report: &mut Report) -> Vec<Binding> {
    let mut written = Vec::new();
    for (key, location) in
        [("query", Location::Query), ("headers", Location::Header), ("fields", Location::Field)]
    {
        if let Some(Kind::List(_)) = keys.get(key).map(|node| &node.kind) {
            let names = keys.texts(key, report).into_iter();
            written.extend(names.map(|(name, at)| (binding(name, name, location), at)));
            continue;
        }
        for (name, entry) in keys.mapping(key, "page[size]: page_size", report).iter() {
            let parameter = keys::text(&entry.value, &format!("`{name}`"), report);
            written.extend(parameter.map(|found| (binding(found, name, location), entry.at)));
        }
    }
    let body = keys.text("body", report);
    written.extend(body.map(|name| (binding(&name, "", Location::Body), keys.offset_of("body"))));
    for (binding, at) in &written {
        parameter(&binding.parameter, *at, input, report);
        if binding.location == Location::Header {
            check_header_name(&binding.name, *at, report);
        }
    }
    written.into_iter().map(|(binding, _)| binding).collect()
}

fn read_styles(keys: Keys, bindings: &mut [Binding], input: &[Field], report: &mut Report) {
    let styles = keys.mapping("styles", "tags: comma", report);
    for (name, entry) in styles.iter() {
        parameter(name, entry.at, input, report);
        let style = styles.choice(name, STYLES, report);
        let styled = bindings.iter_mut().filter(|binding| binding.parameter == name);
        styled.for_each(|binding| binding.style = style);
    }
}

/// Checks that no name is sent twice, and that no argument overrides a header or query value that
/// the upstream declares.
fn check_names(operation: &Operation, upstream: &Upstream, keys: Keys, report: &mut Report) {
    for (index, Binding { name, location, .. }) in operation.bindings.iter().enumerate() {
        let is_header = *location == Location::Header;
        let is_same =
            |other: &str| other == name || (is_header && other.eq_ignore_ascii_case(name));
        let (key, declared) = match location {
            Location::Query => ("query", upstream.query.as_slice()),
            Location::Header => ("headers", upstream.headers.as_slice()),
            Location::Field | Location::Body => ("fields", &[][..]),
        };
        let is_basic = is_header && upstream.basic_auth.is_some() && is_same("authorization");
        let mut earlier = operation.bindings[..index].iter();
        if is_basic || declared.iter().any(|(other, _)| is_same(other)) {
            let message = format_args!("the upstream `{}` already sends `{name}`", upstream.name);
            report.error(keys.offset_of(key), message, "remove it here, or there");
        } else if earlier.any(|other| other.location == *location && is_same(&other.name)) {
            let message = format_args!("two parameters are sent as `{name}`");
            report.error(keys.offset_of(key), message, "send one of them under another name");
        }
    }
}

fn check_body(operation: &Operation, input: &[Field], keys: Keys, report: &mut Report) {
    let Operation { bindings, content_type, .. } = operation;
    let find = |location| bindings.iter().find(|binding| binding.location == location);
    let (body, field) = (find(Location::Body), find(Location::Field));
    if body.is_some() && field.is_some() {
        let message = "`body` is the whole body, so there can be no `fields`";
        report.error(keys.offset_of("fields"), message, "remove one or the other");
    }
    let body = body.and_then(|body| input.iter().find(|field| field.name == body.parameter));
    let kind = body.map(|body| body.ty.json_kind());
    let is_sendable = match content_type.as_str() {
        other if !other.contains('/') || !other.bytes().all(|byte| matches!(byte, b' '..=b'~')) => {
            false
        }
        FORM_TYPE => kind.is_none_or(|kind| kind == Some("object")),
        other if is_json_type(other) => true,
        _ => body.is_some_and(|body| matches!(body.ty.resolved(), Type::String { .. })),
    };
    if !is_sendable {
        let message = format_args!("this body cannot be sent as `{content_type}`");
        let fix = format_args!("use a JSON type, {FORM_TYPE} for an object, or a string as `body`");
        report.error(keys.offset_of("content_type"), message, fix);
    }
}
