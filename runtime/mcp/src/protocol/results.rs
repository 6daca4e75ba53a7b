//! The `result` of each method, as JSON text.

use serde_json::{Value, json};

use super::access::Access;
use super::revision::{self, Era};
use crate::output::structured_content;
use crate::{OutputKind, Reply, Service, Spec, Tool};

pub fn initialize(service: &dyn Service, params: &Value) -> String {
    let result = json!({
        "protocolVersion": revision::agreed(&params["protocolVersion"]),
        "capabilities": capabilities(service.spec()),
        "serverInfo": server_info(service.spec()),
    });
    with_instructions(result, service)
}

pub fn discover(service: &dyn Service) -> String {
    let result = json!({
        "resultType": "complete",
        "supportedVersions": revision::ALL,
        "capabilities": capabilities(service.spec()),
        "ttlMs": 0,
        "cacheScope": "private",
        "_meta": meta(service.spec()),
    });
    with_instructions(result, service)
}

fn capabilities(Spec { extras, .. }: &Spec) -> Value {
    let mut capabilities = json!({"tools": {}});
    if !extras.resources.is_empty() {
        capabilities["resources"] = json!({"subscribe": true, "listChanged": extras.has_listers()});
    }
    if !extras.prompts.is_empty() {
        capabilities["prompts"] = json!({});
    }
    if extras.has_content() {
        capabilities["completions"] = json!({});
    }
    capabilities
}

pub fn meta(spec: &Spec) -> Value {
    json!({"io.modelcontextprotocol/serverInfo": server_info(spec)})
}

fn server_info(spec: &Spec) -> Value {
    json!({"name": spec.name, "version": spec.version})
}

fn with_instructions(mut result: Value, service: &dyn Service) -> String {
    if let Some(instructions) = service.instructions() {
        result["instructions"] = crate::secret::masked(&instructions).into();
    }
    result.to_string()
}

pub fn list_tools(access: Access, era: Era) -> String {
    let spec = access.spec();
    let offered = spec.tools.iter().filter(|tool| tool.mcp && access.allows(tool));
    let tools = offered.map(|tool| tool.listing).collect::<Vec<_>>().join(",");
    close_cacheable(format!(r#"{{"tools":[{tools}]"#), spec, era)
}

/// Finishes a result that has at least one field.
pub fn plain(result: &Value, spec: &Spec, era: Era) -> String {
    close(reopened(result), spec, era)
}

/// Like [`plain`], for a result that must say how long a client may keep it.
pub fn cacheable(result: &Value, spec: &Spec, era: Era) -> String {
    close_cacheable(reopened(result), spec, era)
}

pub fn end_of_subscription(spec: &Spec, id: &Value) -> String {
    let mut meta = meta(spec);
    meta["io.modelcontextprotocol/subscriptionId"] = id.clone();
    json!({"resultType": "complete", "_meta": meta}).to_string()
}

fn reopened(object: &Value) -> String {
    let mut text = object.to_string();
    text.pop();
    text
}

fn close_cacheable(mut result: String, spec: &Spec, era: Era) -> String {
    if era == Era::Stateless {
        result += r#","ttlMs":0,"cacheScope":"private""#;
    }
    close(result, spec, era)
}

pub fn call_tool(spec: &Spec, tool: &Tool, reply: &mut Reply, era: Era) -> String {
    let is_structured = tool.output == OutputKind::Structured && !reply.is_error;
    let structured = is_structured.then(|| structured_content(tool, reply)).flatten();
    // Clients rely on the listed schema, so a reply that does not fit it is no success.
    reply.is_error |= is_structured && structured.is_none();
    let text = serde_json::to_string(&reply.text).expect("a string is JSON");
    let mut result = String::with_capacity(text.len() + 64);
    result.extend([r#"{"content":[{"type":"text","text":"#, &text, "}"]);
    for image in &reply.images {
        result += &format!(
            ",{}",
            json!({"type": "image", "data": image.data, "mimeType": image.mime_type})
        );
    }
    result += if reply.is_error { r#"],"isError":true"# } else { r#"],"isError":false"# };
    if let Some(structured) = structured {
        result += &format!(r#","structuredContent":{structured}"#);
    }
    close(result, spec, era)
}

/// Ends an open object. With no handshake, each result says what it is and who sent it.
fn close(mut result: String, spec: &Spec, era: Era) -> String {
    if era == Era::Stateless {
        result += &format!(r#","resultType":"complete","_meta":{}"#, meta(spec));
    }
    result + "}"
}
