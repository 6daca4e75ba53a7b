//! The requests that join the queue: those that run a handler, and those that must keep their
//! order among them.

use serde_json::{Map, Value, json};

use super::access::Access;
use super::message::quoted;
use super::revision::Era;
use super::{Connection, Fault, Request, lists, results};
use crate::arguments::{is_required, nearest, without_null};
use crate::keywords::take_member;
use crate::resources::{MAX_SUBSCRIPTIONS, Message, Prompt, Resource, Role};
use crate::{Context, OutputKind, Service, Tool};

const MAX_COMPLETIONS: usize = 100;
const MAX_URI_BYTES: usize = 8 << 10;

pub struct Job {
    pub kind: Kind,
    /// What its handler gets.
    pub arguments: Value,
}

pub enum Kind {
    Call(&'static Tool),
    Read(&'static Resource, String),
    Subscribe(&'static Resource, String),
    Unsubscribe,
    Get(&'static Prompt),
    /// The parameter's handler if it has one, and its schema.
    Complete(Option<&'static Tool>, &'static Value),
    ListResources,
}

/// A `result` as JSON text, and its outcome for the log.
pub type Answer = Result<(String, &'static str), Fault>;

impl Job {
    /// `None` for a method that is answered at once, or that this spec does not offer.
    pub fn of(access: Access, request: &mut Request, era: Era) -> Result<Option<Self>, Fault> {
        let (extras, params) = (access.spec().extras, &mut request.params);
        let mut take = |key: &str| take_member(params, key);
        let has_resources = !extras.resources.is_empty();
        let (kind, arguments) = match request.method.as_str() {
            "tools/call" => {
                let tools = access.spec().tools.iter().filter(|tool| tool.mcp);
                let tool = named(access, "tool", &request.name, tools, |tool| (tool.name, tool))?;
                (Kind::Call(tool), request.arguments.take())
            }
            "resources/list" if has_resources => (Kind::ListResources, take("cursor")),
            "resources/read" if has_resources => {
                let (resource, uri, variables) = find(access, &take("uri"), era)?;
                (Kind::Read(resource, uri), variables)
            }
            "resources/subscribe" if has_resources && era == Era::Handshake => {
                let (resource, uri, variables) = find(access, &take("uri"), era)?;
                (Kind::Subscribe(resource, uri), variables)
            }
            "resources/unsubscribe" if has_resources && era == Era::Handshake => {
                (Kind::Unsubscribe, take("uri"))
            }
            "prompts/get" if !extras.prompts.is_empty() => {
                let prompt = find_prompt(access, &request.name)?;
                (Kind::Get(prompt), without_blanks(request.arguments.take(), prompt.get))
            }
            "completion/complete" if extras.has_content() => completion(access, params)?,
            _ => return Ok(None),
        };
        Ok(Some(Self { kind, arguments }))
    }

    /// The handler that may ask the person something.
    pub fn handler(&self) -> Option<&'static Tool> {
        match self.kind {
            Kind::Call(tool) => Some(tool),
            Kind::Read(resource, _) => Some(resource.read),
            Kind::Get(prompt) => Some(prompt.get),
            Kind::Subscribe(..) | Kind::Unsubscribe | Kind::Complete(..) | Kind::ListResources => {
                None
            }
        }
    }

    /// What the log calls it.
    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Subscribe(..) => "resources/subscribe",
            Kind::Unsubscribe => "resources/unsubscribe",
            Kind::Complete(..) => "completion/complete",
            _ => self.handler().map_or("resources/list", |handler| handler.name),
        }
    }

    pub async fn run(self, connection: &Connection, era: Era, context: &Context) -> Answer {
        let (service, arguments) = (&*connection.service, self.arguments);
        let spec = service.spec();
        let result = match self.kind {
            Kind::Call(tool) => {
                let mut reply = crate::call(service, tool, arguments, context).await;
                let result = results::call_tool(spec, tool, &mut reply, era);
                return Ok((result, if reply.is_error { "error" } else { "ok" }));
            }
            Kind::Read(resource, uri) => {
                let text = content(service, resource.read, arguments, context).await;
                let text = text.map_err(|fault| about_uri(fault, &uri, era))?;
                let mut contents = json!({"uri": uri, "mimeType": resource.mime_type});
                match resource.read.output {
                    OutputKind::Bytes => contents["blob"] = parsed(&text)?,
                    _ => contents["text"] = text.into(),
                }
                results::cacheable(&json!({"contents": [contents]}), spec, era)
            }
            Kind::Subscribe(resource, uri) => {
                let listener = connection.session_listener()?;
                let usual = may_watch(service, resource, arguments, context).await;
                if !listener.watch(usual.map_err(|fault| about_uri(fault, &uri, era))?, &uri) {
                    return Err(too_many_subscriptions());
                }
                "{}".to_owned()
            }
            Kind::Unsubscribe => {
                connection.session_listener()?.unwatch(arguments.as_str().unwrap_or_default());
                "{}".to_owned()
            }
            Kind::Get(prompt) => {
                let text = content(service, prompt.get, arguments, context).await?;
                let messages = match prompt.get.output {
                    OutputKind::Text => json!([Message::text(Role::User, text)]),
                    _ => parsed(&text)?,
                };
                let result = json!({"description": prompt.get.description, "messages": messages});
                results::plain(&result, spec, era)
            }
            Kind::Complete(completer, schema) => {
                let values = match completer {
                    Some(tool) => parsed(&content(service, tool, arguments, context).await?)?,
                    None => values_from(schema, arguments["value"].as_str().unwrap_or_default()),
                };
                let values = values.as_array().map_or(&[][..], Vec::as_slice);
                let (total, shown) = (values.len(), values.len().min(MAX_COMPLETIONS));
                let found =
                    json!({"values": values[..shown], "total": total, "hasMore": total > shown});
                results::plain(&json!({"completion": found}), spec, era)
            }
            Kind::ListResources => results::cacheable(
                // Boxed, since the task of every call would otherwise be as large as this.
                &Box::pin(lists::resources(service, &arguments, context)).await?,
                spec,
                era,
            ),
        };
        Ok((result, "ok"))
    }
}

/// Runs a handler whose result has no `isError`, so that its failure is a JSON-RPC error.
pub async fn content(
    service: &dyn Service,
    handler: &'static Tool,
    arguments: Value,
    context: &Context,
) -> Result<String, Fault> {
    let reply = Box::pin(crate::call(service, handler, arguments, context)).await;
    if reply.is_error {
        let code = if reply.is_fault { Fault::INTERNAL } else { Fault::INVALID_PARAMS };
        return Err(Fault::new(code, reply.text));
    }
    match reply.checked_json.filter(|data| *data != reply.text && reply.text.contains(data)) {
        Some(data) => {
            // The hook's notice is left out, so it must not be taken for delivered.
            drop(context.take_delivery());
            Ok(data)
        }
        None => Ok(reply.text),
    }
}

pub fn parsed(text: &str) -> Result<Value, Fault> {
    text.parse().map_err(|_| {
        Fault::new(Fault::INTERNAL, "A hook's reply is not the JSON that this request needs.")
    })
}

/// The resource that a URI names, with the URI and its variables. An exact one comes first.
pub fn find(
    access: Access,
    uri: &Value,
    era: Era,
) -> Result<(&'static Resource, String, Value), Fault> {
    let uri = uri.as_str().filter(|uri| uri.len() <= MAX_URI_BYTES);
    let uri = uri.ok_or_else(|| invalid("`params.uri` must be a URI of at most 8 KiB."))?;
    let resources = access.spec().extras.resources.iter();
    let exact = resources.clone().filter(|resource| !resource.is_template());
    let found = exact
        .chain(resources)
        .find_map(|resource| Some((resource, uri.to_owned(), resource.uri.variables(uri)?)));
    // A hidden resource is matched too, so that a wider template cannot answer for its URI.
    let found = found.filter(|(resource, ..)| access.service.offers(resource.read));
    let found = found.ok_or_else(|| {
        let words = format!(
            "Unknown resource {}. resources/templates/list shows the forms of URI.",
            quoted(uri)
        );
        about_uri(invalid(words), uri, era)
    })?;
    access.check_scope(found.0.read).map(|()| found)
}

/// Checks a URI's variables and its permission, and gives the URI as the server writes it.
pub async fn may_watch(
    service: &dyn Service,
    resource: &'static Resource,
    variables: Value,
    context: &Context,
) -> Result<String, Fault> {
    content(service, &resource.watch, variables, context).await
}

pub fn too_many_subscriptions() -> Fault {
    invalid(format!("A client may subscribe to {MAX_SUBSCRIPTIONS} resources. Drop some first."))
}

/// Adds the URI to an error. The revisions with a handshake also have a special code for it.
fn about_uri(mut fault: Fault, uri: &str, era: Era) -> Fault {
    if fault.code == Fault::INVALID_PARAMS && era == Era::Handshake {
        fault.code = Fault::UNKNOWN_RESOURCE;
    }
    fault.with_data(json!({"uri": uri}))
}

pub fn invalid(words: impl Into<String>) -> Fault {
    Fault::new(Fault::INVALID_PARAMS, words)
}

fn find_prompt(access: Access, name: &Value) -> Result<&'static Prompt, Fault> {
    let prompts = access.spec().extras.prompts.iter();
    named(access, "prompt", name, prompts, |prompt| (prompt.name, prompt.get))
}

/// Finds a tool or a prompt that the caller may use. `describe` gives one's name and handler.
fn named<T>(
    access: Access,
    noun: &str,
    name: &Value,
    all: impl Iterator<Item = &'static T> + Clone,
    describe: fn(&'static T) -> (&'static str, &'static Tool),
) -> Result<&'static T, Fault> {
    let name =
        name.as_str().ok_or_else(|| invalid(format!("`params.name` must name a {noun}.")))?;
    let found = all.clone().find(|one| describe(one).0 == name);
    let found = found.filter(|one| access.service.offers(describe(one).1)).ok_or_else(|| {
        let listed = all.map(describe).filter(|(_, handler)| access.allows(handler));
        invalid(match nearest(name, listed.map(|(name, _)| name)) {
            Some(meant) => format!("Unknown {noun} {}. Did you mean {meant}?", quoted(name)),
            None => format!("Unknown {noun} {}. {noun}s/list names them all.", quoted(name)),
        })
    })?;
    access.check_scope(describe(found).1).map(|()| found)
}

/// A client's form sends an optional argument that was left blank as an empty text.
fn without_blanks(mut arguments: Value, prompt: &Tool) -> Value {
    if let Some(given) = arguments.as_object_mut() {
        given.retain(|name, value| *value != "" || is_required(prompt.schema_json(), name));
    }
    arguments
}

fn completion(access: Access, params: &Value) -> Result<(Kind, Value), Fault> {
    let (extras, target) = (access.spec().extras, &params["ref"]);
    let (handler, completers) = match target["type"].as_str() {
        Some("ref/prompt") => {
            let prompt = find_prompt(access, &target["name"])?;
            (prompt.get, prompt.completers)
        }
        _ => {
            let resource =
                extras.resources.iter().find(|resource| target["uri"] == resource.uri.text);
            let resource = resource.filter(|resource| access.service.offers(resource.read));
            let resource = resource.ok_or_else(|| {
                invalid("`params.ref` must name a prompt, or a resource's template.")
            })?;
            access.check_scope(resource.read)?;
            (resource.read, resource.completers)
        }
    };
    let name = params["argument"]["name"].as_str().unwrap_or_default();
    let schema = handler.schema_json()["properties"].get(name);
    let schema =
        schema.ok_or_else(|| invalid(format!("{} is not one of its arguments.", quoted(name))))?;
    let completer =
        completers.iter().find(|(parameter, _)| *parameter == name).map(|(_, tool)| tool);
    let others = params["context"]["arguments"].as_object().into_iter().flatten();
    let others: Map<_, _> = others
        .filter(|(_, value)| value.is_string())
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    let value = params["argument"]["value"].as_str().unwrap_or_default();
    Ok((Kind::Complete(completer, schema), json!({"value": value, "arguments": others})))
}

/// The values of an enum or a boolean that start with what was typed.
fn values_from(schema: &Value, typed: &str) -> Value {
    let schema = without_null(schema);
    let switch = [json!(true), json!(false)];
    let values = match schema["enum"].as_array() {
        Some(values) => &values[..],
        None if schema["type"] == "boolean" => &switch,
        None => &[],
    };
    let texts =
        values.iter().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let typed = typed.to_lowercase();
    texts.filter(|text| text.to_lowercase().starts_with(&typed)).collect()
}
